import pytest

from tests.reading.html.pages import PARAGRAPHS, PROSE, SHARED, read

WIKI = '<meta name="generator" content="MediaWiki 1.39.5">'
REMARK = "I have watched these birds for many years, and I must say that the writer has it quite wrong. " * 9


@pytest.mark.parametrize("head", ["", WIKI, WIKI + SHARED])
def test_a_wiki_article_is_read_without_its_furniture(head):
    reading = read(f"""<title>Owl - Birdpedia</title>{head}<div role="main"><h1>Owl</h1>
        <div id="siteSub">From Birdpedia</div><div id="contentSub">(Redirected from Owls)</div>
        <a class="mw-jump-link" href="#mw-head">Jump to navigation</a>
        <div role="note" class="hatnote">For other uses, see <a href="/d">Owl (disambiguation)</a>.</div>
        <table class="metadata ambox" role="presentation"><tr><td>This article needs more sources.</table>
        <p>{PROSE[0]}<sup class="noprint">[<i><a href="/cn">citation needed</a></i>]</sup>
        <h2><span id="Food">Food</span><span class="mw-editsection">[<a href="/e">edit</a>]</span></h2>
        <p>{PROSE[1]} <a class="new" href="/w?title=Vole&action=edit&redlink=1">Vole</a>
        <div class="printfooter">Retrieved from here</div><div id="catlinks"><a href="/c">Birds</a></div></div>""")
    assert reading.title == "Owl"
    assert reading.markdown == f"# Owl\n\n{PROSE[0]}\n\n## Food\n\n{PROSE[1]} Vole"
    in_main = {link.url.removeprefix("https://example.org"): link.in_main for link in reading.links}
    assert [in_main[path] for path in ("/d", "/cn", "/e", "/c")] == [False] * 4


@pytest.mark.parametrize(
    "sign",
    [
        '<a class="headerlink" href="#food">Permalink</a>',
        '<a href="https://example.org/a/b/page#food">🔗</a>',
        '<a href="#food"><span class="sr-only">Section titled Food</span></a>',
        ' <a href="/edit?s=2">[bearbeiten]</a>',
    ],
)
def test_a_heading_loses_its_permalink_and_edit_link(sign):
    assert read(f"<h2>Food{sign}</h2>").markdown == "## Food"


def test_a_heading_that_is_its_own_permalink_stays():
    assert read('<h2 id="f"><a class="headerlink" href="#f">Food</a></h2>').text == "Food"


def test_a_table_of_contents_goes_only_if_it_lists_the_page_itself():
    page = '<main><div class="toc"><a href="{}#a">Food</a><br><a href="{}#b">Nests</a></div></main>' + PARAGRAPHS
    assert read(page.format("page", "page")).text.splitlines() == PROSE
    assert read(page.format("one", "two")).text == "Food\nNests"


@pytest.mark.parametrize("head", ["", SHARED])
def test_an_infobox_keeps_its_lists_of_links(head):
    countries = [f"Country {n}" for n in range(15)]
    items = "".join(f'<li><a href="/{n}">{name}</a>' for n, name in enumerate(countries))
    box = f'<table class="infobox"><tr><th>Range<td><ul>{items}</ul><tr><th>Named<td class="date">1769</table>'
    text = read(f"{head}<article>{PARAGRAPHS * 2}{box}{PARAGRAPHS * 2}</article>").text
    assert f"Range\t{', '.join(countries)}\nNamed\t1769" in text


@pytest.mark.parametrize(
    "head", ['<meta name="generator" content="WordPress 6.1">', '<meta name="article:published_time" content="2020">']
)
@pytest.mark.parametrize("post", ["An owl, seen today.", PROSE[0] * 2])
def test_comments_stay_out_of_a_post_however_short_it_is(head, post):
    comments = f'<div class="comment"><p>{REMARK}</div>' * 5
    page = f"""{head}<main><div class="entry-content"><p>{post}</div><div id="comments">{comments}</div>
        <div id="respond"><h2>Leave a comment</h2><form><textarea></textarea></form></div></main>"""
    assert read(page).text == post


@pytest.mark.parametrize(
    "overlay",
    [
        '<div role="dialog">{}</div>',
        '<div aria-modal="true" class="x">{}</div>',
        "<dialog open>{}</dialog>",
        '<div id="onetrust-banner">{}<button>OK</button></div>',
    ],
)
@pytest.mark.parametrize("head", ["", SHARED])
def test_a_consent_dialog_stays_out_however_long_it_is(head, overlay):
    assert read(f"{head}<div><p>{PROSE[0]}</div>{overlay.format(f'<p>{REMARK}' * 9)}").text == PROSE[0]


def test_a_page_about_cookies_is_no_dialog():
    assert PROSE[2] in read(f'<h1>Cookies</h1><div class="cookie-policy">{PARAGRAPHS}</div>').text


def test_a_subscription_offer_goes_and_a_paid_articles_own_paragraphs_stay():
    offer = f'<div class="paywall"><p>{REMARK}<a>Buy</a></div>'
    page = f'{SHARED}<main><p>{PROSE[0]}<p class="paywall">{PROSE[1]}{offer}</main>'
    assert read(page).text.splitlines() == PROSE[:2]


@pytest.mark.parametrize(
    ("sentence", "last"),
    [
        ("ጉጉቶች በምሽት አደን ያደርጋሉ እና ምግባቸውን በድምፅ ብቻ ያገኛሉ።", "ይህ እውነት ነው።"),
        ("الو رات کو شکار کرتے ہیں اور آواز سے اپنا شکار ڈھونڈتے ہیں۔", "یہ سچ ہے۔"),
        ("นกแสกออกล่าเหยื่อในเวลาพลบค่ำและหาเหยื่อด้วยเสียง ", "นี่คือเรื่องจริง"),
        ("フクロウは夕暮れに草地で狩りをして、音だけで獲物を見つけます。", "「本当です」"),
    ],
)
def test_an_articles_short_last_sentence_stays_in_any_script(sentence, last):
    assert read(f"{SHARED}<article>{f'<p>{sentence * 4}' * 3}<p>{last}</article>").text.splitlines()[-1] == last


@pytest.mark.parametrize(
    ("page", "title"),
    [
        ("<title>Owls – Field Notes</title><h1>Owls</h1>", "Owls"),
        ("<title>Field Notes » Owls</title><h1><a href='/'>Field Notes</a></h1><h2>Owls</h2>", "Owls"),
        ("<title>json — Tools — Manual 3</title><h1>json — Tools<a href='#j'>¶</a></h1>", "json — Tools"),
        ("<title>Owls | News | The Example</title><h1>Owls</h1>", "Owls"),
        ("<title>Owls | The Example</title>", "Owls"),
        ("<title>フクロウ｜鳥の本</title><h1>フクロウ</h1>", "フクロウ"),
        ("<title>猫头鹰_百科</title><h1>猫头鹰</h1>", "猫头鹰"),
        ('<title>Owls - Birdpedia</title><link rel=search title="Birdpedia (en)" href=/s>', "Owls"),
        ('<title>Birdpedia: Owls</title><meta property="og:site_name" content="Birdpedia">', "Owls"),
        ('<title>Stack (Java SE 17)</title><meta name="generator" content="javadoc/ClassWriter">', "Stack"),
        ('<title>a:owls [Wiki]</title><meta name=generator content=DokuWiki><link rel=search title=Wiki href=/s>'
         "<h1>Wiki</h1><h1>Owls</h1>", "Owls"),
        ("<title>Owls: a field guide</title><h1>Owls</h1>", None),
        ("<title>Owls - a field guide</title><h1>Owls - a field guide</h1>", None),
        ("<title>Paris – Dakar</title><h1>The rally</h1>", None),
        ("<title>Crane (bird)</title><h1>Crane</h1>", None),
    ],
)  # fmt: skip
def test_a_title_loses_the_sites_name_and_nothing_else(page, title):
    assert read(page).title == (title or page[7 : page.index("</title>")])


def test_a_label_is_text_unless_it_is_a_button():
    reading = read(f"""{WIKI}<main><header><label for="toc" role="button">Toggle</label><h1>Owl</h1></header>
        {PARAGRAPHS}<p>Choose <label for="barn">the barn owl</label> if in doubt.</main>""")
    assert reading.text.startswith("Owl\n")
    assert "Choose the barn owl if in doubt." in reading.text
