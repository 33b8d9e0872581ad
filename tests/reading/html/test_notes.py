import pytest

from tests.reading.html.pages import PARAGRAPHS, PROSE, SHARED, read

NOTE = "Marsh (1990), University Press."
STYLES = {
    "MediaWiki": (
        '<sup id="r" class="reference"><a href="#n">[1]</a></sup>',
        '<h2>References</h2><ol class="references"><li id="n"><span class="mw-cite-backlink"><a href="#r">↑</a></span>'
        f" {NOTE}</ol>",
    ),
    "Sphinx": (
        ' <a id="r" href="#n" role="doc-noteref"><span>[</span>1<span>]</span></a>',
        '<p class="rubric">Footnotes</p><aside class="footnote" id="n" role="note"><span class="label"><span>[</span>'
        f'<a role="doc-backlink" href="#r">1</a><span>]</span></span><p>{NOTE}</aside>',
    ),
    "DocBook": (
        '<a href="#n" class="footnote"><sup id="r">[1]</sup></a>',
        f'<div id="n" class="footnote"><p><a href="#r"><sup>[1] </sup></a>{NOTE}</div>',
    ),
    "DokuWiki": (
        '<sup><a href="#n" id="r">1)</a></sup>',
        f'<div class="fn"><sup><a href="#r" id="n">1)</a></sup><div>{NOTE}</div></div>',
    ),
    "Pandoc": (
        '<a href="#n" id="r"><sup>1</sup></a>',
        f'<footer><ol><li id="n"><p>{NOTE}<a href="#r">↩︎</a></ol></footer>',
    ),
    "Word": ('<a href="#n" name="r">[1]</a>', f'<p><a href="#r" name="n">[1]</a> {NOTE}'),
    "by hand": ('<sup><a href="/a/b/page#n%C3%A9">1</a></sup>', f'<p id="né">1. {NOTE}'),
}


@pytest.mark.parametrize("head", ["", SHARED])
@pytest.mark.parametrize("style", STYLES)
def test_a_note_is_a_footnote_in_the_markdown_and_no_part_of_the_text(head, style):
    mark, note = STYLES[style]
    reading = read(f"{head}<main>{PARAGRAPHS}<p>It was counted in 2019{mark}.</p>{note}</main>")
    assert reading.text.splitlines() == [*PROSE, "It was counted in 2019."]
    assert "in 2019[^1].\n" in reading.markdown
    assert reading.markdown.endswith(f"\n\n[^1]: {NOTE}")


def test_marks_may_repeat_touch_and_stand_in_notes():
    one, two = '<a href="#a">1</a>', '<a href="#b">2</a>'
    page = f"<p>Owls<sup>{one},{two}</sup>(all)<p>Hawks<sup>{one}</sup><p id=a>First<sup>{two}</sup><p id=b>Second"
    assert read(page).markdown == "Owls[^1][^2]\\(all)\n\nHawks[^1]\n\n[^1]: First[^2]\n\n[^2]: Second"


@pytest.mark.parametrize(
    ("mark", "written"),
    [
        ('<sup><a href="#absent">3</a></sup>', "³"),
        ("<sup>[3]</sup>", "³"),
        ('<sup><a href="/notes#n3">3</a></sup>', "[³](https://example.org/notes#n3)"),
        ('<sup><a href="#end">3</a></sup>', "³"),
    ],
)
def test_a_mark_without_a_note_on_the_page_is_raised(mark, written):
    reading = read(f'<p>In 2019{mark} only</p><div id="end"><h2>End</h2></div>')
    assert (reading.text, reading.markdown) == ("In 2019 only\nEnd", f"In 2019{written} only\n\n## End")


def test_references_without_marks_stay_in_the_markdown_unless_they_are_the_page():
    listed = f'<h2>Sources</h2><ul class="references"><li>{NOTE}</ul>'
    reading = read(f"<main>{PARAGRAPHS}{listed}</main>")
    assert reading.text.splitlines() == PROSE
    assert reading.markdown.endswith(f"## Sources\n\n- {NOTE}")
    assert read(f"<main>{listed}</main>").text == f"Sources\n{NOTE}"


def test_notes_that_the_user_selects_are_the_text():
    mark, note = STYLES["MediaWiki"]
    assert read(f"{PARAGRAPHS}<p>Counted{mark}</p>{note}", select="ol").text == NOTE


def test_a_link_to_an_equation_or_a_step_is_no_mark():
    assert read('<p>By <a href="#e">(1)</a> and <a href="#e">2</a><p id="e">x = y').text == "By (1) and 2\nx = y"


def test_a_citation_key_and_a_linked_operator_are_words_of_their_sentence():
    page = '<p>See <a href="/b#k">[Knuth84]</a> on <a href="/o#x">^</a> and <a href="/o#h">#</a>'
    assert read(page).text == "See [Knuth84] on ^ and #"
