"""Puts a page's reading together from its parts."""

import re
from functools import partial

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from truffler.language.detect import detect_language
from truffler.reading.html import emptiness, scripted, selection
from truffler.reading.html.block_pages import block_kind
from truffler.reading.html.genre import Genre, genre_of
from truffler.reading.html.head import Head, read_head
from truffler.reading.html.kinds import page_kind
from truffler.reading.html.layout import Layout, Line
from truffler.reading.html.limits import MAX_LINKS, check_size, limit_markup
from truffler.reading.html.links import find_links
from truffler.reading.html.load_more import load_more_links
from truffler.reading.html.main_text import main_lines
from truffler.reading.html.markdown import write_markdown
from truffler.reading.html.metadata import find_pairs, read_metadata
from truffler.reading.html.notes import Content, separate_notes
from truffler.reading.html.tables import Tables, plain_text
from truffler.reading.html.title import page_title
from truffler.reading.html.walk import lay_out
from truffler.types.reading import Link, Markdown, Original, Reading, ReadOptions
from truffler.web.charset import decode_markup

# XHTML may close these in their start tags, and an HTML parser would take the rest of the page for their content.
_SELF_CLOSED = re.compile(r"<(script|title|textarea|iframe|style|a)(\s[^<>]*)?(?<=[\s\"'te])/>")


def read_html(original: Original, options: ReadOptions, *, careful: bool, put_off: bool = False) -> Reading:
    """`careful` adds Markdown and metadata to the same text and links. `put_off` defers the Markdown and pairs."""
    tree = parse_page(original, options)
    root = tree.root
    if root is None:
        return Reading("html")
    head = read_head(tree, root, original.url)
    genre, is_chosen = genre_of(tree, head), bool(options.select or options.between)
    layout, tables, lines = _main_text(tree, root, head, genre, options, styled=careful)
    content = separate_notes(lines, layout, is_chosen=is_chosen)
    text = plain_text(content.text, tables)
    target, is_redirect = head.refresh()
    later = [Link(target)] if target and not is_redirect else []
    reading = Reading(
        "html",
        title=page_title(head, layout, original.url),
        description=head.first("description", "og:description", "dc.description", "twitter:description"),
        text=text,
        language=detect_language(text or head.title, head.language),
        links=_links(layout, content.text, head, [*later, *load_more_links(tree, original.body, head.base)]),
        canonical=(canonical := head.related("canonical")),
        is_alias=canonical not in (None, original.url) and head.is_wiki_redirect(),
        is_wiki=head.is_wiki(),
        full_text=head.full_text(),
        aliases=head.aliases(),
        redirect=target if is_redirect and target != original.url else None,
        robots=head.robots(),
    )
    if careful:
        reading.metadata = read_metadata(tree, head, content.text)
    # A page is not empty just because the user's choice matches little of it.
    whole = main_lines(layout, head.title, Genre.UNKNOWN, tables) if is_chosen else content.text
    whole_text = plain_text(whole, tables) if is_chosen else text
    reading.needs_browser = not reading.redirect and emptiness.needs_browser(tree, head, layout.lines, whole_text)
    reading.is_error_page = emptiness.is_error_page(head.title, whole, whole_text)
    reading.block = block_kind(original.body, tree, head, layout.lines, whole, whole_text)
    if reading.needs_browser and not is_chosen and (carried := _carried_in_json(head, options, styled=careful)):
        layout, tables, content = carried
        reading.text = plain_text(content.text, tables)
        reading.language = detect_language(reading.text, head.language)
        in_text = find_links(layout, content.text, head.base)
        reading.links = list(({link.url: link for link in reading.links} | in_text).values())[:MAX_LINKS]
    elif original.url:
        reading.kind = page_kind(original.url, tree, head, layout, whole)
    if careful:
        if is_chosen and not lines:
            reading.metadata["unmatched"] = "--select" if options.select else "--between"
        writer = partial(_markdown, content, layout, tables, head.base)
        if put_off:
            reading.write_markdown = writer
        else:
            reading.set_markdown(writer())
    return reading


def _markdown(content: Content, layout: Layout, tables: Tables, base: str) -> Markdown:
    pairs = find_pairs(content.text, layout, tables)
    return write_markdown(content, layout, tables, base)._replace(pairs=pairs)


def parse_page(original: Original, options: ReadOptions) -> LexborHTMLParser:
    return _tree(_source(original, options))


def _source(original: Original, options: ReadOptions) -> str:
    check_size(original.body)
    source = decode_markup(original.body, original.content_type, original.url)
    if "xhtml" in original.content_type or source.startswith("<?xml"):
        source = _SELF_CLOSED.sub(r"<\1\2></\1>", source)
    return selection.mark_source(source, options.between) if options.between else source


def _tree(source: str) -> LexborHTMLParser:
    tree = LexborHTMLParser(limit_markup(source), options=LexborDocumentOptions.WO_EVENTS)
    if tree.tags("template"):
        if "shadowroot" in source:
            source = scripted.with_components(source)
            tree = LexborHTMLParser(limit_markup(source), options=LexborDocumentOptions.WO_EVENTS)
        scripted.place_segments(tree)
    return tree


def _main_text(
    tree: LexborHTMLParser, root: LexborNode, head: Head, genre: Genre, options: ReadOptions, *, styled: bool
) -> tuple[Layout, Tables, list[Line]]:
    chosen = selection.selected(tree, options.select) if options.select else set()
    dropped = selection.selected(tree, options.drop, "--drop") if options.drop else set()
    layout = lay_out(root, styled=styled, chosen=chosen, dropped=dropped)
    tables, lines = Tables(layout), layout.lines
    if not (options.select or options.between):
        return layout, tables, main_lines(layout, head.first("og:title") or head.title, genre, tables)
    if options.between:
        lines = selection.lines_between(lines, options.between)
        selection.remove_marks(layout)
    return layout, tables, selection.selected_lines(lines, layout, chosen) if options.select else lines


def _carried_in_json(head: Head, options: ReadOptions, *, styled: bool) -> tuple[Layout, Tables, Content] | None:
    """The article that an empty page holds as data for its script."""
    if not (article := scripted.article_in_json(head)) or not (root := (tree := _tree(f"<main>{article}")).root):
        return None
    layout, tables, lines = _main_text(tree, root, head, Genre.REFERENCE, options, styled=styled)
    return layout, tables, separate_notes(lines, layout, is_chosen=False)


def _links(layout: Layout, lines: list[Line], head: Head, others: list[Link]) -> list[Link]:
    in_body = find_links(layout, lines, head.base)
    declared = [*head.links(), *others]
    links = {link.url: link for link in declared}
    for url, link in in_body.items():
        links[url] = link._replace(kind="feed") if url in links and links[url].kind == "feed" else link
    return list(links.values())[:MAX_LINKS]
