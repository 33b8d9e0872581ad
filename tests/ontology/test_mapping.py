import csv

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from truffler.ontology.mapping.matching import map_ontologies
from truffler.ontology.mapping.sssom import to_sssom
from truffler.ontology.merging import merge_ontologies
from truffler.ontology.outline import read_outline
from truffler.types.concept import Concept, Correspondence, Ontology, Property, Wording


def outline(text):
    return Ontology(read_outline(text))


def said(source, target, encoder):
    return {f"{m.source_label} {m.relation} {m.target_label}" for m in map_ontologies(source, target, encoder)}


OURS = outline("Vehicles\n Cars\n Bicycles\n Heavy goods vehicles\n Trams\nSea-going ships\nColours")
THEIRS = outline("Transport\n Vehicle\n  Automobile\n  Bike | bicycle\n  HGV\n Ship\nColor")


def test_names_match_by_number_synonym_initials_spelling_and_meaning(encoder):
    assert said(OURS, THEIRS, encoder) == {
        *("Vehicles = Vehicle", "Bicycles = Bike", "Heavy goods vehicles = HGV", "Colours = Color"),
        *("Cars = Automobile", "Trams < Vehicle", "Sea-going ships < Ship"),
    }


def test_the_other_way_round_narrower_becomes_broader(encoder):
    assert {"Vehicle > Trams", "Ship > Sea-going ships"} <= said(THEIRS, OURS, encoder)


def test_mapping_works_without_a_model():
    assert {"Vehicles = Vehicle", "Bicycles = Bike", "Heavy goods vehicles = HGV"} <= said(OURS, THEIRS, None)


def test_namesakes_are_told_apart_by_their_neighbours(encoder):
    planets, metals = "Planets\n Mercury\n Venus\n Mars\n", "Metals\n Mercury\n Zinc\n Copper\n"
    assert not said(outline(planets), outline(metals), encoder)
    [found] = map_ontologies(outline(planets + metals), outline("Elements\n Mercury\n Iron\n Tin"), encoder)[:1]
    assert found.source.endswith("metals/mercury")


def test_siblings_with_no_counterpart_are_not_paired(encoder):
    common = "Ribs\n First rib\n Second rib\nVitamins\n Vitamin C\n"
    found = said(outline(f"{common} Vitamin A"), outline(f"{common} Vitamin D"), encoder)
    assert {"Vitamin A < Vitamins", "Vitamins > Vitamin D"} <= found


def test_a_stated_match_holds_whatever_the_labels():
    ours = Ontology([Concept("a:1", (Wording("Hund"),), matches=("b:1",))])
    assert said(ours, Ontology([Concept("b:1", (Wording("Dog"),))]), None) == {"Hund = Dog"}


def library(prefix, *links):
    classes = [Concept(prefix + name, (Wording(name),)) for name in ("Person", "Book")]
    return Ontology(
        classes,
        [Property(prefix + n, (Wording(n),), (), "object", (prefix + a,), (prefix + b,)) for n, a, b in links],
    )


def test_properties_match_in_the_right_direction_and_merge(encoder):
    ours = library("a:", ("borrows", "Person", "Book"))
    theirs = library("b:", ("is borrowed by", "Book", "Person"), ("has borrowed", "Person", "Book"))
    found = map_ontologies(ours, theirs, encoder)
    assert [(m.source, m.target) for m in found if m.kind == "property"] == [("a:borrows", "b:has borrowed")]
    merged = merge_ontologies(ours, theirs, found)
    assert [(len(link.labels), link.domain) for link in merged.properties] == [(2, ("a:Person",)), (1, ("a:Book",))]


def test_sssom_expands_to_the_same_iris_and_directions(encoder):
    found = map_ontologies(OURS, THEIRS, encoder)
    found.append(
        Correspondence("http://a.org/x#1", "http://b.org/x#1", "=", 1, '=a\t"b', "c", "concept", found[0].reason)
    )
    lines = to_sssom(found).splitlines()
    prefixes = yaml.safe_load("\n".join(line[1:] for line in lines if line[0] == "#"))["curie_map"]
    rows = list(csv.DictReader((line for line in lines if line[0] != "#"), delimiter="\t"))
    for column, end in (("subject_id", "source"), ("object_id", "target")):
        curies = [row[column].split(":", 1) for row in rows]
        assert [prefixes[prefix] + rest for prefix, rest in curies] == [getattr(one, end) for one in found]
    assert next(row["predicate_id"] for row in rows if row["subject_label"] == "Trams") == "skos:broadMatch"
    assert rows[-1]["subject_label"] == "'=a\t\"b"


def test_merging_joins_equivalents_and_places_the_rest(encoder):
    merged = merge_ontologies(OURS, THEIRS, map_ontologies(OURS, THEIRS, encoder))
    [cars] = merged.find("Automobile")
    assert merged.path(cars.iri) == ("Transport", "Vehicles", "Cars")
    assert cars.matches == (THEIRS.find("Automobile")[0].iri,)
    assert merged.path(merged.find("Sea-going ships")[0].iri) == ("Transport", "Ship", "Sea-going ships")


def numbered(prefix, parents):
    return Ontology(
        Concept(f"{prefix}{n}", (Wording(f"{prefix}{n}"),), broader=tuple(f"{prefix}{p}" for p in above))
        for n, above in enumerate(parents)
    )


LINKS = st.lists(st.lists(st.integers(0, 5), max_size=2), min_size=6, max_size=6)


@given(LINKS, LINKS, st.permutations(range(6)), st.text("==<>", max_size=6))
def test_merging_keeps_every_label_and_the_first_hierarchy_and_makes_no_cycle(ours, theirs, order, relations):
    first, second = numbered("a", ours), numbered("b", theirs)
    found = [Correspondence(f"a{n}", f"b{order[n]}", how, 1, "", "", "concept", "") for n, how in enumerate(relations)]
    merged = merge_ontologies(first, second, found)
    assert {name for concept in merged for name in concept.names} == {c.label for c in [*first, *second]}
    assert not merged.cut
    assert all(set(concept.broader) <= set(merged[concept.iri].broader) for concept in first)


@pytest.mark.parametrize("label", ["?", "the", "鳥類", "1984"])
def test_labels_with_no_telling_word_still_match(label):
    ours, theirs = (Ontology([Concept(iri, (Wording(label),))]) for iri in "ab")
    assert said(ours, theirs, None) == {f"{label} = {label}"}
