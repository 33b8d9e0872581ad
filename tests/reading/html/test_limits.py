import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from tests.reading.html.pages import read
from truffler.reading.html import limits
from truffler.types.errors import UnreadableError


@pytest.mark.parametrize(
    "opening", ["<div>", "<ul><li>", "<table><td>", "<span></x>", "<span><div></span>", "<blockquote>", "<dl><dd>"]
)
def test_deep_nesting_is_flattened_and_its_text_and_links_kept(opening):
    page = f"<p>Top</p>{opening * 21_000}<a href=/x>Bottom</a>"
    node, depth = LexborHTMLParser(limits.limit_markup(page)).css_first("a"), 0
    while node := node.parent:
        depth += 1
    assert depth < 4 * limits.MAX_DEPTH + 10
    reading = read(page)
    assert (reading.text, len(reading.links)) == ("Top\nBottom", 1)


def test_unclosed_formatting_is_not_multiplied():
    page = "".join(f"<p><b id={n}>x</p>" for n in range(2000))
    assert len(LexborHTMLParser(limits.limit_markup(page)).tags("b")) <= 2000 * limits.MAX_OPEN_FORMATTING


def test_attributes_past_the_limit_are_dropped():
    page = f"<a href=/x {' '.join(f'a{n}=1' for n in range(20_000))}>x</a>"
    assert len(LexborHTMLParser(limits.limit_markup(page)).css_first("a").attributes) == limits.MAX_ATTRIBUTES


def test_a_long_ordinary_page_is_left_as_it_is():
    page = '<div><p><b>a</b><svg><path d="M0"/></svg><ul><li><span>b</ul></div><script>"<div>"</script>' * 3000
    assert limits.limit_markup(page) == page


def test_links_past_the_limit_are_dropped(monkeypatch):
    monkeypatch.setattr("truffler.reading.html.links.MAX_LINKS", 5)
    assert len(read("".join(f"<a href=/{n}>x</a>" for n in range(9))).links) == 5


@pytest.mark.parametrize(("unit", "limit"), [(b"x", limits.MAX_BYTES), (b"<p>", limits.MAX_TAGS)])
def test_a_page_past_a_limit_is_refused(unit, limit):
    with pytest.raises(UnreadableError, match="too large"):
        read(unit * (limit + 1))


TAGS = "a b code div h1 li main math nav ol p pre span svg table td th tr dt dd frameset object blockquote br sup sub"
PARTS = [
    *(f"<{tag}>" for tag in TAGS.split()),
    *(f"</{tag}>" for tag in TAGS.split()),
    *["<a href=/x>", "<a href=#x>¶", "<span hidden>", "<div class>", "<td colspan=0>", "<!--", "<", "word", " ", "\0"],
    *["<a href=#n>[1]</a>", "<p id=n>", "<td rowspan=2>", "<mfrac>", "<span class=ln>", "<template shadowrootmode>"],
]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(
    st.lists(st.sampled_from(PARTS), max_size=30).map("".join),
    st.sampled_from([{}, {}, {"select": "b, td, a, br"}, {"between": ("<p>", "word")}, {"drop": "b, td"}]),
)
def test_any_tag_soup_reads_alike_in_both_passes(page, options):
    fast, careful = read(page, careful=False, **options), read(page, **options)
    assert (fast.text, fast.links) == (careful.text, careful.links)
    assert json.loads(json.dumps(careful.metadata)) == careful.metadata
