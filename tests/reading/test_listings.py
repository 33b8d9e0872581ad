import gzip

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from truffler.reading import listings, reader
from truffler.types.errors import UnreadableError
from truffler.types.reading import Link, Original, ReadOptions

URLS = ["https://a.test/1?x=1&copy=2", "https://a.test/2"]
FIRST, SECOND = URLS[0].replace("&", "&amp;"), URLS[1]
SITEMAP = f"<urlset><url><loc>{FIRST}</loc></url><url><loc>\n {SECOND}\n</loc></url></urlset>"
SITEMAPS = {
    "plain": SITEMAP,
    "wrong namespace": SITEMAP.replace("<urlset", '<?xml version="1.0"?><!-- <a> --><urlset xmlns="urn:other"'),
    "prefixed": SITEMAP.replace("</", "{").replace("<", "<s:").replace("{", "</s:"),
    "CDATA": "<urlset>" + "".join(f"<url><loc><![CDATA[{url}]]></loc></url>" for url in URLS),
    "bare ampersand": SITEMAP.replace("&amp;", "&"),
    "images": SITEMAP.replace("<url>", "<url><image:image><image:loc>https://a.test/i</image:loc></image:image>"),
    "unclosed entries": SITEMAP.replace("</url>", ""),
    "cut short": SITEMAP.replace("</urlset>", "<url><loc>https://a.test/hal"),
    "bad entry": SITEMAP.replace("<url>", "<url><loc>http://[x</loc></url><url>"),
    "warning first": f"<br /><b>Warning</b>: no cache<br />{SITEMAP}",
    "text": f"\ufeff{URLS[0]}\r\n\r\n{URLS[1]}\r\nend",
}


def read(body):
    return listings.read_listing(Original(body.encode() if isinstance(body, str) else body, "https://a.test/map"))


@pytest.mark.parametrize("packings", [0, 1, 2])
@pytest.mark.parametrize("name", SITEMAPS)
def test_a_sitemap_gives_its_addresses(name, packings):
    body = SITEMAPS[name].encode()
    for _ in range(packings):
        body = gzip.compress(body)
    reading = reader.read(Original(body, "https://a.test/map"), ReadOptions(), careful=False)
    assert (reading.type, reading.links) == ("sitemap", [Link(url) for url in URLS])


def test_a_sitemap_may_be_utf16():
    assert len(read(SITEMAP.encode("utf-16")).links) == 2


def test_an_index_lists_sitemaps_even_without_loc():
    reading = read(f"<sitemapindex><sitemap><loc>{FIRST}</loc></sitemap><sitemap>{SECOND}</sitemap></sitemapindex>")
    assert reading.links == [Link(url, kind="sitemap") for url in URLS]


@pytest.mark.parametrize(
    "feed",
    [
        """<rss><channel><title>News</title><link>/</link><item><title>Owls &amp; kites</title><link>/owls</link>
        <description>&lt;p&gt;They&amp;nbsp;hunt.</description></item></channel></rss>""",
        """<rss><channel><title>News</title><item><title>Owls & kites</title><guid>https://a.test/owls</guid>
        <description><![CDATA[<b>They</b> hunt.]]></description></item>""",
        """<feed xml:base="/owls"><title>News</title><entry><source><title>Other</title><link href="/other"/></source>
        <link rel="edit" href="/edit"/><link href="#x"/><title>Owls &amp; kites</title>
        <content type="xhtml"><div><p>They</p><p>hunt.</p></div></content></entry></feed>""",
        """<rdf:RDF><channel><title>News</title></channel><item rdf:about="x"><title>Owls &amp; kites</title>
        <link>https://a.test/owls</link><dc:description>They hunt.</dc:description></item></rdf:RDF>""",
    ],
    ids=["rss", "guid", "atom", "rdf"],
)
def test_a_feed_gives_titles_and_summaries(feed):
    reading = read(feed)
    assert (reading.type, reading.title) == ("feed", "News")
    assert reading.links == [Link("https://a.test/owls", "Owls & kites", "They hunt.")]


@pytest.mark.parametrize(
    "body",
    [
        "",
        f"<!doctype html><html>{SITEMAP}",
        f"A sitemap looks like this: {SITEMAP}",
        "<rdf:RDF><owl:Class/></rdf:RDF>",
        "https://a.test/\nNotes on owls\nand on kites",
        b"\x1f\x8bbroken",
        gzip.compress(b"words", mtime=0),
    ],
)
def test_other_content_is_no_listing(body):
    assert read(body) is None


def test_a_table_whose_rows_start_with_addresses_is_no_listing():
    assert listings.read_listing(Original(b"https://a.test/1,Owls\nhttps://a.test/2,Kites", name="a.CSV")) is None


def test_entities_are_neither_expanded_nor_fetched(tmp_path):
    (secret := tmp_path / "secret").write_text("hidden")
    feed = f"""<!DOCTYPE rss [<!ENTITY a "laugh"><!ENTITY b SYSTEM "{secret.as_uri()}">]>
        <rss><item><title>&a;&b;</title><link>/1</link></item></rss>"""
    assert read(feed).links[0].anchor == "&a;&b;"


def test_a_listing_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(listings, "MAX_BYTES", 50_000)
    with pytest.raises(UnreadableError, match="too large"):
        read(b"<urlset>" + b" " * 60_000)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.integers(len("<urlset>"), len(SITEMAP)))
def test_a_sitemap_cut_anywhere_gives_only_whole_addresses(length):
    found = [link.url for link in read(SITEMAP[:length]).links]
    assert found == URLS[: len(found)]
