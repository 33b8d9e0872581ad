import pytest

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


@pytest.mark.parametrize("options", [{"select": "div["}, {"select": ""}, {"select": "//p"}, {"between": ("a", " ")}])
def test_options_that_cannot_match_are_refused(options):
    with pytest.raises(UsageError, match=r"--select|--between"):
        check_options(ReadOptions(**options))
