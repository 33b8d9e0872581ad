"""Puts a page's reading together from its parts."""

import re
from functools import partial

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from truffler.language.detect import detect_language
from truffler.reading.html import emptiness, selection
from truffler.reading.html.block_pages import block_kind
from truffler.reading.html.head import MAX_VALUE_CHARACTERS, Head, read_head
from truffler.reading.html.layout import Layout, Line, lay_out
from truffler.reading.html.limits import MAX_LINKS, check_size, limit_markup
from truffler.reading.html.links import find_links
from truffler.reading.html.main_text import main_lines
from truffler.reading.html.markdown import write_markdown
from truffler.reading.html.metadata import find_pairs, read_metadata
from truffler.reading.html.tables import Tables, plain_text
from truffler.types.reading import Link, Original, Reading, ReadOptions
from truffler.web.charset import decode_markup

_SOCIAL_TAGS = ("og:title", "og:type", "twitter:card", "article:published_time")
# XHTML may close these in their start tags, and an HTML parser would take the rest of the page for their content.
_SELF_CLOSED = re.compile(r"<(script|title|textarea|iframe|style|a)(\s[^<>]*)?(?<=[\s\"'te])/>")


def read_html(original: Original, options: ReadOptions, *, careful: bool, put_off: bool = False) -> Reading:
    """`careful` adds Markdown and metadata to the same text and links. `put_off` defers the Markdown."""
    tree = _parse(original, options)
    root = tree.root
    if root is None:
        return Reading("html")
    head = read_head(tree, root, original.url)
    chosen = selection.selected(tree, options.select) if options.select else set()
    layout = lay_out(root, styled=careful, chosen=chosen)
    lines = _content(layout, head, options, chosen)
    tables = Tables(layout)
    text = plain_text(lines, tables)
    target, is_redirect = head.refresh()
    reading = Reading(
        "html",
        title=_title(head, layout),
        description=head.first("description", "og:description", "dc.description", "twitter:description"),
        text=text,
        language=detect_language(text or head.title, head.language),
        links=_links(layout, lines, head, None if is_redirect else target),
        canonical=(canonical := head.related("canonical")),
        is_alias=canonical not in (None, original.url) and head.is_wiki_redirect(),
        aliases=head.aliases(),
        redirect=target if is_redirect and target != original.url else None,
        robots=head.robots(),
    )
    if careful:
        writer = partial(write_markdown, lines, layout, tables, head.base)
        reading.markdown, reading.write_markdown = ("", writer) if put_off else (writer(), None)
        reading.metadata = read_metadata(tree, head)
        if pairs := find_pairs(lines, layout, tables):
            reading.metadata["pairs"] = pairs
    if options.select or options.between:
        # A page is not empty just because the user's choice matches little of it.
        lines = main_lines(layout, head.title, has_social_tags=False)
        text = plain_text(lines, tables)
    reading.needs_browser = not reading.redirect and emptiness.needs_browser(tree, head, layout.lines, text)
    reading.is_error_page = emptiness.is_error_page(head.title, lines, text)
    reading.block = block_kind(original.body, tree, head, layout.lines, lines, text)
    return reading


def _parse(original: Original, options: ReadOptions) -> LexborHTMLParser:
    check_size(original.body)
    source = decode_markup(original.body, original.content_type, original.url)
    if "xhtml" in original.content_type or source.startswith("<?xml"):
        source = _SELF_CLOSED.sub(r"<\1\2></\1>", source)
    if options.between:
        source = selection.mark_source(source, options.between)
    return LexborHTMLParser(limit_markup(source), options=LexborDocumentOptions.WO_EVENTS)


def _content(layout: Layout, head: Head, options: ReadOptions, chosen: set[int]) -> list[Line]:
    if not (options.select or options.between):
        return main_lines(layout, head.first("og:title") or head.title, has_social_tags=bool(head.first(*_SOCIAL_TAGS)))
    lines = layout.lines
    if options.between:
        lines = selection.lines_between(lines, options.between)
        selection.remove_marks(layout)
    return selection.selected_lines(lines, layout, chosen) if options.select else lines


def _title(head: Head, layout: Layout) -> str:
    """The title without the site's name, where the page shows which part that is."""
    title = head.first("citation_title") or head.title or head.first("og:title", "dc.title")
    headings = (layout.lines[box.start].text for box in layout.boxes if box.tag == "h1" and box.end > box.start)
    if not title:
        return next(headings, "")[:MAX_VALUE_CHARACTERS]
    if site := head.first("og:site_name"):
        for separator in (" | ", " - ", " – ", " — ", " · ", " :: "):
            title = title.removesuffix(separator + site)
    return title


def _links(layout: Layout, lines: list[Line], head: Head, later_target: str | None) -> list[Link]:
    in_body = find_links(layout, lines, head.base)
    declared = [*head.links(), *([Link(later_target)] if later_target else [])]
    links = {link.url: link for link in declared}
    for url, link in in_body.items():
        links[url] = link._replace(kind="feed") if url in links and links[url].kind == "feed" else link
    return list(links.values())[:MAX_LINKS]
