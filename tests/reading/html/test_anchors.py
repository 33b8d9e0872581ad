import pytest

from tests.reading.html.pages import read


def anchored(page):
    reading = read(page)
    return [(reading.markdown[at:].partition("\n")[0], anchor) for at, anchor in reading.metadata.get("anchors", [])]


@pytest.mark.parametrize(
    "section",
    [
        '<h2 id="x">Food</h2>',
        '<h2><span class="mw-headline" id="x">Food</span></h2>',
        '<h2><a name="x"></a>Food</h2>',
        '<section id="x"><span id="index-0"></span><h2>Food</h2></section>',
        '<div id="x"><div><div><h2>Food<a id="id-1.2" class="indexterm"></a></h2></div></div></div>',
        '<a name="x"></a>\n<h2>Food</h2>',
        '<h2 id="x"><div>Food</div></h2>',
    ],
)
def test_a_heading_has_the_anchor_that_the_page_gives_it(section):
    assert anchored(f"<ul><li>Ówls 🦉<li>Hawks</ul>{section}<p>Voles") == [("## Food", "x")]


def test_no_anchor_is_made_up_or_taken_from_an_earlier_section():
    assert anchored('<div id="a"><h1>Owls</h1><p id="b">Text</p><h2>Food</h2></div>') == [("# Owls", "a")]


def test_an_entry_of_an_api_manual_has_its_anchor():
    page = '<dl><dt class="sig" id="m.f">m.f(<em>a</em>, *b)<a class="headerlink" href="#m.f">¶</a><dd>Does it</dl>'
    assert anchored(page) == [("`m.f(a, *b)`", "m.f")]


def test_the_title_of_a_warning_opens_no_section():
    reading = read('<p>Text</p><div class="warning" id="w"><h3>Warning</h3><p>Mind</div>')
    assert (reading.markdown, reading.metadata) == ("Text\n\n**Warning**\n\nMind", {})
