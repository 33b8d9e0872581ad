"""`Collection.clusters`: makes and stores the clusters, and assigns new documents to them."""

import json
import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict
from typing import TYPE_CHECKING, get_args

import numpy as np

from truffler.organise import samples
from truffler.organise.cluster import methods
from truffler.organise.cluster.layout import lay_out
from truffler.organise.cluster.naming import distinctive_phrases, unique_names
from truffler.organise.job_state import FittedModel, JobState
from truffler.store.store import Store
from truffler.types.classification import Cluster, ClusterMethod, MapPoint, PeerReport
from truffler.types.errors import TrufflerError, UsageError
from truffler.types.progress import Progress, silent

if TYPE_CHECKING:
    from truffler.organise.cluster.pcp2p.network import Network

log = logging.getLogger(__name__)

JOB = "cluster"
MAX_K = 500
MAX_MAPPED = 1500
PROBABILITY = 0.9


class Clusters:
    """Iterating gives the clusters as they stand."""

    def __init__(self, store: Store, peers_at: Callable[[str | None], AbstractContextManager["Network"]]) -> None:
        """`peers_at` gives the peers for the `cluster` argument of `make`."""
        self._peers_at = peers_at
        self._store = store
        self._database = store.database
        self._mapped: tuple[int, list[MapPoint]] | None = None

    def __iter__(self) -> Iterator[Cluster]:
        query = "select cluster, count(*) from documents where kept and gone_at is null group by 1"
        sizes = dict(map(tuple, self._database.execute(query)))
        stored = self._database.execute("select * from clusters order by number").fetchall()
        for number, name, phrases in unique_names({number: json.loads(text) for number, text in stored}):
            yield Cluster(number, name, phrases, sizes.get(number, 0))

    @property
    def report(self) -> PeerReport | None:
        """What making the clusters cost, if the method "pcp2p" made them."""
        return _stored_report(self._store)

    def make(
        self,
        k: int | None = None,
        *,
        method: ClusterMethod = "kmeans",
        probability: float | None = None,
        cluster: str | None = None,
        progress: Progress = silent,
    ) -> list[Cluster]:
        """Groups the kept documents anew, into `k` clusters or as many as suit them.

        With the method "pcp2p", a document gets the cluster that comparing it with all would give it with at least
        `probability` (0.9 by default), and the peers are the workers of the Dask scheduler at `cluster`, if given.
        """
        _check(k, method, probability, cluster)
        count = len(samples.ready_ids(self._store))
        if count < max(k or 2, 2):
            remedy = "Give a smaller -k" if count > 1 else "Crawl or add some first"
            raise TrufflerError(
                f"That takes at least {max(k or 2, 2)} kept documents, and there are {count}. {remedy}."
            )
        with self._peers_at(cluster) if method == "pcp2p" else nullcontext() as peers, self._database.lock(JOB):
            _fit(self._store, k, peers, probability or PROBABILITY, progress)
        made = list(self)
        if k and len(made) < k:
            log.warning("The documents are so much alike that there are only %d clusters.", len(made))
        return made

    def map(self) -> list[MapPoint]:
        """The documents, or 1,500 of them, on a plane: a disc for each cluster, near those that are like it."""
        position, mapped = self._store.documents.position(), self._mapped
        if mapped is None or mapped[0] != position:
            mapped = self._mapped = position, _map(self._store)
        return mapped[1]

    def clear(self) -> None:
        """Removes the clusters. The documents stay."""
        with self._database.lock(JOB), self._database.transaction():
            _clear(self._store)
            JobState(self._store, JOB).drop()


def _check(k: int | None, method: str, probability: float | None, cluster: str | None) -> None:
    if k is not None and not 1 <= k <= MAX_K:
        raise UsageError(f"The number of clusters must be from 1 to {MAX_K}.")
    if method not in get_args(ClusterMethod):
        raise UsageError(f"There is no method {method!r}. Choose from {', '.join(get_args(ClusterMethod))}.")
    if method != "pcp2p" and (probability is not None or cluster is not None):
        raise UsageError("--probability and --cluster go with --method pcp2p. Add that, or leave them out.")
    if probability is not None and not 0.5 <= probability <= 1:
        raise UsageError("The probability must be from 0.5 to 1, such as 0.95.")


def catch_up(store: Store) -> None:
    with store.database.lock(JOB):
        state = JobState(store, JOB)
        if (fit := state.fit()) is None or not state.is_behind():
            return
        if state.has_lost_documents():
            _forget_removed(store)
        elif fit.basis != store.model:
            # The centres mean nothing to another model, whose vectors have to be complete first.
            if store.database.value("select 1 from documents where kept and not finished"):
                return
            if len(samples.ready_ids(store)) > 1:
                _refit(store, store.database.value("select count(*) from clusters"))
        if state.fit():
            _join(store, {}, silent)


def _forget_removed(store: Store) -> None:
    """The space and the names are made of the documents' words, so they are made anew."""
    database, count = store.database, len(samples.ready_ids(store))
    if count > 1:
        _refit(store, min(count, database.value("select count(*) from clusters")))
    else:
        with database.transaction():
            _clear(store)
            JobState(store, JOB).drop()
    database.checkpoint()


def _refit(store: Store, k: int) -> None:
    """By the same method as before, but on this machine."""
    if report := _stored_report(store):
        from truffler.organise.cluster.pcp2p.network import LocalNetwork

        _fit(store, k, LocalNetwork(), report.probability, silent)
    else:
        _fit(store, k, None, PROBABILITY, silent)


def _stored_report(store: Store) -> PeerReport | None:
    stored = store.database.settings.cluster_report
    return PeerReport(**stored) if stored else None


def _fit(store: Store, k: int | None, peers: "Network | None", probability: float, progress: Progress) -> None:
    state, ids, database = JobState(store, JOB), samples.ready_ids(store), store.database
    fitted = samples.load(store, samples.subsample(ids))
    progress("Clustering", 0, None)
    if peers:
        found = methods.by_pcp2p(store, peers, fitted, k, probability, progress)
    else:
        found = methods.by_kmeans(fitted, k, progress)
    keywords = [
        json.loads(database.value("select keywords from bodies where document = ?", s.id) or "[]") for s in fitted
    ]
    phrases = dict(enumerate(distinctive_phrases(fitted, keywords, [found.groups[sample.id] for sample in fitted])))
    with database.transaction():
        _clear(store)
        for group in range(found.clusters):
            database.insert("clusters", number=group + 1, phrases=json.dumps(phrases.get(group, [])))
        database.settings.cluster_report = asdict(found.report) if found.report else None
        state.save(FittedModel(store.model, len(ids)), found.arrays)
    _join(store, found.groups, progress)


def _join(store: Store, known: Mapping[int, int], progress: Progress) -> None:
    """Gives each waiting document its `known` group, or else the nearest."""
    state, assigner = JobState(store, JOB), None
    for batch in state.waiting("Placing the documents", progress):
        groups = {sample.id: known[sample.id] for sample in batch if sample.id in known}
        if others := [sample for sample in batch if sample.id not in known]:
            assigner = assigner or methods.assigner(state.arrays())
            groups.update(zip((sample.id for sample in others), assigner.nearest(others).tolist(), strict=True))
        with store.database.transaction():
            store.documents.set_clusters({id: group + 1 for id, group in groups.items()})


def _map(store: Store) -> list[MapPoint]:
    query = f"select id, cluster from documents where {samples.READY} and cluster not null order by id"
    numbers = dict(map(tuple, store.database.execute(query)))
    shown, state = samples.load(store, samples.subsample(list(numbers), MAX_MAPPED)), JobState(store, JOB)
    if not (shown and state.fit()):
        return []
    points = methods.assigner(state.arrays()).points(shown)
    places = lay_out(points, np.array([numbers[sample.id] for sample in shown])).round(4).tolist()
    return [MapPoint(s.id, s.title, numbers[s.id], x, y) for s, (x, y) in zip(shown, places, strict=True)]


def _clear(store: Store) -> None:
    store.documents.clear_clusters()
    store.database.execute("delete from clusters")
    store.database.settings.cluster_report = None
