from html import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from tests.reading.html.pages import read


@pytest.mark.parametrize(
    ("page", "markdown"),
    [
        ("<h2>Owls</h2><p>They <b>hunt </b>at <i>dusk</i>.", "## Owls\n\nThey **hunt** at *dusk*."),
        ("<ul><li>a<ol><li>b<li>c</ol><li>d</ul>", "- a\n  1. b\n  2. c\n- d"),
        ("<ol start=9><li><p>a<p>b<li>c</ol>", "9. a\n\n   b\n10. c"),
        ("<blockquote><p>a<p>b</blockquote><p>c", "> a\n>\n> b\n\nc"),
        ('<pre><code class="language-py">a *\n  ```</code></pre>', "````py\na *\n  ```\n````"),
        ("<code>a_b*</code> or <a href='/x(1)#y'>this</a>", "`a_b*` or [this](https://example.org/x%281%29#y)"),
        ("<p><code><a href=/x>Map</a>&lt;K&gt;</code>", "`Map<K>`"),
        ("<p><a href='javascript:x()'>snake_case</a>", "snake_case"),
        ("<table><tr><th>a<th>b<tr><td>c|d<td></table>", "| a | b |\n| --- | --- |\n| c\\|d |  |"),
        ("<table><tr><td rowspan=2>a<td>b<td>c<tr><td>d<td>e</table>",
         "|  |  |  |\n| --- | --- | --- |\n| a | b | c |\n| a | d | e |"),
        ("<table><tr><th>a<th>b<tr><td rowspan=2>c<td>d<tr><td>e</table>",
         "| a | b |\n| --- | --- |\n| c | d |\n| c | e |"),
        ("<ul><li><h3>Method</h3><p>Text</ul>", "### Method\n\nText"),
    ],
)  # fmt: skip
def test_structure_survives(page, markdown):
    assert read(page).markdown == markdown


def test_the_fast_pass_writes_none():
    assert read("<h1>Owls</h1>", careful=False).markdown == ""


TEXT = st.lists(st.sampled_from([*"\\`*_[]()<>#+-=!|~&;:. ", "a", "1", "amp", "<b>"]), max_size=8).map("".join)
SHAPES = [
    "<p>{}<br>{}",
    "<h2>{} {}</h2>",
    "<ul><li>{}<li>{}</ul>",
    "<table><tr><td>{}<td><code>{}</code></table>",
    "<p>{}<a href=/x>{}</a>",
    "<p>{}<b>{}</b>",
    "<p><i>{}</i>{}",
    "<p><code>{}</code><code>{}</code>",
    "<blockquote><pre>{}\n{}</pre></blockquote>",
]


@settings(derandomize=True, max_examples=600, deadline=None)
@given(st.sampled_from(SHAPES), TEXT, TEXT)
def test_page_text_stays_text(shape, first, second):
    reading = read(shape.format(escape(first), escape(second)))
    shown = LexborHTMLParser(MarkdownIt().enable(["table", "strikethrough"]).render(reading.markdown)).text()
    assert "".join(shown.split()) == "".join(reading.text.split())


@pytest.mark.parametrize(
    ("page", "markdown"),
    [
        ("<p>Look!\u200b<a href=/x>here</a>", "Look\\![here](https://example.org/x)"),
        ("<p><code>`\xad` &lt;img&gt;</code>", "``` `` <img> ```"),
        ("<p>a <code>\u200b</code> b", "a b"),
        ("<ul><li><pre>a&#13;&lt;img&gt;&#13;\nb</pre></ul>", "- ```\n  a\n  <img>\n  b\n  ```"),
        ("<pre>``\f`\n&lt;img&gt;</pre>", "```\n``\n`\n<img>\n```"),
    ],
)
def test_invisible_characters_do_not_turn_text_into_markup(page, markdown):
    assert read(page).markdown == markdown
