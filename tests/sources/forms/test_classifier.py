import pytest

from tests.sources.forms.pages import judged

SEARCH = '<input name="q" placeholder="Search"><button>Search</button>'


@pytest.mark.parametrize(
    "html",
    [
        '<form role="search"><input type="search" name="s"></form>',
        '<form action="/opac" method="post"><input name="begriff"><input type="submit" value="Suchen"></form>',
        '<form action="/herbarium"><label>Browse by family <select name="family"><option value="">All<option>Rosaceae'
        "<option>Fabaceae<option>Poaceae</select></label><button>Show</button></form>",
        f"<table><form action='/search'><tr><td>{SEARCH}</td></tr></form></table>",
        '<form id="f" action="/search"></form><input form="f" name="q"><button form="f">Search</button>',
        f'<form action="https://search.example.org/">{SEARCH}</form>',
    ],
)
def test_search_forms_are_accepted(html):
    assert judged(html)[1].refusal is None


@pytest.mark.parametrize(
    ("html", "reason"),
    [
        (f'<form action="/search">{SEARCH}<input type="PASSWORD" name="p" disabled></form>', "password"),
        (f'<form action="/search">{SEARCH}<input name="a" placeholder="me@example.org"></form>', "email"),
        (f'<form action="/search">{SEARCH}<textarea name="note"></textarea></form>', "message"),
        (f'<form action="/search">{SEARCH}<input type="hidden" name="_method" value="delete"></form>', "changes"),
        ('<form action="/search"><input name="q"><button>Subscribe to this search</button></form>', "Subscribe"),
        (f'<form action="https://other.net/search">{SEARCH}</form>', "another site"),
        (f'<form action="javascript:search()">{SEARCH}</form>', "script"),
        ('<form action="/search"><input placeholder="Search"><button>Search</button></form>', "no box"),
        ('<form action="/digest"><label>Weekly news <input name="who"></label><button>Go</button></form>', "search"),
        ('<form action="/reach" method="post"><input name="subject"><button>Send</button></form>', "search"),
        ('<form method="post"><select name="qty"><option>1<option>2</select><button>Order</button></form>', "search"),
    ],
)
def test_look_alikes_are_refused_with_a_reason(html, reason):
    assert reason in judged(html)[1].refusal


def test_hosts_under_a_countrys_category_are_not_sisters():
    html = f'<form action="https://other.ac.uk/search">{SEARCH}</form>'
    assert "another site" in judged(html, url="https://library.one.ac.uk/")[1].refusal
