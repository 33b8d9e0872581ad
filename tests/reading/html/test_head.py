import pytest

from tests.reading.html.pages import PARAGRAPHS, read


def test_title_description_language_and_canonical_address_are_read():
    page = f"""<title> Barn\n owls </title><img src=x><meta name=Description content="About owls">
        <link rel=Canonical href=/owls><svg><title>Icon</title></svg>{PARAGRAPHS}"""
    reading = read(page, careful=False)
    assert (reading.title, reading.description, reading.language) == ("Barn owls", "About owls", "en")
    assert reading.canonical == "https://example.org/owls"


def test_the_first_heading_stands_in_for_a_missing_title():
    assert read("<svg><title>Icon</title></svg><h1>Owls</h1>").title == "Owls"


@pytest.mark.parametrize("content", ["0;url=/new", "0; URL='/new'", "3,/new", "0.5 ; url = /new"])
def test_a_prompt_refresh_is_a_redirect(content):
    assert read(f'<meta http-equiv="Refresh" content="{content}">').redirect == "https://example.org/new"


@pytest.mark.parametrize(
    "page",
    [
        '<meta http-equiv=refresh content="5">',
        '<meta http-equiv=refresh content="5; url=">',
        '<meta http-equiv=refresh content="0; url=page">',
        '<meta http-equiv=refresh content="900; url=/logout">',
        '<noscript><meta http-equiv=refresh content="0; url=/no-scripts"></noscript>',
    ],
)
def test_other_refreshes_are_not(page):
    assert read(page).redirect is None


@pytest.mark.parametrize(
    ("page", "directives"),
    [
        ('<meta name=ROBOTS content="NOINDEX, nofollow">', {"noindex", "nofollow"}),
        ('<meta name=robots content="none">', {"noindex", "nofollow"}),
        ('<meta name=robots content="index,follow,max-image-preview: none">', {"max-image-preview:none"}),
        ('<meta name=robots content="noai"><meta name=truffler content="noarchive">', {"noai", "noarchive"}),
        ('<meta name=googlebot content="noindex">', set()),
        ('<meta name=tdm-reservation content="1">', {"tdm-reservation"}),
        ('<meta name=tdm-reservation content="0">', set()),
    ],
)
def test_robots_directives_for_truffler_are_gathered(page, directives):
    assert read(page).robots == directives
