"""`Collection.clusters`."""

import json
import logging
from collections.abc import Iterator

import numpy as np

from truffler.language.encoder import unit
from truffler.model.errors import TrufflerError, UsageError
from truffler.model.filing import Cluster, MapPoint
from truffler.model.progress import Progress, silent
from truffler.organise import samples
from truffler.organise.cluster.kmeans import Centres
from truffler.organise.cluster.layout import lay_out
from truffler.organise.cluster.naming import telling_phrases
from truffler.organise.ledger import Fit, Ledger
from truffler.organise.space import Space
from truffler.store.store import Store

log = logging.getLogger(__name__)

JOB = "cluster"
MAX_K = 500
MAX_MAPPED = 1500

_MEANING = 0.7
_IN_NAME = 3


class Clusters:
    """Iterating gives the clusters as they stand."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._database = store.database
        self._mapped: tuple[int, list[MapPoint]] | None = None

    def __iter__(self) -> Iterator[Cluster]:
        sizes = dict(
            map(tuple, self._database.execute("select cluster, count(*) from documents where kept group by 1"))
        )
        for number, stored in self._database.execute("select * from clusters order by number").fetchall():
            phrases = tuple(json.loads(stored))
            yield Cluster(number, ", ".join(phrases[:_IN_NAME]) or f"cluster {number}", phrases, sizes.get(number, 0))

    def make(self, k: int | None = None, *, progress: Progress = silent) -> list[Cluster]:
        """Groups the kept documents anew, into `k` clusters or as many as suit them."""
        if k is not None and not 1 <= k <= MAX_K:
            raise UsageError(f"The number of clusters must be from 1 to {MAX_K}.")
        count = len(samples.ready_ids(self._store))
        if count < max(k or 2, 2):
            remedy = "Give a smaller -k" if count > 1 else "Crawl or add some first"
            raise TrufflerError(
                f"That takes at least {max(k or 2, 2)} kept documents, and there are {count}. {remedy}."
            )
        with self._database.lock(JOB):
            _fit(self._store, k, progress)
            _join(self._store, progress)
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
            Ledger(self._store, JOB).drop()


def catch_up(store: Store) -> None:
    with store.database.lock(JOB):
        ledger = Ledger(store, JOB)
        if (fit := ledger.fit()) is None or not ledger.is_behind():
            return
        if ledger.has_lost_documents():
            _forget_removed(store)
        elif fit.basis != store.model:
            # The centres mean nothing to another model, whose vectors have to be complete first.
            if store.database.value("select 1 from documents where kept and not finished"):
                return
            if len(samples.ready_ids(store)) > 1:
                _fit(store, store.database.value("select count(*) from clusters"), silent)
        if ledger.fit():
            _join(store, silent)


def _forget_removed(store: Store) -> None:
    """The space and the names are made of the documents' words, so they are made anew."""
    database, count = store.database, len(samples.ready_ids(store))
    if count > 1:
        _fit(store, min(count, database.value("select count(*) from clusters")), silent)
    else:
        with database.transaction():
            _clear(store)
            Ledger(store, JOB).drop()
    database.fold_log()


def _fit(store: Store, k: int | None, progress: Progress) -> None:
    ledger, ids = Ledger(store, JOB), samples.ready_ids(store)
    fitted = samples.load(store, samples.spread(ids))
    progress("Clustering", 0, None)
    space = Space.fit(fitted, 200)
    places = space.place(fitted, _MEANING)
    centres = Centres.fit(places, k, progress)
    database = store.database
    keywords = [
        json.loads(database.value("select keywords from bodies where document = ?", s.id) or "[]") for s in fitted
    ]
    phrases = dict(enumerate(telling_phrases(fitted, keywords, centres.nearest(places).tolist())))
    with database.transaction():
        _clear(store)
        for group in range(len(centres.centres)):
            database.insert("clusters", number=group + 1, phrases=json.dumps(phrases.get(group, [])))
        ledger.save(Fit(store.model, len(ids)), space.arrays() | vars(centres))


def _join(store: Store, progress: Progress) -> None:
    ledger, arrays = Ledger(store, JOB), None
    for batch in ledger.waiting("Placing the documents", progress):
        if arrays is None:
            arrays = ledger.arrays()
            space, centres = Space.from_arrays(arrays), Centres(arrays["middle"], arrays["axes"], arrays["centres"])
        numbers = (centres.nearest(space.place(batch, _MEANING)) + 1).tolist()
        ids = [sample.id for sample in batch]
        with store.database.transaction():
            moves = zip(numbers, ids, strict=True)
            store.database.connection.executemany("update documents set cluster = ? where id = ?", moves)
            store.documents.touch(ids)


def _map(store: Store) -> list[MapPoint]:
    query = f"select id, cluster from documents where {samples.READY} and cluster not null order by id"
    numbers = dict(map(tuple, store.database.execute(query)))
    shown, ledger = samples.load(store, samples.spread(list(numbers), MAX_MAPPED)), Ledger(store, JOB)
    if not (shown and ledger.fit()):
        return []
    arrays = ledger.arrays()
    points = unit((Space.from_arrays(arrays).place(shown, _MEANING) - arrays["middle"]) @ arrays["axes"])
    places = lay_out(points, np.array([numbers[sample.id] for sample in shown])).round(4).tolist()
    return [MapPoint(s.id, s.title, numbers[s.id], x, y) for s, (x, y) in zip(shown, places, strict=True)]


def _clear(store: Store) -> None:
    store.documents.touch(store.database.column("select id from documents where cluster is not null"))
    store.database.execute("update documents set cluster = null where cluster is not null")
    store.database.execute("delete from clusters")
