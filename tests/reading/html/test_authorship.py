import json

import pytest

from tests.reading.html.pages import PARAGRAPHS, read

OWN = '<time class=published datetime="2024-04-06">Saturday</time> <a rel=author href=/ash>A. Ash</a>'
OTHER = '<time class=published datetime="2019-02-11">Monday</time> <a rel=author href=/elm>E. Elm</a>'
MICRODATA = '<meta itemprop=datePublished content="2019-02-11"><meta itemprop=author content="E. Elm">'
OTHERS = [
    f"<aside>{OTHER}</aside>",
    f"<article><h2><a href=/voles>Voles</a></h2>{OTHER}</article>",
    f"<ul class=related-posts><li>{OTHER}</ul>",
    f"<div id=comments>{OTHER}</div>",
    f'<div itemscope itemtype="https://schema.org/NewsArticle">{MICRODATA}</div>',
]


def found(page):
    metadata = read(f"<title>Owls</title>{page}", url="https://example.org/owls").metadata
    return metadata.get("author"), metadata.get("date")


def json_ld(*things):
    return f'<script type="application/ld+json">{json.dumps(things)}</script>'


def meta(**values):
    return "".join(f'<meta name="{name.replace("__", ".")}" content="{value}">' for name, value in values.items())


@pytest.mark.parametrize("other", OTHERS)
@pytest.mark.parametrize(("byline", "expected"), [("", (None, None)), (OWN, ("A. Ash", "2024-04-06"))])
def test_other_works_on_the_page_lend_it_nothing(other, byline, expected):
    assert (
        found(f"<div class=has-sidebar><article><h1>Owls</h1>{byline}{PARAGRAPHS}</article>{other}</div>") == expected
    )


def test_a_work_in_json_ld_that_stands_at_another_address_is_not_this_one():
    teaser = {"@type": "Article", "url": "/voles", "headline": "Voles", "author": "E. Elm", "datePublished": "2019"}
    own = {"@type": "Article", "url": "/owls/", "headline": "Night birds", "author": "A. Ash", "datePublished": "2024"}
    assert found(json_ld(teaser)) == (None, None)
    assert found(json_ld(teaser, own)) == ("A. Ash", "2024")


@pytest.mark.parametrize(
    ("page", "date"),
    [
        (meta(citation_online_date="2021/06/01"), None),
        (meta(citation_online_date="2021/06/01", date="2021-06-01"), None),
        (meta(citation_online_date="2021/06/01", citation_year="1987"), "1987"),
        (meta(dc__date="2021-06-01T10:00:00Z") + meta(dc__date="1987"), "1987"),
        (meta(citation_title="Owls", dc__date="1987", **{"article:published_time": "2021-06-01"}), "1987"),
        (
            json_ld(
                {"@type": "WebPage", "datePublished": "2021", "mainEntity": {"@type": "Book", "datePublished": "1987"}}
            ),
            "1987",
        ),
    ],
)
def test_the_day_on_which_a_work_went_online_is_not_its_date(page, date):
    assert found(page)[1] == date


@pytest.mark.parametrize(
    ("edited", "date"),
    [
        ("", None),
        ("<li id=footer-info-lastmod> This page was last edited on 3 May 2024, at 04:43.", "2024-05-03"),
        ("<div class=docInfo>owls.txt · Last modified: 2024/05/03 04:43 by ash</div>", "2024-05-03"),
    ],
)
def test_a_wiki_page_has_the_date_of_its_last_edit(edited, date):
    begun = json_ld({"@type": "Article", "datePublished": "2007-01-15"})
    assert found(meta(generator="MediaWiki 1.39") + begun + PARAGRAPHS + edited)[1] == date
