"""No figure compares what users have said with itself."""

import pytest

from tests.crawling import crawl, prose
from tests.organise.library import document_writer, examples, true_labels, write
from tests.sites import page

ON, OFF = ("/owl", "/wren", "/tern"), ("/tax", "/gearbox", "/soup")


@pytest.fixture
def crawled(collection, serve):
    routes = {path: page(f"Birds: {path}", f"Birds and more birds. {prose(path)} On birds.") for path in ON}
    routes |= {path: page(path, prose(path)) for path in OFF}
    site = serve(routes | {"/": page("Birds", "A guide to birds.", {path: path for path in routes})})
    crawl(collection, site, threshold=0.5)
    urls = {path: site.url(path) for path in routes}
    assert [collection.document(url).kept for url in urls.values()] == [True] * 3 + [False] * 3
    return urls


def last(collection, *labels, **options):
    return collection.evaluate(*labels, **options).rows[-1]


def test_marks_change_no_figure_of_the_crawl(collection, crawled, tmp_path):
    labels = write(tmp_path / "labels.jsonl", [{"url": url, "label": path in OFF} for path, url in crawled.items()])
    before = last(collection, labels), collection.status().harvest_rate
    for number, path in enumerate([*OFF, *ON], 1):
        collection.topic.mark(crawled[path], keep=path in OFF)
        assert (last(collection).judged, last(collection).accuracy) == (number, 0)
        assert (last(collection, labels), collection.status().harvest_rate) == before

    collection.topic.mark(crawled["/owl"], keep=True)
    collection.topic.mark(crawled["/wren"], crawled["/tern"], keep=None)
    assert (last(collection).judged, last(collection).accuracy) == (4, 1 / 4)

    # As format 1 left it: marks, and no record of what they turned.
    collection._open().database.execute("delete from settings where name = 'turned_by_marks'")
    assert (last(collection, labels), collection.status().harvest_rate) == before

    collection.topic.change("gearbox")
    marked = last(collection, labels)
    collection.topic.mark(*crawled.values(), keep=None)
    assert marked == last(collection, labels) != before[0]


def test_marks_on_added_documents_are_withheld_too(library):
    library.topic.change("volcano lava")
    passes = {document.id: document.score >= 0.5 for document in library.documents()}
    assert len(set(passes.values())) == 2
    for keep in True, False:
        library.topic.mark(*[id for id in passes if passes[id] != keep], keep=keep)
    assert (last(library).judged, last(library).accuracy) == (24, 0)


def test_a_label_that_is_not_the_topic_is_not_judged_by_the_crawl(collection, crawled, tmp_path):
    rows = [{"url": url, "label": "Bird" if path in ON else "Chores"} for path, url in crawled.items()]
    labels = write(tmp_path / "labels.jsonl", rows)
    assert (last(collection, labels, label="Bird").method, last(collection, labels, label="Bird").f) == ("crawl", 1)
    assert last(collection, labels, label="Chores").method == "auto"


@pytest.mark.parametrize(("yes", "no", "unclear"), [("yes", "no", "maybe"), ("1", "0", "?"), ("1", "0", "yes|no")])
def test_an_unclear_verdict_is_named_and_left_out(collection, crawled, cli, tmp_path, yes, no, unclear):
    cells = [yes, yes, unclear, no, no, no]
    lines = [f"{url},{cell}\n" for url, cell in zip(crawled.values(), cells, strict=True)]
    (tmp_path / "labels.csv").write_text("url,label\n" + "".join(lines))
    printed = cli("evaluate", "labels.csv", "--json")
    assert [printed.json[-1][name] for name in ("method", "judged", "accuracy")] == ["crawl", 5, 1]
    assert f"line 4 ({crawled['/tern']})" in printed.err


def test_stored_concepts_are_not_judged_on_training_records(library, cli, tmp_path):
    labels = write(
        tmp_path / "labels.jsonl", [{"id": id, "label": label} for id, label in true_labels(library).items()]
    )
    untitled = [{"text": row["text"], "label": true_labels(library)[row["id"]]} for row in document_writer()]
    library.classify.train(write(tmp_path / "train.jsonl", [*examples(), *untitled[:9]]))
    assert (last(library, labels).method, last(library, labels).judged) == ("filed", 15)
    library.classify.train(write(tmp_path / "train.jsonl", untitled))
    assert (last(library, labels).method, last(library, labels).judged) == ("auto", 24)
    assert "learned from every" in cli("evaluate", labels, "--method", "filed", status=1).err
    assert library.evaluate(labels).curves[0].harvest == ()


def test_gone_pages_are_in_no_count(library, outline):
    library.ontology.add(outline)
    library.clusters.make(3)
    words, gone = library.status().words, library.document("birds-0")
    library._open().database.update("documents", gone.id, gone_at="2020-01-01T00:00:00Z")
    result = library.classify()
    assert library.status().words == words - gone.word_count
    filed = [
        document.concepts[0].label for document in library.documents() if document.concepts and document.id != gone.id
    ]
    assert gone.concepts and result.documents == 23
    assert result.filed == sum(site.pages for site in result.sites) == len(filed)
    assert sum(cluster.documents for cluster in library.clusters) == len(library.clusters.map()) == 23
    assert library.ontology.tree("Birds")[0].documents == filed.count("Birds")


def test_marking_only_some_of_the_names_is_a_failure(library, cli):
    printed = cli("mark", "birds-0", "nobody", "--drop", status=1)
    assert "Marked 1 document, 1 not marked" in printed.out and not library.document("birds-0").kept
