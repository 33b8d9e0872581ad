from contextlib import suppress

import pytest

from truffler.reading.xml import parse_xml, text_of
from truffler.types.errors import UnreadableError


def test_entities_that_the_document_defines_are_expanded():
    root = parse_xml(b'\n<?xml version="1.0"?><!DOCTYPE a [<!ENTITY owl "urn:owl#">]><a b="&owl;c">&owl;</a>')
    assert (root.get("b"), root.text) == ("urn:owl#c", "urn:owl#")


@pytest.mark.parametrize("recover", [False, True])
def test_an_entity_bomb_is_refused(recover):
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    with pytest.raises(UnreadableError, match="too large"):
        parse_xml(f'<!DOCTYPE a [<!ENTITY e0 "ha">{entities}]><a>&e10;</a>'.encode(), recover=recover)


def test_nothing_is_fetched(serve, tmp_path):
    site, secret = serve({}), tmp_path / "secret"
    secret.write_text("hidden")
    body = f'<!DOCTYPE a SYSTEM "{site.url()}" [<!ENTITY s SYSTEM "{secret.as_uri()}">]><a>x&s;</a>'.encode()
    with suppress(UnreadableError):
        parse_xml(body)
    assert text_of(parse_xml(body, recover=True)) == "x"
    assert not site.log


def test_ill_formed_xml_is_refused_unless_recovery_is_asked_for():
    with pytest.raises(UnreadableError, match="damaged"):
        parse_xml(b"<a><b>one</a>")
    assert text_of(parse_xml(b"<a><b>one</a>", recover=True)) == "one"
