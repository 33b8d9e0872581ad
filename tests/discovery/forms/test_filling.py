from urllib.parse import parse_qsl

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.discovery.forms.pages import judged, page_of
from truffler.discovery.forms.endpoint import FormQuery, FormRequest
from truffler.discovery.forms.page_endpoints import FormEndpoint, form_endpoints

ADVANCED = """<form action="/find?v=2" method="POST"><input type="hidden" name="csrf" value="a b">
<input name="author" value="Any author"><input name="keywords"><input name="trap" style="display:none" value="x">
<select name="in"><option>All fields<option>Title</select>
<select name="era"><option value="">Any<option value="18">1800s<option value="19" disabled>1900s</select>
<select name="sortBy"><option>Title<option selected>Date</select>
<select name="per_page"><option>10<option>100<option>500</select>
<label><input type="radio" name="kind" value="book" checked>Books</label><input type="radio" name="kind" value="map">
<input type="checkbox" name="online"><input name="off" disabled>
<input type="submit" name="go" value="Search"><input type="submit" name="save" value="Save"></form>"""


@pytest.mark.parametrize("action", ["", 'action=""', 'action="#top"', 'action="?q=older"'])
def test_a_get_form_replaces_the_whole_query(action):
    filling, _ = judged(f'<form {action}><input name="q" value="old"></form>', url="https://a.org/find?q=old&page=3")
    assert filling.request(FormQuery("new")) == FormRequest("https://a.org/find?q=new")


def test_a_form_is_sent_as_a_browser_would_send_it_with_longer_pages():
    assert judged(ADVANCED)[0].request(FormQuery("barn owl")) == FormRequest(
        "https://example.org/find?v=2",
        "csrf=a+b&author=&keywords=barn+owl&trap=x&in=All+fields&era=&sortBy=Date&per_page=100&kind=book&go=Search",
    )


def test_only_inputs_that_choose_records_are_varied():
    filling, _ = judged(ADVANCED)
    assert filling.left_alone == ("in", "sortBy", "per_page")
    assert list(map(str, FormEndpoint(filling).choices)) == ["era: 1800s", "kind: Books", "online: on", "kind: map"]
    sent = parse_qsl(filling.request(FormQuery("", "kind", "map")).body)
    assert [value for name, value in sent if name == "kind"] == ["map"]


def test_a_menu_of_a_taxonomys_orders_is_no_sort_order():
    options = "".join(f"<option>{name}" for name in ("Anura", "Rodentia", "Diptera", "Primates", "Cetacea"))
    assert list(judged(f'<form><select name="order">{options}</select></form>')[0].menus) == ["order"]


def test_words_are_sent_in_the_pages_encoding_and_against_its_base():
    html = '<base href="/old/"><form action="find"><input name="q"><input type="image" name="go"></form>'
    filling, _ = judged(html, charset="windows-1252")
    assert filling.request(FormQuery("é鳥")).url == "https://example.org/old/find?q=%E9%26%2340165%3B&go.x=0&go.y=0"


def test_a_copy_on_a_page_of_results_renews_only_the_tokens():
    form = (
        '<form action="/search"><input type="hidden" name="token" value="{}"><input type="hidden" name="page" '
        'value="{}"><input name="q"><button>Search</button></form>'
    )
    [endpoint] = form_endpoints(page_of(form.format("old", 1)))
    assert (
        endpoint.renewed(page_of(form.format("new", 4))).request(FormQuery("a")).url.endswith("?token=new&page=1&q=a")
    )


@given(st.text(min_size=1))
def test_any_words_arrive_as_typed(words):
    filling, _ = judged('<form method="post"><input name="q"></form>')
    assert parse_qsl(filling.request(FormQuery(words)).body) == [("q", words)]


PIECES = "<form>|</form>|<select name=a multiple>|<option|<input name=q| type=radio| required|>|<table>|<button>|é|="


@given(st.lists(st.sampled_from([*PIECES.split("|"), "<form action=/search accept-charset=idna>", " search "])))
def test_any_markup_gives_doors_that_can_be_asked(pieces):
    for endpoint in form_endpoints(page_of("".join(pieces))):
        for query in (FormQuery("a"), *endpoint.choices):
            assert endpoint.request(query).url.startswith("https://example.org/")


@pytest.mark.parametrize("other", ["Log in", "Save this search", "Clear", "New search", "Help"])
def test_the_button_that_searches_is_pressed_wherever_it_stands(other):
    buttons = f'<button name="op" value="other">{other}</button><button name="op" value="go">Search</button>'
    filling, verdict = judged(f'<form action="/search"><input name="q">{buttons}</form>')
    assert (verdict.refusal, filling.request(FormQuery("owl")).url) == (None, "https://example.org/search?q=owl&op=go")


def test_a_buttons_own_address_and_method_hold():
    button = '<button formaction="/find" formmethod="get">Search</button>'
    filling, _ = judged(f'<form method="post" action="/basket"><input name="q">{button}</form>')
    assert filling.request(FormQuery("owl")) == FormRequest("https://example.org/find?q=owl")


def test_a_box_that_saves_the_search_is_never_ticked():
    boxes = '<input type="checkbox" name="save_search"><label><input type="checkbox" name="a" checked>Alert me</label>'
    filling, _ = judged(f'<form action="/find"><input name="q">{boxes}</form>')
    assert (filling.menus, filling.request(FormQuery("owl")).url) == ({}, "https://example.org/find?q=owl")


@pytest.mark.parametrize(
    "menu",
    [
        '<select name="code"><option>Keyword Anywhere<option>Author Browse</select>',
        '<select name="merge"><option>all of<option>any of</select>',
        '<select name="lng"><option>English<option>Deutsch</select>',
    ],
)
def test_menus_of_indexes_and_of_the_sites_language_are_not_varied(menu):
    assert judged(f'<form><input name="q">{menu}</form>')[0].menus == {}
