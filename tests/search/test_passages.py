import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from tests.files import pdf, printed
from tests.search.conftest import FILLER
from truffler import Collection, UsageError
from truffler.export.redaction import Redactor
from truffler.language.encoder import unit
from truffler.search.passages import indexing, vectors

LAST_PAGE = ["The lighthouse keeper hid a brass sextant beneath the stairs.", "Smugglers never discovered it."]
PARAPHRASE = "navigation instrument concealed under staircase"
MANUAL = f"""<!doctype html><title>Kiwi manual</title><main><h1 id="top">Kiwi manual</h1><p>{FILLER * 4}
<h2 id="eggs">Eggs</h2><p>The female lays one egg, which the male incubates in a burrow for eighty days.
<h2 id="food"><a class="toc-backref" href="#toc" role="doc-backlink">Food</a></h2>
<p>They probe the soil for worms at night, far from the burrow, and to be or not to be seen is all one to them.
<h3>Fruit</h3><p>Fallen berries are taken too.</main>"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("passages")
    pages = [
        printed(*[f"In {1900 + 9 * n + k} the council raised its rates and approved the accounts." for k in range(3)])
        for n in range(12)
    ]
    (folder / "ParishCouncil_2021.pdf").write_bytes(pdf(*pages, printed(*LAST_PAGE), size="500 200"))
    for name in ("manual.html", "twin.html"):
        (folder / name).write_text(MANUAL)
    with Collection(folder / "collection") as collection:
        collection.add(*(folder / name for name in ("manual.html", "twin.html", "ParishCouncil_2021.pdf")), workers=1)
    return folder


@pytest.fixture
def fresh(built, tmp_path):
    """No passage of it has been read yet."""
    with Collection(shutil.copytree(built / "collection", tmp_path / "collection")) as collection:
        yield collection


@pytest.fixture
def encoded(monkeypatch):
    """The passages that the model reads from now on."""
    texts, real = [], vectors.passage_vectors
    monkeypatch.setattr(
        vectors, "passage_vectors", lambda *given: texts.extend(one.text for one in given[2]) or real(*given)
    )
    return texts


def anchors(hits):
    return [hit.passage.anchor for hit in hits]


@pytest.mark.parametrize("passages", [True, False])
def test_a_pdfs_last_page_is_found_by_a_paraphrase(fresh, passages):
    hit = fresh.search(PARAPHRASE, passages=passages)[0]
    assert hit.link.endswith("ParishCouncil_2021.pdf#page=13")
    assert "sextant" in hit.snippet.text
    assert not fresh.search("quantum chromodynamics", passages=passages)


def test_a_hit_is_the_passage_that_show_gives_and_copies_fold(fresh):
    hit = fresh.search("how long until the egg hatches", passages=True, explain=True)[0]
    assert (hit.headings, hit.passage.anchor, hit.copies) == (("Kiwi manual", "Eggs"), "eggs", (2,))
    assert (hit.passage.id, hit.passage.markdown) in [(one.id, one.markdown) for one in fresh.show(1).passages]
    assert hit.score == pytest.approx(sum(part.value * part.weight for part in hit.explanation.parts))
    assert Redactor(fresh._open().database).value(hit).passage.link == "manual.html#eggs"


def test_a_link_into_an_added_file_shows_no_folder(collection, tmp_path, cli):
    (tmp_path / "C# notes.html").write_text('<h1 id="1.">Delegates</h1><p>They point to methods.')
    collection.add(tmp_path / "C# notes.html", model="none", workers=1)
    hit = Redactor(collection._open().database).value(collection.search("delegates", passages=True)[0])
    [line] = cli("export", "--format", "passages", "--json").json
    assert hit.link == line["link"] == "C# notes.html#1."
    assert "Wrote 1 passage of 1 document" in cli("export", "--format", "passages", "-o", tmp_path / "p.jsonl").err


def test_operators_hold_within_a_passage_and_filters_choose_documents(fresh):
    def found(query):
        return sorted(anchors(fresh.search(query, passages=True, rank="bm25")))

    assert found("burrow") == ["eggs", "food"]
    assert found("burrows AND worm") == found('"for worms" burrow') == found('"to be or not to be"') == ["food"]
    assert found("incub*") == ["eggs"]
    assert found("egg AND worms") == found("burrow -berries") == found("type:pdf") == []
    assert found("burrow OR sextant type:pdf") == ["page=13"]


def test_an_ordinary_hit_links_to_its_section_without_a_passage_index(fresh, cli):
    hit = fresh.search("fallen berries")[0]
    assert (hit.link, hit.headings) == (f"{hit.url}#food", ("Kiwi manual", "Food", "Fruit"))
    assert not (fresh.folder / "index/passages.db").exists()
    out = cli("search", "incubates").out
    assert "Kiwi manual › Eggs" in out and "manual.html#eggs (#1, and 1 copy)" in out and "twin.html (#2)" in out


@pytest.mark.parametrize("query", ["ParishCouncil_2021.pdf", "parish", '"parish council 2021"', "parishc*"])
def test_a_file_is_found_by_its_name(fresh, query):
    assert fresh.search(query, rank="bm25")[0].type == "pdf"


def test_the_file_that_is_named_comes_before_its_copy(fresh):
    assert fresh.search("twin.html")[0].source_id == "twin.html"


def test_a_name_needs_no_word_that_is_searched_for(own, tmp_path):
    (tmp_path / "about.txt").write_text("Nothing much.")
    own.add(tmp_path / "about.txt", workers=1)
    assert [hit.source_id for hit in own.search("about.txt")] == ["about.txt"]
    assert not own.search("txt")


def test_a_run_names_sections(fresh, cli, tmp_path):
    (tmp_path / "queries.txt").write_text("worms and berries\n")
    lines = cli("search", "--passages", "--queries", tmp_path / "queries.txt", "--limit", 2).out.splitlines()
    assert sorted(line.split()[2] for line in lines) == ["manual.html#food", "twin.html#food"]


def test_with_no_time_the_best_documents_are_found_by_words_and_the_rest_waits(fresh, encoded):
    hits = fresh.search("sextant", passages=True, wait=0)
    assert (anchors(hits), hits.pending, encoded) == (["page=13"], 3, [])
    assert fresh.search("sextant", passages=True).pending == 0
    assert len(encoded) == 21


def test_progress_moves_within_a_batch(fresh):
    seen = []
    fresh.search(PARAPHRASE, passages=True, progress=lambda step, done, _: "passages" in step and seen.append(done))
    assert list(dict.fromkeys(seen)) == [0, 1, 2, 3]


def test_reading_goes_on_where_it_was_interrupted(fresh, encoded, monkeypatch):
    def interrupt(step, done, total):
        if done:
            raise KeyboardInterrupt

    monkeypatch.setattr(indexing, "_A_COMMIT", 2)
    with pytest.raises(KeyboardInterrupt):
        fresh.search(PARAPHRASE, passages=True, progress=interrupt)
    assert anchors(fresh.search(PARAPHRASE, passages=True))[0] == "page=13"
    assert len(encoded) == 21


def test_only_changed_passages_are_read_again_and_removed_ones_leave_the_disk(fresh, encoded, tmp_path):
    (page := tmp_path / "moa.html").write_text("<h1>Moa</h1><p>It was tall.<h2>End</h2><p>It was hunted.")
    fresh.add(page, workers=1)
    fresh.search("moa", passages=True)
    with closing(sqlite3.connect(fresh.folder / "index/passages.db")) as database:
        [(vector,)] = database.execute("select vector from passages where key = 3 << 24")
    encoded.clear()
    page.write_text(page.read_text().replace("hunted", "eaten"))
    fresh.add(page, workers=1)
    fresh.remove(3)
    assert not any(vector in path.read_bytes() for path in fresh.folder.glob("index/passages*"))
    assert fresh.search("eaten", passages=True)[0].passage.text == "End\nIt was eaten."
    assert encoded == ["End\nIt was eaten."]
    assert not fresh.search("sextant", passages=True)


def test_a_damaged_passage_index_is_made_anew(fresh):
    (fresh.folder / "index/passages.db").write_bytes(b"not a database" * 100)
    assert anchors(fresh.search("sextant", passages=True, rank="bm25")) == ["page=13"]


def test_without_a_model_passages_are_found_by_their_words(own):
    assert "sextant beneath" in own.search("lighthouse sextant", passages=True)[0].passage.text
    assert own.search("白鳥", passages=True)[0].source_id == own.search('"白鳥"', passages=True)[0].source_id == "ja"


@pytest.mark.parametrize("options", [{"rank": "lsa"}, {"facets": True}, {"wait": -1}, {"passages": False, "wait": 1}])
def test_options_that_do_not_go_with_passages_are_refused(wordy, options):
    with pytest.raises(UsageError, match="passages"):
        wordy.search("kiwi", **{"passages": True} | options)


def test_packing_moves_a_cosine_little():
    first, second = unit(np.random.default_rng(0).standard_normal((2, 50, 383)))
    restored = vectors.unpacked([row.tobytes() for row in vectors.packed(first)], 383)
    assert np.abs((restored - first) @ second.T).max() < 0.03
