import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from truffler.reading.documents.builder import bare_urls, one_line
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
    assert [found for found, _, _ in bare_urls(text)] == [address]


@given(st.text("ab1 .)#>-+=*_`[]()<&;!|~\\", min_size=1).map(one_line).filter(bool))
def test_escaped_text_renders_as_itself(line):
    tokens = MarkdownIt().enable("strikethrough").parse(escape(line))
    assert [token.type for token in tokens] == ["paragraph_open", "inline", "paragraph_close"]
    assert [(child.type, child.content) for child in tokens[1].children] == [("text", line)]


@pytest.mark.parametrize(
    ("stated", "title"),
    [
        ('"[Draft] Owls"', "[Draft] Owls"),
        ("[Draft] Owls [2]", "[Draft] Owls [2]"),
        ("'The owls'' year'", "The owls' year"),
        ('Owls: a "study"', 'Owls: a "study"'),
        (">-\n  Owls of\n  the world", "Owls of the world"),
        ("Owls of\n  the world", "Owls of the world"),
        ("\n  en: Owls\n  de: Eulen", "Text"),
    ],
)
def test_a_value_in_front_matter_is_read_whole(read, stated, title):
    reading = read(f"---\ntitle: {stated}\nauthor: Ann\n---\nText", name="a.md")
    assert (reading.title, reading.metadata) == (title, {"author": "Ann"})


@pytest.mark.parametrize(
    "tags", [' ["barn owl", "kea"]', " barn owl, kea", "\n- barn owl\n- kea", " [&a barn owl, *a, kea]"]
)
def test_a_list_in_front_matter_gives_its_items(read, tags):
    assert read(f"---\ntags:{tags}\n---\nText", name="a.md").metadata == {"keywords": ["barn owl", "kea"]}


def test_a_break_in_a_markdown_cell_keeps_words_apart(read):
    assert read("| kea<br>tui | H<sub>2</sub>O |\n|---|---|\n", name="a.md").text == "kea tui\tH₂O"


def test_paragraphs_and_breaks_among_the_words_of_xml_keep_them_apart(read):
    assert read("<sec>Birds<p>kea</p><p>tui<lb/>we<hi>ka</hi></p></sec>").text == "Birds kea tui weka"
