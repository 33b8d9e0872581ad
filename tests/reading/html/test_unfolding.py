import json

import pytest

from tests.reading.html.pages import PARAGRAPHS, PROSE, SHARED, read

ANSWER = "Only in small amounts."


@pytest.mark.parametrize(
    "panel",
    [
        '<div role="tabpanel" hidden>{}</div>',
        '<button aria-controls="x y">Bread</button><hr><div id="y" style="display:none">{}</div>',
        '<a data-toggle="collapse" href="#y"></a><hr><div id="y" class="d-none">{}</div>',
        '<button aria-expanded="false">Bread</button><div hidden>{}</div>',
        '<div class="accordion"><div class="hidden">{}</div></div>',
        '<p><span id="more" style="display:none">{}</span>',
        "<details><summary></summary>{}</details>",
        "<x-card><template shadowrootmode=open><template><p>No</template><p>{}</p></template></x-card>",
    ],
)
def test_what_a_click_unfolds_is_read(panel):
    assert read(f"<main>{PARAGRAPHS}{panel.format(ANSWER)}</main>").text.splitlines() == [*PROSE, ANSWER]


@pytest.mark.parametrize(
    "hidden",
    [
        "<div hidden>{}</div>",
        '<button aria-controls="m">Menu</button><nav id="m" hidden>{}</nav>',
        '<button aria-controls="m">Open</button><div id="m" role="dialog" hidden>{}</div>',
        '<button aria-expanded="false">Join</button><div hidden>{}<input name="email"></div>',
    ],
)
def test_other_hidden_text_is_not(hidden):
    assert read(f"<main>{PARAGRAPHS}{hidden.format(ANSWER)}</main>").text.splitlines() == PROSE


def test_the_rest_of_an_article_behind_read_more_is_read_and_a_teaser_is_not():
    teaser = (
        f'<div class="read-more"><h3><a href="/k">Kestrels are in decline</a></h3><p>{"Kestrels hover. " * 15}</div>'
    )
    page = f'{SHARED}<div class="story-body">{PARAGRAPHS}<div class="read-more">{PARAGRAPHS}</div>{teaser}</div>'
    assert read(page).text.splitlines() == PROSE * 2


def test_streamed_segments_take_the_places_of_their_placeholders():
    page = """<main><p>One</p><!--$?--><template id="B:0"></template><p>Loading</p><!--/$--><p>Four</p></main>
        <div hidden id="S:0"><p>Two</p><template id="P:1"></template></div><div hidden id="S:1"><p>Three</p></div>"""
    assert read(page).text == "One\nTwo\nThree\nFour"


@pytest.mark.parametrize(
    "declared",
    [
        '<script type="application/ld+json">{"@type": "QAPage"}</script>',
        '<meta name="generator" content="Discourse 3">',
        '<body itemtype="https://schema.org/DiscussionForumPosting">',
    ],
)
def test_a_discussions_answers_are_read(declared):
    page = f'{SHARED}{declared}<div class="post-body">{PARAGRAPHS}</div><div class="comment"><p>{ANSWER}</div>'
    assert read(page).text.splitlines() == [*PROSE, ANSWER]


def test_a_thread_in_noscript_is_read():
    page = f'<body><noscript><div role="main">{PARAGRAPHS}</div></noscript><script src="/forum.js"></script>'
    assert read(page).text.splitlines() == PROSE


def shell(data, script='<script type="application/json">{}</script>'):
    carried = script.format(json.dumps(data).replace("</", "<\\/"))
    return read(f'<title>Owls | Site</title><div id="root"></div>{carried}<script src="/app.js"></script>')


@pytest.mark.parametrize(
    "body",
    [
        PARAGRAPHS,
        "\n\n".join(PROSE),
        {"rendered": PARAGRAPHS},
        [{"children": [{"text": text[:9]}, {"text": text[9:]}]} for text in PROSE],
    ],
)
@pytest.mark.parametrize(
    "script", ['<script type="application/json">{}</script>', "<script>window.__S__ = {};</script>"]
)
def test_an_empty_pages_article_is_read_from_its_json(body, script):
    posts = [{"title": "Hawks", "body": "Hawks soar. " * 90}, {"title": "Owls", "body": body}]
    reading = shell({"props": {"posts": posts}}, script)
    assert (reading.text.splitlines(), reading.markdown) == (PROSE, "\n\n".join(PROSE))


def test_the_json_of_a_list_of_other_articles_is_not_the_page():
    reading = shell([{"title": name, "body": f"{name} soar. " * 90} for name in ("Hawks", "Kites")])
    assert (reading.text, reading.needs_browser) == ("", True)


def test_a_hidden_copy_of_the_article_is_not_read_again():
    copy = f'<div style="display:none"><div itemprop="articleBody">{" ".join(PROSE)}</div></div>'
    assert read(f'{SHARED}<div><div class="post-content">{PARAGRAPHS}</div>{copy}</div>').text.splitlines() == PROSE
