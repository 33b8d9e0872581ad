import shutil
from xml.etree import ElementTree

import pytest

from tests.crawling import crawl, star
from tests.organise.library import best_labels, document_writer, examples, true_labels, write
from tests.sites import Reply
from truffler import TrufflerError


@pytest.fixture
def labels(library, tmp_path):
    return write(tmp_path / "labels.jsonl", [{"id": id, "label": label} for id, label in true_labels(library).items()])


def figures(row, *names):
    return tuple(row[name] for name in names)


def test_a_crawl_is_measured_request_by_request_beside_another(collection, serve, cli, tmp_path):
    site = serve(star(7) | {"/a6": Reply(status=404)})
    crawl(collection, site)
    database = collection._open().database
    query = "select d.id, d.url, request from documents d join addresses a on a.id = address order by request"
    pages = database.execute(query).fetchall()
    collection.close()
    shutil.copytree(collection.folder, "other")
    for (id, _, _), score in zip(pages, (0.9, 0.8, 0.7, 0.4, 0.3, 0.2, 0.1), strict=True):
        database.update("documents", id, score=score, passes=score > 0.5)
    (tmp_path / "wanted.txt").write_text("".join(f"{pages[n][1]}#top\n" for n in (0, 1, 3)) + "https://else.example/\n")

    printed = cli("evaluate", "wanted.txt", "--against", "other", "--at", f"{pages[1][2]},500", "--json", "--plots=p")
    early, last, _, other = printed.json
    assert figures(early, "judged", "precision", "fallout") == (2, 1, None)
    assert figures(last, "pages", "judged", "harvest", "fallout") == (8, 7, 3 / 8, 1 / 4)
    assert figures(last, "precision", "recall", "auc") == pytest.approx((2 / 3, 2 / 3, 11 / 12), abs=1e-4)
    assert figures(other, "collection", "harvest", "recall") == ("other", 7 / 8, 1)
    assert "lacks 1 of the 4" in printed.err
    for name in ("harvest", "precision-recall", "roc"):
        assert len(ElementTree.parse(f"p/{name}.svg").findall("{*}polyline")) == 2


def test_stored_concepts_are_measured_and_corrections_do_not_count(library, labels, cli, tmp_path):
    cli("train", write(tmp_path / "train.jsonl", examples()[:8]), "--method", "knn")
    row = cli("evaluate", labels, "--json").json[-1]
    assert figures(row, "method", "judged", "harvest", "filed") == ("filed", 24, None, 0.6667)
    assert figures(row, "accuracy", "recall") == pytest.approx((2 / 3, 2 / 3), abs=1e-4)
    cli("classify", "baking-0", "--as", "Baking")
    assert cli("evaluate", labels, "--json").json[-1]["judged"] == 23


def test_methods_are_compared_without_changing_the_collection(library, labels, cli):
    printed = cli("evaluate", labels, "--method", "svm,knn", "--method", "lsa", "--at", "12,24")
    heading, *lines = map(str.split, printed.out.splitlines())
    assert [line[:2] for line in lines] == [[m, n] for n in ("12", "24") for m in ("svm", "knn", "lsa")]
    assert {line[heading.index("F")] for line in lines} == {"1.000"}
    assert printed.err.count("cross-validation") == 1
    assert set(best_labels(library).values()) == {None}


def test_no_method_is_tested_on_what_it_learned(library, cli, tmp_path):
    rows = [row | {"label": "odd" if number % 2 else "even"} for number, row in enumerate(document_writer())]
    cli("train", write(tmp_path / "labels.jsonl", rows), "--method", "knn")
    printed = cli("evaluate", "labels.jsonl", "--method", "knn", "--at", 24, "--json")
    assert printed.json[0]["accuracy"] < 0.75
    assert "24 training records" in printed.err


def test_verdicts_are_read_as_a_spreadsheet_writes_them(library, cli, tmp_path):
    lines = [f"{id};{'1E+00' if label == 'Birds' else 'No'}" for id, label in true_labels(library).items()]
    (tmp_path / "verdicts.csv").write_text("\n".join(["ID;Relevant", *lines, "Total;8"]))
    row = cli("evaluate", "verdicts.csv", "--method", "knn", "--json").json[-1]
    assert figures(row, "on_topic", "f") == pytest.approx((1 / 3, 1), abs=1e-4)


def test_a_broad_label_takes_in_its_narrower_concepts(library, labels, outline, cli):
    library.ontology.add(outline)
    row = cli("evaluate", labels, "--label", "nature", "--method", "svm", "--json").json[-1]
    assert figures(row, "on_topic", "f", "auc") == pytest.approx((2 / 3, 1, 1), abs=1e-4)


def test_search_is_measured_against_judgements(library, cli, tmp_path):
    write(tmp_path / "queries.jsonl", [{"_id": "1", "text": "lava magma crater ash eruption"}])
    (tmp_path / "qrels.txt").write_text("".join(f"1 0 volcanoes-{n} 1\n" for n in range(8)))
    (row,) = cli("evaluate", "qrels.txt", "--queries", "queries.jsonl", "--rank", "bm25", "--json").json
    assert figures(row, "ndcg", "map", "precision", "recall") == (1, 1, 0.8, 1)


@pytest.mark.parametrize(
    ("text", "words", "status", "message"),
    [
        ("id,label\nnobody,Birds\n", [], 1, "names a document"),
        ("id,stars\nbirds-0,3\n", [], 1, "is label"),
        ("id,label\nbirds-0,Birds\nbaking-0,Baking\n", [], 1, "truffler classify"),
        ("id,label\nbirds-0,Birds\n", ["--label", "Fish"], 2, "its labels: Birds"),
        ("id,label\nbirds-0,yes\n", [], 1, "no topic"),
        ("id,label\nbirds-0,yes\n", ["--method", "svm"], 1, "Too few"),
        ("id,label\nbirds-0,yes\n", ["--method", "magic"], 2, "Choose from"),
        ("id,label\nbirds-0,yes\n", ["--at", "ten"], 2, "page counts"),
    ],
)
def test_what_cannot_be_measured_gets_a_remedy(library, cli, tmp_path, text, words, status, message):
    (tmp_path / "labels.csv").write_text(text)
    assert message in cli("evaluate", "labels.csv", *words, status=status).err


def test_a_sheet_that_nobody_filled_in_is_not_a_list_of_relevant_pages(library, tmp_path):
    (sheet := tmp_path / "sheet.csv").write_text("id,label\nbirds-0,\nbirds-1,\n")
    with pytest.raises(TrufflerError, match="label column"):
        library.evaluate(sheet)
