import pytest

from tests.discovery.forms.pages import judged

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


@pytest.mark.parametrize(
    ("action", "inside", "reason"),
    [
        ("/search/new", '<input name="query"><button>Create alert</button>', "Create"),
        ("/record/7/keywords", '<input name="keywords"><button>Add keywords</button>', "Add"),
        ("/search", '<select name="pickup"><option>Main<option>East</select><button>Place hold</button>', "hold"),
        ("/recherche", '<input name="q"><button>Enregistrer la recherche</button>', "Enregistrer"),
        ("/suche", '<input name="q"><button>Suche speichern</button>', "speichern"),
        ("/search", '<input name="q"><button type="button">Delete search</button>', "Delete"),
        ("/search-history.pl", f'<input type="hidden" name="action" value="delete">{SEARCH}', "changes"),
        ("/search/save.php", '<input name="q"><button>OK</button>', "changes"),
        ("/find", '<input name="q" placeholder="Username or library card"><button>Find</button>', "account"),
        ("/search", f'{SEARCH}<div class="g-recaptcha"></div>', "robots"),
        ("/search", '<input name="q"><button formaction="https://other.net/">Search</button>', "another site"),
    ],
)
def test_a_catalogues_forms_that_speak_of_searching_but_do_something_else_are_refused(action, inside, reason):
    assert reason in judged(f'<form method="post" action="{action}">{inside}</form>')[1].refusal


@pytest.mark.parametrize(
    ("page", "target", "are_sisters"),
    [("www.dnb.de", "portal.dnb.de", True), ("a.bl.uk", "b.bl.uk", True), ("a.github.io", "b.github.io", False)],
)
def test_sister_hosts_are_those_of_one_body(page, target, are_sisters):
    html = f'<form action="https://{target}/search">{SEARCH}</form>'
    assert (judged(html, url=f"https://{page}/")[1].refusal is None) == are_sisters
