import json

import pytest
from lxml import etree
from rdflib import OWL, RDF, RDFS, Graph

from tests.services.descriptions import as_json, geocoder, openapi, wsdl
from truffler import Collection
from truffler.services.writers import TERMS
from truffler.types.signal import total

AWKWARD = 'Cakes "&" <pies> \\ \x1b[2J\u2028é'
FILES = {
    "geocoder.json": as_json(geocoder()),
    "geocoder-2.json": as_json(geocoder(outputs=["latitude", "longitude", "accuracy"], version="2.0")),
    "zip.wsdl": wsdl("ZipLocator", "GetLatLong", ["ZipCode"], ["Latitude", "Longitude"]),
    "reverse.wsdl": wsdl("Nearest", "FindNearest", ["latitude", "longitude"], ["postcode"]),
    "money.json": as_json(
        openapi(
            "Bank",
            {
                "/branches": ("List the branches", [], ["name"]),
                "/convert": ("Convert money between currencies", ["amount", "currency"], ["rate"]),
            },
        )
    ),
    "cakes.json": as_json(openapi(AWKWARD, {"/cakes": ("Recipes to bake", ["quince"], ["calories"])}, server="a b>")),
    "notes.txt": "A postcode has a latitude and a longitude.",
}
ONTOLOGY = """\
Geography
  Geocoding
  Volcanoes
Finance
  Currency exchange
  Insurance
Food
  Recipes
  Xyloberry
    Quince
"""


def filled(folder, **options):
    (folder / "files").mkdir()
    for name, text in FILES.items():
        (folder / "files" / name).write_text(text, encoding="utf-8")
    collection = Collection(folder / "collection")
    collection.add(folder / "files", workers=1, **options)
    return collection


@pytest.fixture(scope="module")
def stocked(tmp_path_factory):
    with filled(tmp_path_factory.mktemp("services")) as collection:
        yield collection


@pytest.fixture
def services(stocked):
    return stocked.services


def sources(hits):
    return [hit.service.source_id for hit in hits]


def test_words_find_the_operation_and_the_score_is_the_sum_of_its_reasons(services):
    best = services("exchange dollars")[0]
    assert (best.service.name, best.operation.label) == ("Bank", "GET /convert")
    assert best.score == total(best.signals)


def test_words_tell_which_way_round_a_service_works(services):
    assert sources(services("postcode to coordinates"))[0].startswith("geocoder")
    assert sources(services("latitude and longitude to postcode"))[0] == "reverse.wsdl"


def test_a_signature_matches_inputs_and_outputs_apart_and_by_meaning(services):
    hits = services(inputs="postcode", outputs="latitude")
    assert set(sources(hits)[:3]) == {"geocoder.json", "geocoder-2.json", "zip.wsdl"}
    assert "inputs: postcode ~ zip code" in [signal.reason for signal in hits[2].signals]


def test_an_example_in_one_format_finds_services_in_another(services, tmp_path):
    (tmp_path / "wanted").write_text(wsdl("Forex", "Exchange", ["sum", "currencyCode"], ["exchangeRate"]))
    assert sources(services(like=tmp_path / "wanted"))[0] == "money.json"


def test_a_copy_of_the_example_comes_first(stocked, services):
    for name in ("zip.wsdl", "reverse.wsdl", "money.json"):
        assert sources(services(like=stocked.folder.parent / "files" / name))[0] == name


def test_versions_are_one_family_and_services_that_do_the_same_one_group(services):
    families = {service.source_id: service.family for service in services.catalogue()}
    assert families["geocoder.json"] == families["geocoder-2.json"]
    assert len(set(families.values())) == 5
    groups = [{service.source_id for service in group.services} for group in services.groups()]
    assert groups[0] >= {"geocoder.json", "geocoder-2.json", "zip.wsdl"}
    assert {"money.json"} in groups
    assert {"cakes.json"} in groups


def test_an_ontology_files_services_at_its_bottom_level_and_widens_matches(stocked, services, tmp_path):
    def input_score():
        hits = [hit for hit in services(inputs="xyloberry") if hit.service.source_id == "cakes.json"]
        return sum(signal.value for hit in hits for signal in hit.signals if signal.reason.startswith("inputs"))

    assert input_score() < 0.6
    (tmp_path / "concepts.txt").write_text(ONTOLOGY)
    stocked.ontology.add(tmp_path / "concepts.txt")
    try:
        filed = {service.source_id: service.concepts[0].label for service in services.catalogue() if service.concepts}
        assert input_score() > 0.8
    finally:
        stocked.ontology.remove()
    assert filed.items() >= {"geocoder.json": "Geocoding", "money.json": "Currency exchange"}.items()
    assert not set(filed.values()) & {"Geography", "Finance", "Food", "Xyloberry"}


def test_every_export_reads_back_with_the_same_services(services, tmp_path):
    wanted = sorted(service.name for service in services.catalogue())
    for suffix in ("jsonl", "xml", "ttl", "owl"):
        assert services.export(tmp_path / f"out.{suffix}") == 6
    assert sorted(json.loads(line)["name"] for line in (tmp_path / "out.jsonl").read_bytes().splitlines()) == wanted
    assert sorted(etree.parse(tmp_path / "out.xml").xpath("/services/service/name/text()")) == wanted
    for graph in (Graph().parse(tmp_path / "out.ttl"), Graph().parse(tmp_path / "out.owl", format="xml")):
        assert sorted(str(graph.value(it, RDFS.label)) for it in graph.subjects(RDF.type, TERMS.Service)) == wanted
        assert len(list(graph.subjects(RDF.type, TERMS.Operation))) == 7
        assert (TERMS.input, RDF.type, OWL.ObjectProperty) in graph


def test_the_command_shows_versions_together_but_lists_each_in_json(stocked, cli):
    words = ("services", "--input", "postcode", "--output", "latitude", "-c", stocked.folder)
    shown = cli(*words).out
    assert shown.count("GET /geocode (postcode) -> latitude") == 1
    assert "also: Geocoder" in shown
    first, second, *_ = cli(*words, "--json").json
    assert {first["source_id"], second["source_id"]} == {"geocoder.json", "geocoder-2.json"}
    assert first["operation"]["path"] == "/geocode"
    assert "\x1b" not in cli("services", "-c", stocked.folder).out
    assert len(cli("services", "--groups", "--json", "-c", stocked.folder).json) == 6


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["--like", "missing.wsdl"], 1, "Check the path"),
        (["--like", "notes.txt"], 1, "describes no service"),
        (["--like", "notes.txt", "maps"], 2, "goes alone"),
        (["--export", "out.doc"], 2, ".jsonl"),
        (["maps", "--groups"], 2, "whole catalogue"),
        (["?!"], 2, "Say what"),
    ],
)
def test_wrong_use_is_explained(stocked, cli, tmp_path, words, status, message):
    (tmp_path / "notes.txt").write_text("Nothing to call.")
    assert message in cli("services", *words, "-c", stocked.folder, status=status).err


def test_without_a_model_matching_goes_by_spelling(tmp_path):
    with filled(tmp_path, model="none") as collection:
        services = collection.services
        assert sources(services("convert currency")) == ["money.json"]
        assert sources(services(inputs="zipCodes"))[0] == "zip.wsdl"
        assert services("volcano") == []
