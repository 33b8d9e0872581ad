import os
import pickle
from collections import Counter
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

from tests.dask_cluster import dask_cluster  # noqa: F401
from tests.organise.library import SUBJECTS, record, subject_of, write
from truffler import TrufflerError
from truffler.language.encoder import unit
from truffler.organise.cluster.methods import pcp2p_start, term_weights
from truffler.organise.cluster.pcp2p import assignment, term_budget, vectors
from truffler.organise.cluster.pcp2p.centroids import Centroids
from truffler.organise.cluster.pcp2p.features import Features
from truffler.organise.cluster.pcp2p.hash_ring import HashRing, Kind
from truffler.organise.cluster.pcp2p.network import LocalNetwork
from truffler.organise.cluster.pcp2p.peer_group import PeerGroup
from truffler.organise.cluster.pcp2p.rounds import _with_none_empty, rounds
from truffler.organise.samples import Sample
from truffler.types.progress import silent
from truffler.workers.dask.peer_network import dask_network


@cache
def corpus(size=120, topics=4):
    """Each text has a fifth of its words from its topic, and the rest from a long-tailed vocabulary common to all."""
    chance = np.random.default_rng(0)

    def text(topic):
        own = (f"t{topic}w{word}x" for word in chance.zipf(1.3, 12) % 60)
        return " ".join([*own, *(f"w{word}x" for word in chance.zipf(1.1, 48) % 900)])

    return [Sample(id, "", text(id % topics), "en", None) for id in range(size)]


def peer_group_of(texts, network):
    return PeerGroup(
        network, Features(term_weights(texts)), range(len(texts)), lambda ids: [texts[id] for id in ids], silent
    )


def start_of(texts, k, sampled):
    return pcp2p_start(texts[:sampled], range(len(texts)), k, silent)[1]


def fit(network):
    return Centroids.fit(peer_group_of(corpus(), network), start_of(corpus(), 4, 40), 0.8, silent)[1:]


@pytest.fixture(scope="module")
def undisturbed():
    return fit(LocalNetwork(1))


def test_a_peer_that_leaves_moves_only_its_own_keys():
    before, after = (HashRing(peers).split(Kind.TERM, np.arange(4000)) for peers in ("abcd", "abd"))
    assert all(700 < len(keys) < 1300 for keys in before.values())
    assert all(set(before[peer]) < set(after[peer]) for peer in "abd")
    assert sum(map(len, after.values())) == 4000


def test_at_full_reach_the_bounds_hold_and_filtering_loses_nothing():
    documents = Features(term_weights(corpus())).weigh(corpus())
    centroids = vectors.scaled(vectors.sums(documents, np.arange(120) % 12, 12))
    true = vectors.products(documents, centroids) / vectors.ONE**2
    limits = assignment.bounds(documents, documents, vectors.top(centroids, 100), 1)
    assert (limits > true - 1e-3)[np.isfinite(limits)].all()
    assert (assignment.choose(limits, np.full(120, -1), lambda *pairs: true[pairs])[0] == true.argmax(axis=1)).all()


@pytest.mark.parametrize("probability", [0.6, 0.95])
def test_every_round_agrees_with_a_full_comparison_as_often_as_asked(probability):
    texts = corpus(900, 30)
    peer_group = peer_group_of(texts, LocalNetwork(2))
    documents = unit(peer_group.features.weigh(texts).toarray().astype(float))
    done = list(rounds(peer_group, start_of(texts, 30, 300), probability))
    for before, after, _ in done:
        sums = np.array([documents[before == group].sum(axis=0) for group in range(before.max() + 1)])
        scores, placed = documents @ unit(sums).T, np.flatnonzero(before >= 0)
        others = (documents[placed] * unit(sums[before[placed]] - documents[placed])).sum(axis=1)
        scores[placed, before[placed]] = np.where(np.bincount(before[placed])[before[placed]] > 1, others, 1)
        assert np.mean(after == scores.argmax(axis=1)) >= probability
    assert peer_group.costs["comparisons"] < len(done) * 900 * 30 / 4
    assert sum(max(Counter(np.flatnonzero(after == group) % 30).values()) for group in set(after)) > 0.8 * 900


def test_a_few_subjects_are_found_whole_from_a_sample(undisturbed):
    assert adjusted_rand_score(np.arange(120) % 4, undisturbed[0]) > 0.9


def with_meaning(texts):
    """The embeddings have four subjects, and every tenth text has none."""
    embeddings = unit(
        np.eye(16)[np.arange(len(texts)) % 4] + np.random.default_rng(0).normal(0.2, 0.1, (len(texts), 16))
    )
    return [Sample(id, "", text, "en", embeddings[id] if id % 10 else None) for id, text in enumerate(texts)]


def test_meaning_places_documents_whose_words_tell_nothing():
    texts = with_meaning(["the same owl"] * 120)
    features, start = pcp2p_start([text for text in texts[:40] if text.id % 10], range(120), 4, silent)
    peer_group = PeerGroup(LocalNetwork(2), features, range(120), lambda ids: [texts[id] for id in ids], silent)
    centroids, groups, _ = Centroids.fit(peer_group, start, 0.9, silent)
    known = np.flatnonzero(np.arange(120) % 10)
    assert adjusted_rand_score(known % 4, groups[known]) == 1
    assert (Centroids.from_arrays(centroids.arrays()).nearest(texts) == groups)[known].all()


def test_a_vector_is_the_same_in_any_batch_and_has_no_meaning_without_an_embedding():
    texts = with_meaning([text.text for text in corpus()[:40]])
    features = Features.fit(term_weights(texts), texts, np.arange(40) % 4)
    together = features.weigh(texts).toarray()
    assert (together == np.vstack([features.weigh([text]).toarray() for text in texts])).all()
    assert (together[:, -4:].any(axis=1) == (np.arange(40) % 10 > 0)).all()


def test_clusters_stored_with_terms_alone_still_place_documents():
    arrays = term_weights([Sample(0, "", "lava owl", "en", None)]).arrays()
    arrays |= {"weights": np.full(2, vectors.ONE, np.uint16), "columns": np.arange(2), "starts": np.arange(3)}
    assert Centroids.from_arrays(arrays).nearest(with_meaning(["lava", "owl", "lava"])).tolist() == [0, 1, 0]


def test_a_cluster_that_all_would_leave_keeps_its_members():
    before, after = np.array([0, 0, 1, 1, 2, 2, -1]), np.array([1, 1, 2, 2, 2, 2, 2])
    assert _with_none_empty(before, after).tolist() == [0, 0, 1, 1, 2, 2, 2]


def test_a_higher_probability_takes_more_terms_and_a_larger_sample():
    misses = np.array([90, 60, 40, 25, 12, 4, 1, 0, 0, 0])
    assert [term_budget.least_step(misses, 200, wanted) for wanted in (0.6, 0.9, 0.97, 0.999)] == [
        1,
        4,
        6,
        term_budget.FULL,
    ]
    for wanted in (0.5, 0.9, 0.999):
        assert term_budget.least_step(np.ones(term_budget.FULL), term_budget.sample_size(wanted, 10_000), wanted) == 0
    assert term_budget.sample_size(1, 10_000) == term_budget.sample_size(0.9, 50) == 0


@settings(max_examples=10)
@given(st.lists(st.sampled_from(["", "owl", "owl nest", "lava", "lava ash owl", "bread"]), min_size=2), st.data())
def test_every_document_gets_a_cluster_and_none_is_empty(texts, data):
    k = data.draw(st.none() | st.integers(1, len(texts)))
    samples = [Sample(id, "", text, "en", None) for id, text in enumerate(texts)]
    centroids, groups, _ = Centroids.fit(peer_group_of(samples, LocalNetwork(2)), start_of(samples, k, 6), 0.9, silent)
    assert set(groups) == set(range(centroids.rows.shape[0]))
    assert len(set(groups)) <= (k or len(texts))
    assert len(Centroids.from_arrays(centroids.arrays()).nearest(samples)) == len(texts)


@pytest.mark.parametrize(
    "method",
    [
        "add_documents",
        "keep",
        "sums",
        "score_sample",
        "add_postings",
        "clusters_with",
        "summaries",
        "compare",
        "centroids",
    ],
)
def test_a_peer_lost_at_any_step_changes_no_assignment(method, undisturbed):
    class Failing(LocalNetwork):
        def send(self, requests):
            for name, request in requests.items():
                if len(self.peers) == 3 and pickle.loads(request)[0] == method:
                    del self.peers[name]
            return super().send(requests)

    groups, report = fit(Failing(3))
    assert (groups == undisturbed[0]).all()
    assert (report.peers, report.peers_lost) == (3, 1)
    assert report.bytes > report.messages > undisturbed[1].messages == 0


def test_the_result_is_stored_and_named_and_follows_the_collection(library, cli, tmp_path):
    *made, last = cli("cluster", "--method", "pcp2p", "--probability", 0.8, "--json").json
    assert [cluster["documents"] for cluster in made] == [8, 8, 8]
    assert last["report"]["probability"] == 0.8
    for document in library.documents():
        assert set(made[document.cluster - 1]["name"].split(", ")) <= set(SUBJECTS[subject_of(document)].split())
    assert "Messages" in cli("cluster", "--show").out
    assert len(library.clusters.map()) == 24
    library.add(write(tmp_path / "new.jsonl", [record("Volcanoes", 50)]), workers=1)
    assert library.document("volcanoes-50").cluster == library.document("volcanoes-0").cluster
    library.remove("birds-0")
    assert [cluster.documents for cluster in library.clusters] == [9, 8, 7]
    assert library.clusters.report.probability == 0.8
    library.clusters.make(2)
    assert library.clusters.report is None


@pytest.mark.parametrize(
    "words",
    [
        "--probability 0.9",
        "--cluster 127.0.0.1:1",
        "--method pcp2p --probability 90",
        "--method pcp2p --probability nan",
        "--method pcp2p --cluster nowhere",
        "--method pcp2p --show",
    ],
)
def test_settings_that_make_no_sense_are_refused(library, cli, words):
    cli("cluster", *words.split(), status=2)


def test_dask_workers_are_peers_and_one_may_be_killed(dask_cluster, undisturbed, library):  # noqa: F811
    made = library.clusters.make(3, method="pcp2p", cluster=dask_cluster.address)
    assert [cluster.documents for cluster in made] == [8, 8, 8]
    assert library.clusters.report.peers == 2
    assert library.clusters.report.messages > 0
    with dask_cluster.client() as client:
        servers = client.run(lambda dask_worker: len(dask_worker.handlers["truffler"].__self__._servers))
        assert list(servers.values()) == [0, 0]

    def die_in_the_second_round():
        from truffler.organise.cluster.pcp2p.peer import Peer

        assign = Peer.assign
        Peer.assign = lambda self, *given: os._exit(1) if (self._groups >= 0).all() else assign(self, *given)

    with dask_cluster.client() as client:
        workers = client.scheduler_info(n_workers=-1)["workers"]
        client.run(die_in_the_second_round, workers=[a for a in workers if workers[a]["name"] == "w1"])
    with dask_network(dask_cluster.address) as workers:
        groups, report = fit(workers)
    assert (groups == undisturbed[0]).all()
    assert (report.peers, report.peers_lost) == (2, 1)

    def kill_the_last(step, done, total):
        if "round" in step and done == 1:
            dask_cluster.kill("w0")

    with pytest.raises(TrufflerError, match="no worker"):
        library.clusters.make(2, method="pcp2p", cluster=dask_cluster.address, progress=kill_the_last)
    assert list(library.clusters) == made

    def kill_the_scheduler(step, done, total):
        if "round" in step and done == 1:
            dask_cluster.scheduler.kill()

    dask_cluster.add_workers("w2")
    with pytest.raises(TrufflerError, match="scheduler was lost"):
        library.clusters.make(2, method="pcp2p", cluster=dask_cluster.address, progress=kill_the_scheduler)
    assert list(library.clusters) == made
