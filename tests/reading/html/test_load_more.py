"""Links that are no anchors: buttons, translations and viewers."""

import pytest

from tests.reading.html.pages import PARAGRAPHS, read


def linked(markup):
    return [link.url.removeprefix("https://example.org") for link in read(PARAGRAPHS + markup).links]


@pytest.mark.parametrize(
    ("markup", "url"),
    [
        ('<button data-url="/list?page=2">Mehr laden</button>', "/list?page=2"),
        ('<a href="#" class="js-load-more" data-href="/batch/f3a">もっと見る</a>', "/batch/f3a"),
        ('<div data-next-page-url="?cursor=x9"></div>', "/a/b/page?cursor=x9"),
        ('<tr hx-get="/rows?offset=20"><div hx-get="/rows?offset=20" hx-trigger="revealed"></div>', "/rows?offset=20"),
        ("<button onclick=\"location.href='/news/page/2/'\">»</button>", "/news/page/2/"),
        ('<link rel="alternate" hreflang="de" href="/de/eule">', "/de/eule"),
        ('<iframe src="/pdfjs/web/viewer.html?file=%2Ffiles%2F7%3Finline%3D1"></iframe>', "/files/7?inline=1"),
        ('<meta name="citation_pdf_url" content="/web/viewer.html?file=../7.pdf">', "/7.pdf"),
    ],
)
def test_the_named_address_is_a_link(markup, url):
    assert linked(markup) == [url]


@pytest.mark.parametrize(
    "markup",
    [
        '<button data-url="/post/7/hide">Hide</button>',
        '<button data-url="/delete/7?page=2">×</button>',
        '<button data-url="/list?page=2" data-method="post">More</button>',
        '<button data-url="https://other.example/?page=2">More</button>',
        '<button class="load-more" data-url="/list?page={n}" data-next="2">More</button>',
    ],
)
def test_other_buttons_are_left_alone(markup):
    assert linked(markup) == []
