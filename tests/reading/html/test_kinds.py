import pytest

from tests.crawling import prose
from truffler.reading.html import read_html
from truffler.types.reading import Original, ReadOptions

WORDPRESS = '<link rel="https://api.w.org/" href="/wp-json/">'
ARTICLE = '<meta property="og:type" content="article">'
CONTENTS = "<ul>" + "".join(f'<li><a href="/s{n}">Abschnitt Nummer {n}</a>' for n in range(8)) + "</ul>"
TEXT = f"<p>{prose('own')}</p>"


def kind_of(body, attributes="", head="", url="http://site.test/page"):
    source = f"<html><head><title>Eulen</title>{head}</head><body {attributes}><main><h1>Eulen</h1>{body}</main>"
    return read_html(Original(source.encode(), url), ReadOptions(), careful=False).kind


def series(template, count=4, words=25):
    return "".join(template.format(n=n, text=prose(n, words)) for n in range(count))


@pytest.mark.parametrize(
    ("attributes", "head", "kind"),
    [
        ('class="mediawiki ns-1 ns-talk action-view"', "", "talk"),
        ('class="mediawiki ns-14 ns-subject action-view"', "", "listing"),
        ('class="mediawiki ns-10 ns-subject action-view"', "", "machinery"),
        ('class="mediawiki ns-0 ns-subject action-history"', "", "machinery"),
        ('class="mediawiki ns-102 ns-subject action-view"', "", "content"),
        ('class="archive tag tag-eule"', WORDPRESS, "listing"),
        ('class="attachment single"', WORDPRESS, "machinery"),
        ('class="blog single single-rezept"', WORDPRESS, "content"),
        ('class="blog"', "", "content"),
        ('id="phpbb" class="section-viewforum"', "", "listing"),
        ('id="phpbb" class="section-memberlist"', "", "machinery"),
    ],
)
def test_site_software_says_what_a_page_is(attributes, head, kind):
    assert kind_of(TEXT, attributes, head) == kind


LISTINGS = {
    "table of contents": CONTENTS,
    "excerpts": series('<div class="card"><h2><a href="/p{n}">Beitrag {n}</a></h2><p>{text}</p></div>'),
    "excerpts without boxes": series('<h2><a href="/p{n}">Beitrag {n}</a></h2><p>{text}</p>'),
    "excerpts under a blurb": f"<p>{prose('b', 15)}</p>" + series('<li><h3><a href="/p{n}">B {n}</a></h3>{text}', 8),
    "whole posts": series('<div><h2><a href="/p{n}">Beitrag {n}</a></h2><p>{text}</p></div>', words=200),
    "one post": series('<article><h2><a href="/p{n}">Beitrag {n}</a></h2><p>{text}</p></article>', 1, 200),
}
CONTENT = {
    "chapter": "<p>Dieses Kapitel beschreibt, wie Eulen jagen, und wo sie ihre Nester bauen.</p>" + CONTENTS,
    "Chinese chapter": "<p>本章介绍猫头鹰如何在夜间捕食以及它们在哪里筑巢。</p>" + CONTENTS,
    "thread by profiles": series('<article><h4><a href="/members/{n}">Leser {n}</a></h4><p>{text}</p></article>', 6),
    "thread by permalinks": series('<div><h3><a href="/t?p={n}#p{n}">Re: Eulen</a></h3><p>{text}</p></div>', 6),
    "round-up": series('<div><h2><a href="http://shop{n}.test/">Glas {n}</a></h2><p>{text}</p></div>', words=150),
    "post that links to itself": f'<article><h2><a href="/page/index.html">Eulen</a></h2>{TEXT}</article>',
    "post above teasers": TEXT + LISTINGS["excerpts"],
    "few words": "<p>Bald mehr.</p>",
}


@pytest.mark.parametrize("name", LISTINGS)
def test_a_page_of_entries_for_others_is_a_listing(name):
    assert kind_of(LISTINGS[name]) == "listing"


@pytest.mark.parametrize("name", CONTENT)
def test_a_page_with_text_of_its_own_is_content(name):
    assert kind_of(CONTENT[name]) == "content"


def test_what_a_page_claims_to_be_decides_a_doubtful_case():
    collection = '<script type="application/ld+json">{"@type": "CollectionPage"}</script>'
    assert kind_of(CONTENT["chapter"], head=collection) == "listing"
    assert kind_of(TEXT + TEXT + CONTENTS, head=collection) == "content"
    assert kind_of(CONTENTS, head=ARTICLE) == "content"


@pytest.mark.parametrize(
    ("path", "kind"),
    [
        ("/w/index.php?title=Eule&action=history", "machinery"),
        ("/w/index.php?title=Eulen&redirect=no", "machinery"),
        ("/doku.php?id=eule&do=revisions", "machinery"),
        ("/eule/?replytocom=7", "machinery"),
        ("/index.php?action=history", "content"),
        ("/commit/to/owls?id=7", "content"),
    ],
)
def test_the_address_may_show_machinery(path, kind):
    assert kind_of(TEXT, url=f"http://site.test{path}") == kind


def test_a_local_file_is_content():
    assert kind_of(CONTENTS, url="") == "content"
