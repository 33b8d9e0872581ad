import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rdflib import Graph
from xlsxwriter import Workbook

from truffler.ontology import loading
from truffler.ontology.loading import load_ontology
from truffler.ontology.tree import branches
from truffler.types.concept import Concept, Ontology, Wording
from truffler.types.errors import TrufflerError

PREFIXES = """
@prefix : <http://example.org/> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
"""
SKOS = """
:animals a skos:Concept ; skos:prefLabel "Animals"@en, "Tiere"@de ; skos:narrower :fish .
:birds a skos:Concept ; skos:prefLabel "Birds"@en, "Vögel"@de ; skos:altLabel "Aves" ; skos:broader :animals ;
    skos:definition "Have feathers."@en, "Haben Federn."@de ; skos:related :fish .
:fish skos:prefLabel "Fish" .
"""
OUTLINE = "Animals\n  Birds\n    Owls\n  Café fish\nPlants\n"
TREE = ["Animals", "Animals/Birds", "Animals/Birds/Owls", "Animals/Café fish", "Plants"]


@pytest.fixture
def load(tmp_path):
    def run(content, **options):
        path = tmp_path / "vocabulary.dat"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_ontology(path, **options)

    return run


def paths(ontology):
    return sorted("/".join(ontology.path(concept.iri)) for concept in ontology)


@pytest.mark.parametrize("syntax", ["turtle", "nt", "xml", "pretty-xml", "json-ld"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_skos_is_the_same_in_every_syntax_and_encoding(load, syntax, encoding):
    ontology = load(Graph().parse(data=PREFIXES + SKOS).serialize(format=syntax).encode(encoding))
    assert paths(ontology) == ["Animals", "Animals/Birds", "Animals/Fish"]
    birds = ontology["http://example.org/birds"]
    assert (birds.names, birds.synonyms, birds.definition) == (("Birds", "Vögel", "Aves"), ("Aves",), "Have feathers.")
    assert ontology["http://example.org/fish"].related == (birds.iri,)


def test_the_labels_shown_are_in_the_language_asked_for(load):
    ontology = load(gzip.compress((PREFIXES + SKOS).encode()), language="de")
    assert paths(ontology) == ["Tiere", "Tiere/Fish", "Tiere/Vögel"]
    assert ontology.find("birds")[0].definition == "Haben Federn."


def test_skos_xl_labels_are_read(load):
    turtle = ':a a skos:Concept ; xl:prefLabel :l ; xl:altLabel [ xl:literalForm "Maize" ] . :l xl:literalForm "Corn" .'
    assert [concept.names for concept in load(PREFIXES + turtle)] == [("Corn", "Maize")]


def test_owl_gives_classes_and_properties_and_leaves_out_the_rest(load):
    ontology = load(
        PREFIXES
        + """
        :Boat a owl:Class ; rdfs:subClassOf owl:Thing . :Mast a rdfs:Class . :Old a owl:Class ; owl:deprecated true .
        :SailingBoat a owl:Class ; owl:equivalentClass [ owl:intersectionOf (
            :Boat [ a owl:Restriction ; owl:onProperty :hasMast ; owl:someValuesFrom :Mast ] ) ] .
        :hasMast a owl:ObjectProperty ; rdfs:domain [ owl:unionOf (:Boat :SailingBoat) ] ; rdfs:range :Mast .
        :myBoat a :Boat ; rdfs:label "Mine" .
        """
    )
    assert paths(ontology) == ["Boat", "Boat/Sailing boat", "Mast"]
    assert ontology.find("mast")[0].related == ("http://example.org/SailingBoat",)
    assert [(link.label, link.kind, len(link.domain)) for link in ontology.properties] == [("has mast", "object", 2)]


def test_obo_gives_terms_with_their_owl_iris(load):
    ontology = load(
        "format-version: 1.2\r\n\r\n[Term]\r\nid: X:1\r\nname: organ\r\n\r\n[Term]\r\nid: X:2\r\nname: heart ! note\r\n"
        'def: "A \\"pump\\"." [ref]\r\nsynonym: "cor" EXACT []\r\nsynonym: "viscus" BROAD []\r\n'
        'is_a: X:1 {source="a"} ! organ\r\n\r\n[Term]\r\nid: X:3\r\nname: gone\r\nis_obsolete: true\r\n\r\n'
        "[Term]\r\nid: X:4\r\nname: valve\r\nrelationship: part_of X:2\r\n\r\n[Typedef]\r\nid: part_of\r\n"
    )
    assert paths(ontology) == ["organ", "organ/heart", "valve"]
    heart = ontology["http://purl.obolibrary.org/obo/X_2"]
    assert (heart.synonyms, heart.definition, len(heart.related)) == (("cor",), 'A "pump".', 1)


@pytest.mark.parametrize(
    "content",
    [
        OUTLINE.replace("  ", "\t").replace("\n", "\r\n\r\n").encode("cp1252"),
        OUTLINE.replace("  ", "\u00a0 ").replace("\n", " \r").encode("utf-16"),
        "- Animals\n   * Birds\n     + Owls\n   * Café fish\n- Plants",
        "# Animals\n## Birds\n- Owls\n## Café fish\n# Plants",
        "1. Animals\n1.1 Birds\n1.1.1 Owls\n1.2 Café fish\n2. Plants",
        "Animals:\n- Birds\n-- Owls\n- Café fish\nPlants:",
        "Animals > Birds > Owls\nanimals > Café fish\nPlants",
        "\x1b[34mAnimals\x1b[0m\n├── Birds\n│   └── Owls\n└── Café fish\nPlants",
        'Animals;;\n;"Birds";\n;;Owls\n;Café fish;\n;;\nPlants;;',
        "Animals,,\nAnimals,Birds,\nAnimals,Birds,Owls\nAnimals,Café fish,\nPlants,,",
        "Animals\tBirds\tOwls\n\tCafé fish\t\nPlants\t\t",
        "// mine\n    Animals\n      Birds\n        Owls\n      Cafe\u0301 fish\n    Plants",
    ],
)
def test_an_outline_is_the_same_however_it_is_typed(load, content):
    assert paths(load(content)) == TREE


def test_an_outline_gives_synonyms_definitions_and_further_links(load, caplog):
    ontology = load(
        "Biology\n  Biochemistry | biological chemistry -- cells' reactions; enzymes\n    also under: Chemistry\n"
        "    UF physiological chemistry\nChemistry\n  see also: Physics; Alchemy\nPhysics\n  E. coli\n  3.5 inch disks"
    )
    [found] = ontology.find("Physiological  Chemistry")
    assert found.synonyms == ("biological chemistry", "physiological chemistry")
    assert found.definition == "cells' reactions; enzymes"
    assert [ontology[iri].label for iri in found.broader] == ["Biology", "Chemistry"]
    assert [ontology[iri].label for iri in ontology.find("Physics")[0].related] == ["Chemistry"]
    assert ontology.find("E. coli")
    assert ontology.find("3.5 inch disks")
    assert '"Alchemy", which is not in the outline' in caplog.text


def test_one_label_in_two_places_is_two_concepts(load):
    assert len(load("Sport\n  Cricket\nInsects\n  Cricket").find("cricket")) == 2


def test_a_cycle_is_cut_where_it_points_back_up(load, caplog):
    ontology = load(PREFIXES + ":A skos:broader :Top, :C . :B skos:broader :A . :C skos:broader :B, :C .")
    assert paths(ontology) == ["Top", "Top/A", "Top/A/B", "Top/A/B/C"]
    assert '"A" is no longer under "C"' in caplog.text


@given(st.lists(st.lists(st.integers(0, 9), max_size=3), min_size=1, max_size=9))
def test_any_links_give_a_tree_that_reaches_every_concept(parents):
    ontology = Ontology(Concept(str(n), (Wording("x"),), broader=tuple(map(str, up))) for n, up in enumerate(parents))
    assert {branch.concept for branch in branches(ontology, {})} == {str(n) for n in range(len(parents))}
    assert all(ontology.depth(up) < ontology.depth(concept.iri) for concept in ontology for up in concept.broader)


def test_nothing_is_fetched(load, serve, caplog):
    site = serve({})
    url = site.url("/context")
    node = {"id": "http://example.org/a", "type": "Concept", "prefLabel": {"en": "Owls"}}
    scoped = {"x": {"@id": "http://example.org/x", "@context": url}}
    for context in (url, [[url]], {"@import": url}, [scoped, {"@context": url}, url]):
        assert paths(load(json.dumps({"@context": context, "@graph": [node | {"x": {"@context": url}}]}))) == ["Owls"]
    assert paths(load(f"{PREFIXES} :o owl:imports <{url}> . :Owls a owl:Class .")) == ["Owls"]
    assert "Imports are not followed" in caplog.text
    with pytest.raises(TrufflerError):
        load(rdf_xml(f'<!ENTITY e SYSTEM "{url}">'))
    assert not site.log


def rdf_xml(entities):
    return (
        f'<!DOCTYPE r [{entities}]><r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" '
        'xmlns:s="http://www.w3.org/2004/02/skos/core#"><s:Concept r:about="urn:a"><s:prefLabel>&e;</s:prefLabel>'
        "</s:Concept></r:RDF>"
    )


def test_entities_are_expanded_within_bounds(load):
    assert paths(load(rdf_xml('<!ENTITY e "Owls">'))) == ["Owls"]
    growing = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    with pytest.raises(TrufflerError, match="past the limit"):
        load(rdf_xml(f'<!ENTITY e0 "ha">{growing}<!ENTITY e "&e9;">'))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "holds no concepts"),
        (PREFIXES + ":a a skos:Concept \n:b a skos:Concept .", "Turtle has a mistake at line"),
        (':a a skos:Concept ;\n  skos:prefLabel "A" .', "Turtle has a mistake"),
        ('{"@graph": [', "JSON-LD has a mistake"),
        ("<!DOCTYPE html><html><p>Not found<br></html>", "web page"),
        ('<Ontology xmlns="http://www.w3.org/2002/07/owl#"/>', "OWL/XML"),
        ("Prefix(:=<urn:a>)\nOntology(<urn:a>)", "functional"),
        (b"%PDF-1.4", "not plain text"),
        (b"\x1f\x8b\x08 broken", "compression"),
        ("A long paragraph. " * 30, "line 1 is too long"),
        ("".join(f"{' ' * n}x\n" for n in range(5000)), "levels deep"),
    ],
    ids=range(11),
)
def test_a_bad_file_gets_one_line_with_its_cause(load, content, cause):
    with pytest.raises(TrufflerError, match=cause) as raised:
        load(content)
    assert "\n" not in str(raised.value)


def test_a_file_that_unpacks_past_the_limit_is_refused(load, monkeypatch):
    monkeypatch.setattr(loading, "MAX_BYTES", 1000)
    with pytest.raises(TrufflerError, match="holds more than"):
        load(gzip.compress(b"Owls\n" * 1000))


def test_every_default_concept_is_defined_and_every_reference_holds(caplog):
    ontology = loading.default_ontology.__wrapped__()
    assert 200 < len(ontology) < 500
    assert all(concept.definition for concept in ontology)
    assert not ontology.cut
    assert not caplog.text


@pytest.mark.parametrize(
    "table", ["Title,Author\nPoems,Keats\nPoems,Shelley", "Books\nid;text\n1;a", "Species\tCount\nKea\t3\nTui\t12"]
)
def test_a_table_of_records_is_no_outline(tmp_path, table):
    (tmp_path / "table.csv").write_text(table)
    with pytest.raises(TrufflerError, match=r"table of records.*truffler add"):
        load_ontology(tmp_path / "table.csv")


def test_subdivided_headings_are_narrower_concepts(tmp_path):
    (tmp_path / "headings.txt").write_text("England -- History -- 1066\nEngland -- Maps\nWales -- A country")
    ontology = load_ontology(tmp_path / "headings.txt")
    paths = [" > ".join(ontology.path(concept.iri)) for concept in ontology]
    assert paths == ["England", "England > History", "England > History > 1066", "England > Maps", "Wales"]


LEVELS = [["Animals", "Birds", "Owls"], ["Animals", "Café fish", ""], ["Plants", "", ""]]
HEADED = [["Level 1", "Level 2", "Level 3"], *LEVELS]


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(map(",".join, HEADED)),
        "Our subjects\nExported: today\n\n" + "\n".join(map("; ".join, HEADED)),
        "sep=,\n" + "\n".join(",".join(["checked", *row[::-1]]) for row in HEADED),
        f"```text\n{OUTLINE}```\n",
    ],
)
def test_headers_titles_and_fences_are_no_concepts(tmp_path, text):
    (tmp_path / "outline").write_text(text, encoding="utf-8")
    assert paths(load_ontology(tmp_path / "outline")) == TREE


@pytest.mark.parametrize("rows", [LEVELS, HEADED])
def test_an_outline_in_a_workbook(tmp_path, rows):
    with Workbook(tmp_path / "outline.xlsx") as book:
        book.add_worksheet().write(0, 0, "Notes")
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    assert paths(load_ontology(tmp_path / "outline.xlsx")) == TREE


@pytest.mark.parametrize("text", ["term,broader\nOwls,Birds\n", '// Ours\n{\n "@graph": []\n}'])
def test_what_would_be_misread_as_an_outline_is_refused(tmp_path, text):
    (tmp_path / "outline").write_text(text)
    with pytest.raises(TrufflerError, match=r"for each level|JSON"):
        load_ontology(tmp_path / "outline")
