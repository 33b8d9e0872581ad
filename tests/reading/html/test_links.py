import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.reading.html.pages import PARAGRAPHS, read
from truffler.reading.html.links import LinkResolver
from truffler.web.urls import resolve


def urls(page, **options):
    return [link.url for link in read(page, **options).links]


def test_links_resolve_against_the_first_base_element():
    assert urls('<base href="/docs/"><base href="/no/"><a href="x.pdf">x</a>') == ["https://example.org/docs/x.pdf"]


def test_links_resolve_against_the_address_with_its_trailing_slash():
    assert urls('<a href="barn">x</a>', url="http://a.test/wiki/owls/") == ["http://a.test/wiki/owls/barn"]


@pytest.mark.parametrize("bad", ["http://[oops/", "javascript:go()", "mailto:a@b.test", "#top", "", "http://a:b/"])
def test_a_bad_link_does_not_hurt_the_rest(bad):
    page = f'<a href="/1">1</a><a href="{bad}">2</a><a href>3</a><a href="/Rates.svc?wsdl">4</a>'
    assert urls(page) == ["https://example.org/1", "https://example.org/Rates.svc?wsdl"]


def test_a_local_file_keeps_its_absolute_links():
    assert urls('<a href="x">1</a><a href="http://a.test/">2</a>', url="") == ["http://a.test/"]


def test_nofollow_holds_unless_another_link_vouches_for_the_address():
    page = '<a href=/1 rel="external NoFollow noopener">1</a><a href=/2 rel=nofollow>two</a><a href=/2>2</a>'
    assert [link.nofollow for link in read(page).links] == [True, False]


def test_an_address_keeps_its_most_telling_anchor_and_its_first_place():
    page = f"""<nav><a href=/owl>All about the owls of the world</a><a href=/home>Home</a></nav><main>{PARAGRAPHS}
        <a href=/owl><img src=o.png></a> <a href=/owl#x>A long name of one part</a> <a href=/owl>Barn owl</a></main>"""
    assert [(link.anchor, link.in_main) for link in read(page).links] == [("Barn owl", True), ("Home", False)]


def test_a_link_without_text_takes_a_label():
    page = '<a href=/1><img alt="Owl"></a><a href=/2 title="Kite"></a><map><area href=/3 alt="Wren"></map>'
    assert [link.anchor for link in read(page).links] == ["Owl", "Kite", "Wren"]


def test_context_is_ten_words_on_either_side():
    words = [f"w{n}" for n in range(40)]
    (link,) = read(f"<p>{' '.join(words[:20])} <a href=/x>owl</a> {' '.join(words[20:])}").links
    assert link.context.split() == words[10:30]


@pytest.mark.parametrize(
    "page",
    ["<embed src=/r.pdf>", "<object data=/r.pdf></object>", "<iframe src=/r.pdf>", "<frameset><frame src=/r.pdf>"],
)
def test_an_embedded_file_is_a_link(page):
    assert [(link.url, link.kind) for link in read(page).links] == [("https://example.org/r.pdf", "embed")]


def test_feeds_and_a_record_s_full_text_are_links():
    page = """<link rel=alternate type=application/atom+xml href=/feed><link rel=stylesheet href=/s.css>
        <meta name=citation_pdf_url content=/paper.pdf><a href=/feed>Feed</a>"""
    assert [(link.url[19:], link.kind) for link in read(page).links] == [("/feed", "feed"), ("/paper.pdf", "page")]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.text("ab./?:\\ %\t@", min_size=1, max_size=8).filter(str.strip),
    st.sampled_from(["http://a.test/", "http://a.test/b/c?d=e/f", "https://a.test/b/", "http://a.test", ""]),
)
def test_sharing_addresses_within_a_folder_changes_none(address, base):
    assert LinkResolver(base)[address] == resolve(address, base)


def test_any_path_resolves_as_the_url_parser_has_it():
    rng = random.Random(0)
    parts = ["../", "./", "/", "/", "a", "b.html", ".", "..", "-", "_", "%2e", "é", "?", ":", "\\", "@"]
    bases = ["https://example.org", "http://me@example.org/a/b/c.html?d/e", "https://example.org/a//b/", ""]
    for base in bases:
        resolver = LinkResolver(base)
        for _ in range(2000):
            href = "".join(rng.choices(parts, k=rng.randint(1, 5)))
            assert resolver[href] == resolve(href, base), (href, base)
