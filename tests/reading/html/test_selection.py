import pytest

from tests.crawling import crawl
from tests.reading.html.pages import read
from truffler.reading.html import check_options
from truffler.types.errors import UsageError
from truffler.types.reading import ReadOptions

PAGE = """<title>START here</title><nav><a href="/menu">Menu</a></nav><p>Before START one <b class="x">two</b></p>
    <!-- begin --><div class="x"><h2>Three</h2><p class="x">four</p></div><!-- finish --><p>five THE
    END after</p>"""


@pytest.mark.parametrize("careful", [False, True])
@pytest.mark.parametrize(
    ("options", "text"),
    [
        ({"select": ".x"}, "two\nThree\nfour"),
        ({"select": "nav"}, "Menu"),
        ({"select": "nav a, h2"}, "Menu\nThree"),
        ({"select": ".absent"}, ""),
        ({"drop": "b, div, nav"}, "Before START one\nfive THE END after"),
        ({"select": "div", "drop": "h2"}, "four"),
        ({"select": "nav", "drop": "a"}, ""),
        ({"between": ("START", "THE END")}, "one two\nThree\nfour\nfive"),
        ({"between": ("<!-- begin -->", "<!-- finish -->")}, "Three\nfour"),
        ({"between": ("begin", "finish")}, "Three\nfour"),
        ({"between": ('<div class="x">', "five")}, "Three\nfour"),
        ({"between": ("START", "absent")}, ""),
        ({"between": ("begin", "finish"), "select": "p"}, "four"),
    ],
)
def test_only_the_chosen_part_is_text_and_all_links_stay(options, text, careful):
    reading = read(PAGE, careful=careful, **options)
    assert reading.text == text
    assert [(link.url, link.anchor) for link in reading.links] == [("https://example.org/menu", "Menu")]


def test_every_marked_stretch_is_kept():
    assert read("<p>a [[ b ]] c<p>[[ d ]] e", between=("[[", "]]")).text == "b\nd"


def test_the_chosen_part_keeps_its_structure():
    assert read(PAGE, between=("begin", "finish")).markdown == "## Three\n\nfour"
    assert read("<!--a--><ul><li><b>b</b></ul><!--z-->", between=("<!--a-->", "<!--z-->")).markdown == "- **b**"


@pytest.mark.parametrize(
    "options", [{"select": "div["}, {"drop": "a["}, {"select": ""}, {"select": "//p"}, {"between": ("a", " ")}]
)
def test_options_that_cannot_match_are_refused(options):
    with pytest.raises(UsageError, match=r"--select|--between|--drop"):
        check_options(ReadOptions(**options))


def test_a_choice_that_matches_nothing_is_reported_by_add_and_crawl(collection, serve, tmp_path, caplog):
    site = serve({"/": PAGE, "/menu": "<p>Nothing of the kind"})
    result = crawl(collection, site, select=".x", drop="h2")
    assert (result.status.unmatched, result.status.policy["drop"]) == (1, "h2")
    assert collection.document(site.url("/")).text == "two\nfour"
    (path := tmp_path / "page.html").write_text(PAGE)
    collection.add(path, select=".absent", workers=1)
    assert "page.html: --select matches no text" in caplog.text
