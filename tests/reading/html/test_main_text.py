import pytest

from tests.reading.html.pages import PARAGRAPHS, PROSE, SHARED, read

MENU = "".join(f'<li><a href="/s{n}">Section number {n}</a>' for n in range(12))
REMARK = "I have watched these birds for many years, and I must say that the writer has it quite wrong. " * 3


@pytest.mark.parametrize("careful", [False, True])
def test_an_article_is_cut_out_of_its_surroundings(careful):
    page = f"""<title>Owls return | The Courier</title>{SHARED}<meta property="og:site_name" content="The Courier">
        <ul>{MENU}</ul><div><h1>Owls return</h1><div class="byline">By A. Writer, who covers the countryside.</div>
        <p>{PROSE[0]}<p>Advertisement<figure><figcaption>An owl on a post, in the evening.</figcaption></figure>
        <p>Read more: <a href="/k">Kestrels are in decline across the county</a><p>{PROSE[1]}<p>{PROSE[2]}
        <div class="shareBar">Tell your friends about this.</div></div>
        <div id="comments">{f'<div class="comment"><p>{REMARK}</div>' * 9}</div><footer>{REMARK}</footer>"""
    reading = read(page, careful=careful)
    assert (reading.title, reading.text.splitlines()) == ("Owls return", PROSE)


def test_an_article_in_several_boxes_stays_whole():
    parts = "<div class=ad>Buy boots.</div>".join(f"<div class=article-body><p>{text * 2}</div>" for text in PROSE)
    assert read(f"{SHARED}<ul>{MENU}</ul><div>{parts}</div>").text.splitlines() == [text * 2 for text in PROSE]


@pytest.mark.parametrize("wrapper", ['div class="sidebar-layout"', "div hidden", "noscript", "form", "aside"])
def test_a_wrapper_of_the_content_is_kept_whatever_it_is_called(wrapper):
    assert PROSE[2] in read(f"<title>Owls</title><body><{wrapper}><h1>Owls</h1>{PARAGRAPHS}").text


def test_a_manual_keeps_its_short_lines_link_lists_and_footnotes():
    page = f"""<nav>{MENU}</nav><main><h1>cookies<a href="#top">¶</a></h1><section id="cookie-objects">{PARAGRAPHS}
        <dl><dt>Since:<dd>1.0</dl><ul><li><a href="x">Jar</a></ul><aside class="footnote">See below</aside></section>
        <aside class="sidebar"><pre>  \n  bake()</pre></aside><aside><ul>{MENU}</ul></aside></main>
        <footer>Ours</footer>"""
    assert read(page).text.splitlines() == ["cookies", *PROSE, "Since:", "1.0", "Jar", "See below", "  bake()"]


@pytest.mark.parametrize("head", ["", SHARED])
@pytest.mark.parametrize("name", ["comment", "postbody", "message"])
@pytest.mark.parametrize("count", [2, 8])
def test_a_forum_keeps_every_post(head, name, count):
    posts = "".join(f'<div><b>member{n}</b><div class="{name}"><p>Post {n}. {REMARK}</div></div>' for n in range(count))
    text = read(f"{head}<nav>{MENU}</nav><h1>Owls?</h1><div>{posts}</div>").text
    assert all(f"Post {n}." in text for n in range(count))
    assert "Section" not in text


@pytest.mark.parametrize("head", ["", SHARED])
@pytest.mark.parametrize("summary", ["", PROSE[0], REMARK])
def test_a_listing_keeps_its_entries(head, summary):
    entries = "".join(f'<div><h2><a href="/e{n}">Survey of the year {n}</a></h2><p>{summary}</div>' for n in range(20))
    reading = read(f"{head}<nav>{MENU}</nav><div>{entries}</div>")
    assert all(f"Survey of the year {n}" in reading.text.splitlines() for n in range(20))
    assert [link.in_main for link in reading.links] == [False] * 12 + [True] * 20


def test_a_layout_table_is_not_read_as_data():
    reading = read(f"<table><tr><td><ul>{MENU}</ul><td><h1>Owls</h1>{PARAGRAPHS}</table>")
    assert reading.text.splitlines()[-3:] == PROSE
    assert "|" not in reading.markdown


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("<p>One</p>loose words<div><h4>Two</h4></div>", "One\nloose words\nTwo"),
        (f"{SHARED}Hello", "Hello"),
        ("", ""),
        ("<p>un<b>believ</b>able <i>and</i> <i>true</i><br>next", "unbelievable and true\nnext"),
        ("<p>a<script>b</script><style>c</style><span hidden>d</span><template>e</template><p hidden>f", "a"),
        ("<p>co&shy;operate\x1b[0m&nbsp; now", "cooperate[0m now"),
        ("<table><tr><th>a<td><p>b<p>c<tr><td>d<td>e</table>", "a\tb c\nd\te"),
        ("<pre>if x:\n    <b>y</b><br>z</pre>", "if x:\n    y\nz"),
        ("<p><ruby>梟<rt>ふくろう</rt></ruby>です", "梟です"),
        ('<p>So <math alttext="x^2"><mi>x</mi></math>.', "So x^2."),
        ('<?xml version="1.0"?><html><head><script src="a.js"/></head><body><p>Kept</p></body></html>', "Kept"),
    ],
)
def test_text_is_laid_out_as_a_browser_shows_it(page, text):
    assert read(page).text == text
