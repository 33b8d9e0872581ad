import pytest

from tests.reading.html.pages import PARAGRAPHS, read

SCRIPT = '<script src="/app.js"></script>'


@pytest.mark.parametrize(
    "page",
    [
        f"<div id=root></div>{SCRIPT}",
        f"<nav><a href=/>Home</a></nav><p>Loading…</p>{SCRIPT}",
        f"<noscript>You need to enable JavaScript to run this app.</noscript>{SCRIPT}",
        "<title>Owls</title><h1>Owls</h1><div id=x></div><script>x.innerHTML = 'Owls hunt.'</script>",
        "<div id=x></div><script>fetch('/data').then(show)</script>",
    ],
)
def test_an_empty_shell_needs_a_browser(page):
    assert read(page).needs_browser


@pytest.mark.parametrize(
    "page",
    [
        f"{PARAGRAPHS}<div id=app></div>{SCRIPT}",
        f"<p>Closed on Mondays.</p>{SCRIPT}",
        "<div id=root></div>",
        '<img src=owl.jpg><script src="https://stats.test/analytics.js"></script>',
    ],
)
def test_other_pages_do_not(page):
    assert not read(page).needs_browser
    assert not read(page, select=".absent").needs_browser


@pytest.mark.parametrize(
    "page",
    [
        "<title>404 Not Found</title>",
        "<title>Page not found | The Courier</title><p>Try the search.",
        "<title>The Courier</title><h1>Oops! That page can’t be found.</h1>",
        "<p>Sorry, the page you are looking for does not exist.",
        "<p>Sorry, we couldn't find that page.",
        "<title>Error 404</title>",
        "<h1>Seite nicht gefunden</h1>",
        "<h1>Erreur 404 : page introuvable</h1>",
        "<h1>Página no encontrada</h1>",
        "<h1>Страница не найдена</h1>",
        "<h1>ページが見つかりません</h1>",
    ],
)
def test_a_page_that_says_it_is_missing_is_an_error_page(page):
    assert read(page).is_error_page


@pytest.mark.parametrize(
    "page",
    [
        f"<title>404 Not Found</title><h1>404 Not Found</h1>{PARAGRAPHS * 5}",
        "<title>How to fix a 404 Not Found error</title><p>Check the address.",
        "<title>FileNotFoundException</title><p>Signals that the file does not exist.",
        f"<title>404</title>{PARAGRAPHS}",
        "<title>Missing hiker not found</title>",
    ],
)
def test_a_page_about_missing_things_is_not(page):
    assert not read(page).is_error_page


def test_an_empty_page_of_a_wiki_is_no_shell():
    page = '<title>Template:Birds</title><script src="/load.php"></script><h1>Template:Birds</h1>'
    assert read(page).needs_browser
    assert not read(f'<meta name="generator" content="MediaWiki 1.39">{page}').needs_browser
