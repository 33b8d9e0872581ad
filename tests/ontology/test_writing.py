from dataclasses import replace

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from truffler.ontology.loading import default_ontology, load_ontology
from truffler.ontology.names import tidy
from truffler.ontology.outline import read_outline
from truffler.ontology.writing import serialise
from truffler.types.concept import Concept, Ontology, Property, Wording

AWKWARD = 'He said """hi""" \\ <b>&amp; ]]>'
CONCEPTS = [
    Concept("urn:x:a", (Wording("A", "en"), Wording("Ä", "de"), Wording("eh", "en", "hidden")), matches=("urn:y:a",)),
    Concept("urn:x:b", (Wording("B"), Wording(AWKWARD, "", "alternative")), (Wording(AWKWARD, "en"),)),
    Concept("urn:x:c", (Wording("C"),), broader=("urn:x:a", "urn:x:b"), related=("urn:x:d",)),
    Concept("urn:x:d", (Wording("D"),)),
]


def read_back(tmp_path, ontology, name, format=None):
    (tmp_path / name).write_text(serialise(ontology, format, name), encoding="utf-8")
    return load_ontology(tmp_path / name)


@pytest.mark.parametrize("format", ["skos", "owl"])
@pytest.mark.parametrize("name", ["o.ttl", "o.rdf", "o.jsonld", "o.nt"])
def test_what_is_written_reads_back_the_same(tmp_path, format, name):
    ontology = Ontology(CONCEPTS, name="Letters")
    again = read_back(tmp_path, ontology, name, format)
    assert (again.name, list(again)) == ("Letters", list(ontology))


def test_an_ontology_with_properties_is_written_as_owl(tmp_path):
    link = Property("urn:x:p", (Wording("p"),), (), "object", ("urn:x:a", "urn:x:b"), ("urn:x:c",))
    assert read_back(tmp_path, Ontology(CONCEPTS, [link]), "o.ttl").properties == (link,)


def test_the_default_ontology_survives_as_an_outline(tmp_path):
    def plain(ontology):
        return {c.iri: (c.names, c.definition, replace(c, labels=(), definitions=())) for c in ontology}

    assert plain(read_back(tmp_path, default_ontology(), "o.txt")) == plain(default_ontology())


PIECES = [*"\\|=>;:*-—#/.,)\"' a1Aé├•🐦", "see also", "BT ", " > ", " -- "]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=8).map(lambda pieces: tidy("".join(pieces) + "x"))


@given(TEXTS, TEXTS, TEXTS)
@example("🐦 Birds", "🦉 Owls", "🌙 at night")
def test_any_text_stays_text_in_an_outline(top, label, definition):
    child = Concept("b", (Wording(label), Wording(f"{top}y", "", "alternative")), (Wording(definition),), ("a",))
    _, again = read_outline(serialise(Ontology([Concept("a", (Wording(top),)), child]), "outline"))
    assert (again.names, again.definition) == (child.names, definition)
