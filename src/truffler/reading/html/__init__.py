"""Reads a web page."""

from ada_url import join_url
from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from truffler.model.errors import UsageError
from truffler.model.reading import Link, Original, Reading, ReadOptions
from truffler.reading.encoding import decode_text


def check_options(options: ReadOptions) -> None:
    try:
        LexborHTMLParser("<p>").css(options.select or "p")
    except SelectolaxError:
        raise UsageError(f"{options.select!r} is not a CSS selector. Try one such as 'div.content'.") from None


def read_html(original: Original, options: ReadOptions, *, careful: bool) -> Reading:
    tree = LexborHTMLParser(decode_text(original.body, original.content_type, markup=True))
    tree.strip_tags(["script", "style"])
    title, main = tree.css_first("title"), tree.css_first(options.select or "main") or tree.body
    inside = {node.mem_id for node in main.css("a[href]")} if main else set()
    links: dict[str, Link] = {}
    for node in tree.css("a[href]"):
        try:
            url = join_url(original.url, node.attrs.sget("href")).partition("#")[0]
        except ValueError:
            continue
        if url.startswith("http"):
            links.setdefault(url, Link(url, " ".join(node.text().split()), in_main=node.mem_id in inside))
    text = " ".join(main.text(separator=" ").split()) if main else ""
    return Reading("html", title.text().strip() if title else "", "", text, text * careful, links=[*links.values()])
