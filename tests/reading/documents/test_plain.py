import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from truffler.reading.documents.draft import bare_addresses, one_line
from truffler.reading.escaping import escape


def test_markdown_gives_plain_text_and_its_front_matter(read):
    source = (
        "---\ntitle: Rails\nauthor: Zoë\nrange: south\n---\n# Weka\n\nA **bold**\n[bird](/b).\n\n```\nx  = 1\n```\n"
    )
    reading = read(source, url="https://example.org/a.md", content_type="text/plain")
    assert (reading.type, reading.title, reading.text) == ("markdown", "Rails", "Weka\nA bold bird.\nx  = 1")
    assert reading.metadata == {"author": "Zoë", "pairs": [["range", "south"]]}
    assert reading.links[0][:2] == ("https://example.org/b", "bird")


def test_csv_is_a_table(read):
    assert read('bird;weight\n"weka; buff";1,5\n', name="a.CSV").text == "bird\tweight\nweka; buff\t1,5"


def test_xml_keeps_sentences_whole_and_fields_apart(read):
    reading = read("<book><title>Rails</title><year>2020</year><p>A <b>bo</b>ld bird</p></book>")
    assert (reading.type, reading.title, reading.text) == ("xml", "Rails", "Rails\n2020\nA bold bird")


def test_escaped_letters_in_json_can_be_searched_for(read):
    assert "kākā" in read(r'{"bird": "k\u0101k\u0101 \ud800"}', name="a.json").text


@pytest.mark.parametrize(
    ("text", "address"),
    [
        ("see https://a.org/wiki/Crane_(bird).", "https://a.org/wiki/Crane_(bird)"),
        ("(at https://a.org/x?y=1), too", "https://a.org/x?y=1"),
        ("<https://a.org/x>", "https://a.org/x"),
        ("www.a.org!", "http://www.a.org"),
    ],
)
def test_an_address_is_told_from_the_punctuation_around_it(text, address):
    assert [found for found, _, _ in bare_addresses(text)] == [address]


@given(st.text("ab1 .)#>-+=*_`[]()<&;!|~\\", min_size=1).map(one_line).filter(bool))
def test_escaped_text_renders_as_itself(line):
    tokens = MarkdownIt().enable("strikethrough").parse(escape(line))
    assert [token.type for token in tokens] == ["paragraph_open", "inline", "paragraph_close"]
    assert [(child.type, child.content) for child in tokens[1].children] == [("text", line)]
