"""Formats that are text to begin with: plain text, JSON, YAML, CSV, Markdown and XML."""

import io
import json
import re
from contextlib import suppress
from typing import Any

from truffler.reading.documents import delimited
from truffler.reading.documents.builder import TextBuilder, one_line, printable
from truffler.reading.documents.embedded_html import add_html
from truffler.reading.documents.paragraph_writer import shifted, with_scripts
from truffler.reading.escaping import code_fence
from truffler.reading.xml import Element, attribute, local_name, parse_xml, text_of
from truffler.types.reading import Original, Reading
from truffler.web.charset import decode_text

_FRONT_MATTER = re.compile(r"---[ \t]*\n(\w[\w -]*:.*?)\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_FIELD = re.compile(r"^(\w[\w -]*):(?=\s)(.*(?:\n+[] -].*)*)", re.M)
_XML_BREAKS = frozenset({
    "br", "lb", "l", "p", "para", "div", "title", "head", "li", "item", "list-item", "td", "th", "cell", "entry",
})  # fmt: skip
_RISES = {"sup": 1, "superscript": 1, "sub": -1, "subscript": -1}
_XML_METADATA = {"title": "title", "article-title": "title", "author": "author", "creator": "author", "date": "date"}


def _decoded(original: Original) -> str:
    return printable(decode_text(original.body, original.content_type))


def read_text(original: Original, kind: str) -> Reading:
    text = _decoded(original).strip()
    if kind == "json" and "\\u" in text:
        # Escaped letters could not be searched for.
        with suppress(ValueError, RecursionError):
            text = printable(json.dumps(json.loads(text), ensure_ascii=False, indent=1))
    builder = TextBuilder(original.url)
    builder.block(text)
    return builder.reading(kind, structured=False)


def read_csv(original: Original, kind: str) -> Reading:
    builder = TextBuilder(original.url)
    builder.table(row.cells for row in delimited.split(io.StringIO(_decoded(original))))
    return builder.reading(kind)


def read_markdown(original: Original, kind: str) -> Reading:
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

    builder = TextBuilder(original.url)
    source = _decoded(original).lstrip("\n")
    if front := _FRONT_MATTER.match(source):
        _front_matter(front[1], builder)
        source = source[front.end() :]
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    _markdown_blocks(SyntaxTreeNode(parser.parse(source)), builder, -1)
    return builder.reading(kind)


def _front_matter(source: str, builder: TextBuilder) -> None:
    """Each field is read alone, so that one that is not valid YAML costs no other."""
    for name, stated in _FIELD.findall(source):
        key, value = {"lang": "language", "tags": "keywords"}.get(name.lower(), name.lower()), _simple_value(stated)
        if key in ("title", "description", "language", "author", "date", "keywords"):
            builder.set_metadata(**{key: value})
        else:
            builder.pairs([(name, value)])


def _simple_value(stated: str) -> str:
    """A text or a flat list. The parser's events are not built into values, so aliases have no way to multiply."""
    import yaml

    if not re.match(r"""\s*["'\[>|]| *\n""", stated):
        return one_line(stated)
    texts, collections = [], 0
    try:
        for event in yaml.parse(stated, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
            collections += isinstance(event, yaml.CollectionStartEvent)
            if collections > 1 or isinstance(event, yaml.MappingStartEvent):
                return ""
            if isinstance(event, yaml.ScalarEvent):
                texts.append(event.value)
    except yaml.YAMLError:
        return one_line(stated)
    return one_line("; ".join(texts))


def _markdown_blocks(parent: Any, builder: TextBuilder, depth: int) -> None:
    for node in parent.children:
        if node.type == "heading":
            builder.heading(_inline(node, builder), int(node.tag[1]))
        elif node.type == "paragraph" and depth >= 0:
            builder.item(_inline(node, builder), depth)
        elif node.type == "paragraph":
            builder.paragraph(_inline(node, builder))
        elif node.type == "table":
            builder.table([_inline(cell, builder) for cell in row.children] for part in node.children for row in part)
        elif node.type in ("fence", "code_block"):
            fence = code_fence(node.content, 3)
            builder.block(node.content.rstrip(), f"{fence}\n{node.content.rstrip()}\n{fence}")
        elif node.type == "html_block":
            add_html(node.content, builder)
        else:
            _markdown_blocks(node, builder, depth + node.type.endswith("_list"))


def _inline(block: Any, builder: TextBuilder) -> str:
    def words(parent: Any) -> str:
        pieces, rise = [], 0
        for node in parent.walk():
            if node.type == "html_inline" and (tag := re.match(r"<(/?)(su[bp])\b", node.content.lower())):
                rise = 0 if tag[1] else _RISES[tag[2]]
            pieces.append(shifted(_piece(node), rise))
        return with_scripts("".join(pieces))

    text = words(block)
    for node in block.walk():
        if node.type == "link":
            builder.link(str(node.attrs["href"]), words(node), text)
    return text


def _piece(node: Any) -> str:
    if node.type == "html_inline":
        # Tags are the only way to break a line in a table's cell.
        return "\n" if re.match(r"</?(?:br|p|li|div)[\s/>]", node.content, re.I) else ""
    breaks = {"softbreak": " ", "hardbreak": "\n"}
    return str(node.content) if node.type in ("text", "code_inline") else breaks.get(node.type, "")


def read_xml(original: Original, kind: str) -> Reading:
    root = parse_xml(original.body, recover=True)
    builder = TextBuilder(original.url)
    builder.set_metadata(language=attribute(root, "lang"))
    _xml_blocks(root, builder)
    for element in root.iter():
        if key := _XML_METADATA.get(local_name(element).lower()):
            builder.set_metadata(**{key: " ".join(element.itertext())[:300]})
        if target := attribute(element, "href"):
            builder.link(target, text_of(element)[:300])
    return builder.reading(kind, structured=False)


def _xml_blocks(element: Element, builder: TextBuilder) -> None:
    """An element with words of its own is a paragraph. One that has only attributes gives their values."""
    if (element.text or "").strip() or any((child.tail or "").strip() for child in element):
        builder.paragraph(one_line(_xml_words(element)))
    elif len(element):
        for child in element:
            _xml_blocks(child, builder)
    else:
        builder.paragraph(" ".join(element.values()))


def _xml_words(element: Element) -> str:
    words = (element.text or "") + "".join(_xml_words(child) + (child.tail or "") for child in element)
    words = with_scripts(shifted(words, _RISES.get(local_name(element).lower(), 0)))
    return f" {words} " if local_name(element).lower() in _XML_BREAKS else words
