import shutil
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.search.conftest import marked, names, write_records
from truffler import Collection
from truffler.search import index, searcher
from truffler.search.index_reader import IndexReader
from truffler.search.side_index import SideIndexWriter
from truffler.store.store import Store


def change(collection, name, sql, *values):
    """Runs `sql`, whose last parameter is the document's id, as another program would."""
    store = Store(collection.folder)
    with store.database.transaction():
        id = store.documents.find(name)
        store.database.execute(sql, *values, id)
        store.documents._log([id])
    store.database.close()


def retitle(collection, name, title):
    change(collection, name, "update documents set title = ? where id = ?", title)


def annotate(collection, name, kind, value, label=""):
    sql = "insert into annotations (kind, name, value, written_at, document) values (?, ?, ?, '', ?)"
    change(collection, name, sql, kind, label, value)


@pytest.mark.parametrize("rank", ["hybrid", "bm25", "cosine", "lsa"])
def test_a_search_sees_the_latest_change(own, rank):
    assert names(own.search("ada", rank=rank))[0] == "storm"
    retitle(own, "storm", "Hurricane Bertha")
    assert names(own.search("bertha", rank=rank)) == ["storm"]
    assert not own.search("ada", rank=rank)


@pytest.mark.parametrize(("column", "value"), [("mark", 0), ("gone_at", "2024-01-01")])
def test_a_dropped_or_gone_document_is_not_found_until_it_is_back(own, column, value):
    change(own, "ostrich", f"update documents set {column} = ? where id = ?", value)
    assert own.search("ostrich").total == own.search("weight:120").total == 0
    change(own, "ostrich", f"update documents set {column} = null where id = ?")
    assert names(own.search("ostrich weight:120")) == ["ostrich"]


def test_an_unfinished_document_waits(own):
    change(own, "gale", "update documents set finished = 0, title = 'Squall' where id = ?")
    assert not own.search("squall")
    change(own, "gale", "update documents set finished = 1 where id = ?")
    assert names(own.search("squall")) == ["gale"]


def test_a_removed_document_leaves_no_word_in_the_index(own):
    def traces():
        forms = b"savanna", zlib.crc32(b"savanna").to_bytes(4, "little")
        return [path for path in (own.folder / "index").rglob("*.*") for form in forms if form in path.read_bytes()]

    assert traces()
    own.remove("ostrich")
    assert not traces()
    assert own.search("savana").suggestion is None
    assert sorted(names(own.search("bird"))) == ["kiwi", "penguin"]


def test_tags_and_notes_filter_and_are_words_too(own):
    annotate(own, "gale", "tag", "To Read")
    annotate(own, "gale", "note", "Compare with the ferry timetable.")
    assert own.search('tag:"to read"', facets=True).facets["tag"] == {"To Read": 1}
    assert marked(own.search("ferries")[0]) == ["ferry"]
    change(own, "gale", "delete from annotations where document = ?")
    assert not own.search('tag:"to read" OR ferry')


def test_a_users_attribute_replaces_the_stated_one_and_a_rejected_one_is_out(own):
    annotate(own, "gale", "attribute", "5", "storm category")
    annotate(own, "storm", "rejected", "4", "Storm category")
    assert names(own.search('"storm category":>3')) == ["gale"]
    assert not own.search('"storm category":1')


def test_a_concept_includes_narrower_ones_and_clusters_filter(own):
    database = Store(own.folder).database
    for ancestor, label in (("urn:ratite", "Ratites"), ("urn:bird", "Birds")):
        database.insert("concept_ancestors", concept="urn:ratite", ancestor=ancestor, label=label)
    sql = "insert into assignments (concept, label, rank, confidence, words, document) values (?, ?, 0, 1, '[]', ?)"
    change(own, "kiwi", sql, "urn:ratite", "Ratites")
    change(own, "penguin", sql, "urn:bird", "Birds")
    change(own, "kiwi", "update documents set cluster = 0 where id = ?")
    assert sorted(names(own.search("concept:birds"))) == sorted(names(own.search("concept:urn:bird")))
    assert sorted(names(own.search("concept:birds"))) == ["kiwi", "penguin"]
    assert names(own.search("concept:ratites")) == names(own.search("cluster:0")) == ["kiwi"]


def test_a_search_does_not_wait_for_the_writer_yet_hides_what_was_dropped(own):
    retitle(own, "gale", "Squall")
    change(own, "ostrich", "update documents set mark = 0 where id = ?")
    with Store(own.folder).database.lock("index"):
        assert sorted(names(own.search("bird squall"))) == ["kiwi", "penguin"]
    assert names(own.search("squall")) == ["gale"]


@pytest.mark.parametrize(
    "part", ["catalogue.db", "text/meta.json", "text/*.term", "text/*.idx", "text/*.fast", "*.npz"]
)
@pytest.mark.parametrize("harm", ["delete", "cut", "overwrite"])
def test_a_damaged_index_is_built_anew(own, part, harm):
    if part == "*.npz":
        Collection(own.folder).search("bird", rank="lsa")
    (path, *_) = (own.folder / "index").glob(part)
    content = path.read_bytes()
    path.unlink()
    if harm != "delete":
        path.write_bytes(content[: len(content) // 2] if harm == "cut" else b"x" * len(content))
    assert names(own.search("ostrich weight:>9", rank="lsa" if part == "*.npz" else "hybrid")) == ["ostrich"]


def test_a_crash_between_the_two_commits_doubles_nothing(own, monkeypatch):
    def die(*_):
        raise KeyboardInterrupt

    retitle(own, "gale", "Squall")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(SideIndexWriter, "commit", die)
        index.catch_up(Store(own.folder))
    assert names(own.search("squall")) == ["gale"]


def test_threads_share_a_searcher_while_the_index_is_rebuilt_and_changed(own):
    own.search("bird")
    shutil.rmtree(own.folder / "index")

    def work(number):
        if number % 5 == 4:
            retitle(own, "gale", f"Gale {number}")
        return sorted(names(own.search("bird")))

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(work, range(20))) == [["kiwi", "ostrich", "penguin"]] * 20


def test_a_fault_in_a_search_is_not_taken_for_damage(own):
    with pytest.raises(ValueError, match="invalid literal"):
        IndexReader(Store(own.folder)).read(lambda view: int("x"))


def test_stated_lines_and_json_ld_are_filters_until_they_are_rejected(own, tmp_path):
    (tmp_path / "bea.txt").write_text("Hurricane Bea\n\nWind force: 11\nIt blew all night.")
    (tmp_path / "lens.html").write_text(
        '<title>Lens</title><script type="application/ld+json">{"@type": "Product", "offers": {"price": 250}}</script>'
        "<p>A lens for birds.</p>"
    )
    own.add(tmp_path / "bea.txt", tmp_path / "lens.html", workers=1)
    assert [hit.id for hit in own.search('"wind force":10..12')] == [own.document("bea.txt").id]
    assert [hit.title for hit in own.search("price:>100")] == ["Lens"]
    annotate(own, "lens.html", "rejected", "250", "Price")
    assert "Lens" not in [hit.title for hit in own.search("price:>100")]


def test_a_snippet_does_not_repeat_the_title(own, tmp_path):
    (tmp_path / "takahe.md").write_text("# The takahe\n\nThe takahe is a rail.")
    own.add(tmp_path / "takahe.md", workers=1)
    assert [hit.snippet.text for hit in own.search("takahe")] == ["The takahe is a rail."]


def test_a_date_that_a_user_gave_or_rejected_counts_for_the_date_filter(own):
    own.annotate.edit("kiwi", set={"date": "3 February 2001"})
    own.annotate.edit("fruit", reject="Date")
    assert names(own.search("date:2001-02-03")) == ["kiwi"]
    assert names(own.search("date:2019..2021")) == ["ostrich"]


def test_numbers_that_differ_only_in_sign_are_both_found(own):
    own.annotate.edit("gale", set={"Temperature": ["-5 C", "5 C"]})
    assert [names(own.search(f"temperature:{value}")) for value in ("<0", ">0", '"-5 C"')] == [["gale"]] * 3


def test_a_tag_with_quotation_marks_and_a_date_in_words_can_be_filtered_on(own):
    own.annotate.edit("gale", tag="“Great” storm", set={"Date": "spring 1990"})
    assert names(own.search('tag:"great storm"')) == names(own.search('date:"spring 1990"')) == ["gale"]


def test_a_search_for_the_topic_itself_heeds_the_judge(own):
    own.topic.change("Flightless birds")
    first, second = names(own.search("flightless birds"))[:2]
    specific = names(own.search("flightless birds swim"))
    change(own, first, "update documents set score = ? where id = ?", 0.1)
    hits = own.search("flightless birds", explain=True)
    assert names(hits)[0] == second and hits[0].explanation.parts[-1].reason == "score for the topic"
    assert names(own.search("flightless birds swim")) == specific


def test_the_words_after_a_date_in_a_value_are_found(own):
    own.annotate.edit("gale", set={"Landfall": "2008-09-13 in Texas"})
    assert names(own.search("landfall:texas")) == names(own.search("landfall:2008-09-13")) == ["gale"]


def test_a_phrase_runs_across_passages_but_not_out_of_the_text(own, tmp_path):
    text = "\n".join(f"start{n} of a line that is wrapped in the middle of its sentence end{n}" for n in range(60))
    own.add(write_records(tmp_path / "more.jsonl", {"wrapped": ("Wrapped", text, {})}), workers=1)
    own._open().documents.set_enrichment(own.document("wrapped").id, "Quite another summary", [], None)
    own.annotate.edit("wrapped", note="Reread")
    assert all(own.search(f'"end{n} start{n + 1}"').total for n in range(59))
    assert own.search('"another summary"').total == 1
    assert not own.search('"end59 reread" OR "end59 quite" OR "summary reread"').total


def test_a_query_is_read_by_the_model_that_the_collection_has_now(library, tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr(searcher, "load_encoder", asked.append)
    with Collection(shutil.copytree(library.folder, tmp_path / "collection")) as collection:
        collection.search("kiwi")
        collection._open().database.settings.model = "another"
        collection.search("kiwi")
    assert asked[1:] == ["another"]
