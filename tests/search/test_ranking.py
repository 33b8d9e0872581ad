import pytest

from tests.search.conftest import DEEP, RECORDS, marked, names, write_records
from truffler.types.errors import UsageError
from truffler.types.signal import total

RANKS = ["hybrid", "bm25", "cosine", "lsa"]


@pytest.mark.parametrize("rank", RANKS)
def test_every_rank_finds_the_answer_and_explains_its_score(library, wordy, rank):
    for collection in (library, wordy):
        hits = collection.search("flightless birds of New Zealand", rank=rank, explain=True)
        assert names(hits)[0] == "kiwi"
        assert {"penguin", "ostrich"} < set(names(hits))
        assert hits[0].explanation.terms == {"flightless": 1, "birds": 1, "new": 1, "zealand": 1}
        assert [hit.score for hit in hits] == sorted((total(hit.explanation.parts) for hit in hits), reverse=True)


@pytest.mark.parametrize("rank", RANKS)
def test_an_exact_title_comes_first(library, rank):
    assert names(library.search("kiwi", rank=rank))[:2] == ["kiwi", "fruit"]
    assert (
        library.search("ostrich", rank=rank, explain=True)[0].explanation.parts[-1].reason == "the title is the query"
    )


@pytest.mark.parametrize("rank", RANKS)
@pytest.mark.parametrize("query", ["mortgage refinancing", "xqzzv", "quantum chromodynamics"])
def test_an_unrelated_query_finds_nothing(library, rank, query):
    assert library.search(query, rank=rank).total == 0


def test_meaning_finds_what_words_miss_within_the_filters(library):
    assert not library.search("typhoon devastation", rank="bm25")
    assert names(library.search("typhoon devastation"))[0] == "storm"
    assert "storm" not in names(library.search("typhoon devastation -roofs"))
    assert not library.search('"typhoon devastation"')


def test_a_passage_deep_in_a_long_document_is_found_and_shown(library):
    hit = library.search("lighthouse keeper brass sextant")[0]
    assert hit.source_id == "minutes"
    assert hit.snippet.text.startswith(DEEP)
    assert marked(hit) == ["lighthouse keeper", "brass sextant"]


def test_the_cross_encoder_adds_its_verdict(library):
    hits = library.search("which bird lives on ice", rerank=True, explain=True)
    assert names(hits)[0] == "penguin"
    assert [(part.reason, part.value) for part in hits[0].explanation.parts][-1] == ("cross-encoder", 1)


def test_like_finds_kindred_documents_and_agrees_with_similarity(library):
    hits = library.search.like("kiwi")
    assert set(names(hits)) == {"fruit", "penguin", "ostrich"}
    assert hits[0].score == pytest.approx(library.search.similarity("kiwi", hits[0].id).score, abs=1e-4)
    assert names(library.search.like("kiwi", "site:atlas.birds.example")) == ["ostrich"]


def test_similarity_runs_from_nothing_shared_to_the_same(library, wordy):
    assert library.search.similarity("kiwi", "kiwi").score == pytest.approx(1, abs=1e-3)
    assert wordy.search.similarity("kiwi", "storm").score == 0
    assert wordy.search.similarity("kiwi", "penguin").terms == ("flightless", "bird")


def test_pages_neither_overlap_nor_skip_past_the_fully_scored_hits(own, tmp_path):
    many = {f"r{n}": (f"Survey {n}", f"heron plot{n} " + f"reed{n % 7} " * (n % 11), {}) for n in range(420)}
    own.add(write_records(tmp_path / "many.jsonl", many), workers=1)
    for rank in RANKS:
        pages = [hit for offset in (0, 150, 300) for hit in own.search("heron", rank=rank, limit=150, offset=offset)]
        assert len({hit.id for hit in pages}) == len(pages) == own.search("heron", rank=rank).total
        assert {id for hit in pages for id in (hit.id, *hit.copies)} == set(own.search.matching("heron", rank=rank))
        assert set(many) <= {own.document(id).source_id for id in own.search.matching("heron", rank=rank)}
        assert [hit.score for hit in pages] == pytest.approx(sorted((hit.score for hit in pages), reverse=True))


def test_copies_fold_into_one_hit_except_in_a_run(own, tmp_path):
    (copy,) = own.add(write_records(tmp_path / "copy.jsonl", {"twin": RECORDS["kiwi"]}), workers=1).new
    own.annotate.edit(copy, set={"Shelf": "B"})
    hits = own.search("zealand")
    assert (names(hits), hits.total, hits[0].copies) == (["kiwi"], 1, (copy,))
    assert names(own.search("zealand shelf:b")) == ["twin"]
    assert "twin" not in names(own.search.like("kiwi"))
    (tmp_path / "q.txt").write_text("zealand")
    assert [line.split()[2] for line in own.search.run(tmp_path / "q.txt")] == ["kiwi", "twin"]


def test_wrong_arguments_are_named(wordy):
    with pytest.raises(UsageError, match="hybrid, bm25"):
        wordy.search("kiwi", rank="best")
    with pytest.raises(UsageError, match="negative"):
        wordy.search("kiwi", limit=-1)
