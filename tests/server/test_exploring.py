"""What the pages for reading and organising ask of REST, on a collection of uploads that has no topic."""

import pytest

from tests.server.serving import Served, finished, ok, refusal, without_model
from tests.server.test_documents import upload
from tests.services.descriptions import as_json, openapi
from truffler import Collection

PATHS = {"/stations": ("List the stations. " * 30, ["region"], ["name"])}
FILES = {
    "barn owl.txt": b"Barn owls\n\nOwls hunt voles over the meadow.",
    "tax.txt": b"Taxes\n\nTaxes on income fund the budget.",
    "aero.json": as_json(openapi("Aero", PATHS, about="Flights and airports. " * 30 + "Also weather data.")).encode(),
    "farm.json": as_json(openapi("Farm", PATHS, about="Soil, crops, prices, machines and weather data.")).encode(),
    "bank.json": as_json(openapi("Bank", PATHS, about="Accounts and loans.")).encode(),
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Served(without_model(tmp_path_factory.mktemp("exploring") / "notes")) as server:
        yield server


@pytest.fixture(scope="module")
def editor(server):
    editor = server.client("editor", "/collections/notes")
    upload(editor, FILES)
    return editor


@pytest.fixture
def notes(server, editor):
    with Collection(server.folder) as collection:
        yield collection


def test_a_dropped_upload_is_listed_and_breaks_no_evaluation(editor, notes):
    owl = notes.document("barn owl.txt").id
    ok(editor.put(f"/documents/{owl}/mark", json={"keep": False}))
    for query, found in ("", [owl]), ("OWL barn", [owl]), ("tax", []):
        listed = ok(editor.get("/dropped", params={"query": query}))
        assert [document["id"] for document in listed["documents"]] == found
    assert ok(editor.get("/dropped?cause=gone")) == {"documents": [], "causes": {"mark": 1}}
    evaluation = ok(editor.get("/evaluation"))
    assert (evaluation["truth"], evaluation["rows"][-1]["judged"]) == ("", 0)
    ok(editor.put(f"/documents/{owl}/mark", json={"keep": None}))
    assert ok(editor.get("/dropped")) == {"documents": [], "causes": {}}


def test_an_evaluation_says_what_it_measured(editor):
    labels = b"url,label\nbarn owl.txt,Owls\ntax.txt,Taxes\n"
    result = upload(editor, {"mine.csv": labels}, "/evaluation", methods="similarity")
    assert (result["truth"], result["labels"], result["classifiers"]) == ("mine.csv", ["Owls", "Taxes"], ["similarity"])


def test_a_service_that_has_the_words_is_found_wherever_it_has_them(editor):
    for query in "weather", "Weather " * 400:
        hits = ok(editor.get("/services/search", params={"query": query}))
        assert {hit["service"]["name"] for hit in hits} == {"Aero", "Farm"}
    assert "should do" in refusal(editor.get("/services/search", params={"query": "?"}), 400)


def test_earlier_searches_are_offered_without_the_clicks_on_filters(editor):
    for query in ("owls", "owls type:text", "owls type:text", "type:text", "owlzzz", '"a":="b" OR owls'):
        ok(editor.get("/search", params={"query": query}))
    assert ok(editor.get("/completions")) == ok(editor.get("/completions?query=ow")) == ["owls"]
    assert ok(editor.get("/completions?query=owls type:")) == ["owls type:text"]


def test_unfinished_filing_is_told(editor, notes):
    assert ok(editor.get("/classify")) == {"waiting": 0}
    for concept in "Owls", "Taxes":
        notes.ontology.add_concept(concept)
        assert ok(editor.get("/classify")) == {"waiting": len(FILES)}
        finished(editor.post("/classify?wait=150", json={}))
        assert ok(editor.get("/classify")) == {"waiting": 0}
