import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import silhouette_score

from tests.organise.library import SUBJECTS, record, subject_of, write
from truffler.language.encoder import unit
from truffler.organise.cluster import join_arrivals
from truffler.organise.cluster.kmeans import Centres, _silhouette
from truffler.organise.cluster.naming import distinctive_phrases, unique_names
from truffler.organise.samples import Sample, is_word
from truffler.types.progress import silent


def test_the_subjects_are_found_and_named_without_k(any_library):
    clusters = {cluster.number: cluster for cluster in any_library.clusters.make()}
    pairs = {(document.cluster, subject_of(document)) for document in any_library.documents()}
    assert len(pairs) == len(clusters) == 3
    for number, subject in pairs:
        assert clusters[number].documents == 8
        assert set(clusters[number].name.split(", ")) <= set(SUBJECTS[subject].split())


def test_a_new_document_joins_the_nearest_cluster(library, tmp_path):
    store = library._open()
    library.clusters.make(3)
    library.add(write(tmp_path / "new.jsonl", [record("Volcanoes", 50)]), workers=1)
    assert library.document("volcanoes-50").cluster == library.document("volcanoes-0").cluster
    position = store.documents.position()
    join_arrivals(store)
    assert store.documents.position() == position


def test_clusters_can_be_listed_searched_and_removed(library, cli):
    made = cli("cluster", "-k", 2, "--json").json
    assert [cluster["documents"] for cluster in made] == [16, 8]
    assert cli("cluster", "--show", "--json").json == made
    assert len(library.search.matching("cluster:2")) == 8
    cli("cluster", "--clear")
    assert {document.cluster for document in library.documents()} == {None}
    assert "there are 24" in cli("cluster", "-k", 25, status=1).err
    cli("cluster", "-k", 0, status=2)


@given(st.integers(2, 30), st.integers(1, 30), st.integers(1, 30), st.booleans())
def test_no_cluster_is_empty_and_copies_stay_together(count, distinct, k, choose):
    chance = np.random.default_rng(count)
    kinds = chance.integers(distinct, size=count)
    places = unit(chance.normal(size=(distinct, 12)))[kinds]
    centres = Centres.fit(places, None if choose else min(k, count), silent)
    groups = centres.nearest(places)
    assert set(groups) == set(range(len(centres.centres)))
    assert len(set(zip(kinds, groups, strict=True))) == len(set(kinds))
    assert choose or len(centres.centres) <= k


@pytest.mark.parametrize("seed", range(3))
def test_loose_subjects_are_not_split_into_their_small_themes(seed):
    chance, subjects, themes = np.random.default_rng(seed), np.arange(180) // 60, np.arange(180) // 10
    parts = [(subjects, 0.6), (themes, 0.8), (np.arange(180), 1.0)]
    places = unit(sum(weight * chance.normal(size=(180, 80))[rows] for rows, weight in parts))
    groups = Centres.fit(places, None, silent).nearest(places)
    assert len(set(zip(subjects, groups, strict=True))) == len(set(groups)) == 3


@pytest.mark.parametrize("seed", range(5))
def test_a_chosen_number_gives_the_same_clusters_as_that_number_given(seed):
    chance = np.random.default_rng(seed)
    places = unit(0.25 * chance.normal(size=(4, 80))[np.arange(100) % 4] + chance.normal(size=(100, 80)))
    chosen = Centres.fit(places, None, silent)
    assert (chosen.nearest(places) == Centres.fit(places, len(chosen.centres), silent).nearest(places)).all()


def test_the_silhouette_agrees_with_scikit_learn():
    groups = np.arange(60) % 4
    points = unit(np.random.default_rng(0).normal(size=(60, 8)) + 3 * np.eye(8)[groups])
    assert _silhouette(points, groups) == pytest.approx(silhouette_score(points, groups, metric="cosine"), abs=1e-4)


def test_codes_and_lone_letters_name_nothing():
    keywords = ["09060124-b5e7-4717", "4s", "k", "1999", "vitamin C", "Apollo 11", "鳥", "CO2"]
    sample = Sample(1, "", ". ".join(keywords), "en", None)
    assert set(distinctive_phrases([sample], [keywords], [0])[0]) == {"vitamin C", "Apollo 11", "鳥", "CO2"}
    assert [word for word in ("t", "4s", "b5e7", "09060124", "mp3", "h2o", "owl") if is_word(word)] == [
        "mp3",
        "h2o",
        "owl",
    ]


@given(st.lists(st.lists(st.sampled_from(["owl", "Owl", "tern", "wren"]), unique=True), max_size=6))
def test_no_two_names_begin_alike(phrases):
    named = list(unique_names(dict(enumerate(phrases, 1))))
    assert len({name.partition(", ")[0].casefold() for _, name, _ in named}) == len(phrases)
    assert [sorted(own) for *_, own in named] == list(map(sorted, phrases))
