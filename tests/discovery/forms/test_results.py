import pytest

from tests.discovery.forms.pages import page_of
from truffler.discovery.forms.endpoint import FormQuery, FormRequest, ResultPage
from truffler.discovery.forms.results import read_results
from truffler.types.reading import Link

HIT = '<li><a href="/r/1">Barn owl</a> A pale bird of prey.</li>'


def results(html, url="https://a.org/find?q=owl", pages=0):
    return read_results(page_of(html, url), FormQuery("owl"), pages, frozenset({"https://a.org/help"}))


def test_menus_facets_and_sorting_are_no_results():
    found = results(
        '<nav><a href="/news">News</a></nav><a href="/help">Help</a><a href="?q=owl&sort=date">Newest</a>'
        f'<a href="/find?q=owl&year=1990">1990 (3)</a><ul>{HIT}</ul><a href="/r/1"><img alt="Cover"></a>'
    )
    assert found == ResultPage([Link("https://a.org/r/1", "Barn owl", "A pale bird of prey.")])


def test_records_may_share_the_lists_path():
    found = results('<a href="?q=owl&id=7">Barn owl</a><a href="?show=8">Tawny owl</a>')
    assert [link.anchor for link in found.links] == ["Barn owl", "Tawny owl"]


@pytest.mark.parametrize(
    "pager",
    [
        '<a href="?q=owl&p=3">Next page ›</a>',
        '<a href="?q=owl&p=3">Weiter</a>',
        '<a href="?q=owl&p=3" rel="next"><i></i></a>',
        '<nav><a href="?q=owl&p=3" aria-label="Next"><i></i></a></nav>',
        '<a href="?q=owl&p=1">1</a> 2 <a href="?q=owl&p=3">3</a> <a href="?q=owl&p=4">4</a>',
    ],
)
def test_the_next_page_is_found(pager):
    found = results(HIT + pager, "https://a.org/find?q=owl&p=2", pages=1)
    assert (len(found.links), found.next) == (1, FormRequest("https://a.org/find?q=owl&p=3"))


def test_a_list_may_page_by_a_button():
    form = '<form method="post" action="/find"><input type="hidden" name="at" value="20"><button>Next</button></form>'
    assert results(HIT + form).next == FormRequest("https://a.org/find", "at=20")


def test_a_record_called_next_is_no_pager():
    found = results('<a href="/r/9">NeXT</a>')
    assert (len(found.links), found.next) == (1, None)


@pytest.mark.parametrize("notice", ["No results for owl.", "Your search did not match any records", "Keine Treffer"])
def test_what_follows_nothing_found_is_not_taken(notice):
    assert results(f"<p>{notice}</p><h2>Popular</h2><ul>{HIT}</ul>") == ResultPage()


@pytest.mark.parametrize(
    "html", ["<p hidden>No results</p>", "<li>No records of it exist before 1900.</li>", "<p>10 results</p>"]
)
def test_a_notice_that_is_hidden_or_means_something_else_is_ignored(html):
    assert len(results(f"{html}<ul>{HIT}</ul>").links) == 1


def test_links_that_act_on_a_record_are_no_results():
    anchors = ["Place hold", "Add to cart", "Save to your lists", "Request this item", "Vormerken", "Save the whales"]
    found = results("".join(f'<a href="/do/{n}">{anchor}</a>' for n, anchor in enumerate(anchors)))
    assert [link.anchor for link in found.links] == ["Save the whales"]


@pytest.mark.parametrize(
    "count", ["No items available.", "Your basket: 0 items", "0 records selected", "You have no items in your list"]
)
def test_a_count_of_something_else_does_not_empty_the_list(count):
    assert len(results(f"<ul>{HIT}</ul><p>{count}</p>").links) == 1


def test_nothing_found_is_seen_in_a_page_laid_out_by_tables():
    assert results(f"<table><tr><td>No records found.</td></tr></table><ul>{HIT}</ul>") == ResultPage()
    assert results('<table><tr><td><a href="/r/1">Owls</a><td>No records of it survive</table>').links


@pytest.mark.parametrize("field", ["rec", "ppn", "doc_number"])
def test_a_records_address_may_repeat_the_query(field):
    assert results(f'<a href="?q=owl&{field}=17">Barn owl</a>').links
