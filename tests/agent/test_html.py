import pytest
from hypothesis import given
from hypothesis import strategies as st

from truffler.agent import html
from truffler.agent.html import HtmlLink, read_html

URL = "http://site.test/a/b/page"


def test_the_main_text_leaves_out_menus_and_scripts():
    page = read_html(
        b"<title> Barn\nowls </title><nav><a href=/>Home</a></nav><div class=sidebar>Buy now</div>"
        b"<script>x='<p>'</script>"
        b"<p>One owl hunts</p>loose words<div><h4>Two</h4></div><table><tr><td>a<td><a href=c#d>b</a></table>",
        URL,
    )
    assert (page.title, page.text) == ("Barn owls", "One owl hunts\nloose words\nTwo\na b")
    assert page.links == [HtmlLink("http://site.test/", "Home", "page", None), HtmlLink(URL[:-4] + "c", "b", "page", 3)]


def test_a_wrapper_named_like_a_menu_keeps_its_text():
    assert read_html(b"<div class='with-sidebar'><p>All of the text.</div><p>Bye").text == "All of the text.\nBye"


def test_links_follow_the_base_and_a_bad_one_is_passed_over():
    body = b'<base href="/docs/"><a href="http://[x/">a</a><a href=x.pdf rel="external nofollow">b</a><a href=mailto:x>'
    links = read_html(body + b"<embed src='/R.svc?wsdl'>", URL).links
    assert [(link.url[16:], link.kind) for link in links] == [("/docs/x.pdf", "nofollow"), ("/R.svc?wsdl", "embed")]


@pytest.mark.parametrize(
    ("text", "codec", "head", "content_type"),
    [
        ("بومة", "utf-8", " " * 9000 + "<meta charset=utf-8>", ""),
        ("梟", "cp932", '<script charset=utf-8></script><meta content="text/html; charset=Shift_JIS">', ""),
        ("貓頭鷹", "gbk", "", "text/html; charset=gb2312"),
        ("chouette effraie é", "utf-8", "<meta charset=rot13><meta charset=utf-16>", "text/html; charset=idna"),
        ("сова", "utf-8-sig", "", ""),
    ],
)
def test_encodings(text, codec, head, content_type):
    assert read_html(f"{head}<p>{text}</p>".encode(codec), URL, content_type).text == text


def test_a_page_past_the_limits_is_cut_and_says_so():
    page = read_html(b"<p>" + b"owl " * html.MOST_CHARACTERS)
    assert page.is_cut
    assert read_html(b"<p " + b"a=b " * 20_000 + b">x").is_cut
    assert read_html(b'<img src="' + b"a " * 20_000 + b'">x').text == "x"
    assert not read_html(b"<b>" * 2000 + b"deep").is_cut


PIECES = ["<a href=x>", "</a>", "<p>", "<![", "<!", "<pre>", "<main>", "</main>", "<", "&#", "\0", "owl", "<svg>", " "]


@given(st.lists(st.sampled_from(PIECES), max_size=20))
def test_any_markup_is_read(pieces):
    page = read_html("".join(pieces).encode(), URL)
    assert all(link.line is None or link.line < len(page.lines) for link in page.links)
