"""Text that is in the reply, but that a browser or a script has yet to put in its place."""

import json
import re
from collections.abc import Iterator
from html import escape
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from truffler.reading.html.head import Head

MAX_SEGMENTS = 200
MAX_JSON_CHARACTERS = 5_000_000

_TEMPLATE = re.compile(r"<(/?)template(?=[\s>])([^<>]*)>", re.I)
_SEGMENT = re.compile(r"([\w-]*)S:([0-9a-f]+)")
_STATE = re.compile(r"\s*(?:window\.|self\.|var |let |const )?__\w+__\s*=\s*(?=\{)")
_BODY_KEY = re.compile(r"(?:article|post|story)?_?(?:body|content|html|text|markdown)_?(?:html|text)?", re.I)
_MARKUP = re.compile(r"</(?:p|div|li|h[1-6])>|<br\b", re.I)
_LEAST_BODY = 200
_MAX_DEPTH = 30


def with_components(source: str) -> str:
    """The source with each declarative shadow root, which a parser keeps as an inert template, as an element."""
    open_roots: list[bool] = []

    def rewrite(tag: re.Match[str]) -> str:
        if tag[1]:
            return "</shadow-root>" if open_roots and open_roots.pop() else tag[0]
        open_roots.append("shadowroot" in tag[2])
        return "<shadow-root>" if open_roots[-1] else tag[0]

    return _TEMPLATE.sub(rewrite, source)


def place_segments(tree: LexborHTMLParser) -> None:
    """Moves the segments that React streams at the end of a page over their placeholders, as its script would."""
    for segment in tree.css('[id*="S:"]')[:MAX_SEGMENTS]:
        if not (found := _SEGMENT.fullmatch(segment.id or "")):
            continue
        prefix, number = found.groups()
        if "hidden" in segment.attributes:
            del segment.attrs["hidden"]
        place = tree.css_first(f'template[id="{prefix}B:{number}"], template[id="{prefix}P:{number}"]')
        if place is None:
            continue
        children = list(segment.iter(include_text=True))
        for child in children:
            place.insert_before(child)
        for node in [*children, *(_fallback(place) if "B:" in (place.id or "") else [])]:
            node.decompose(recursive=False)


def _fallback(placeholder: LexborNode) -> list[LexborNode]:
    """What shows while the segment loads: the nodes up to the comment that closes the boundary."""
    nodes: list[LexborNode] = []
    depth, node = 0, placeholder.next
    while node:
        comment = node.comment_content or "" if node.is_comment_node else ""
        depth += comment.startswith("$") - (comment == "/$")
        if depth < 0:
            return nodes
        nodes.append(node)
        node = node.next
    return []


def article_in_json(head: Head) -> str:
    """The HTML of the article that an empty page carries as JSON for its script, or "".

    It is the body of the object whose title is the page's, or else the only long body that there is.
    """
    bodies = {body: title for data in _data(head) for title, body in _bodies(data, 0)}
    titled = [body for body, title in bodies.items() if title and title.casefold() in head.title.casefold()]
    return max(titled or (bodies if len(bodies) == 1 else [""]), key=len)


def _data(head: Head) -> Iterator[Any]:
    for script in head.scripts[:100]:
        text = script.text()
        state = _STATE.match(text)
        if _LEAST_BODY < len(text) <= MAX_JSON_CHARACTERS and (state or "json" in script.attrs.sget("type")):
            try:
                yield json.JSONDecoder(strict=False).raw_decode(text[state.end() if state else 0 :].lstrip())[0]
            except (ValueError, RecursionError):
                continue


def _bodies(value: Any, depth: int) -> Iterator[tuple[str, str]]:
    """The title and the HTML of each object that has a long body."""
    if depth > _MAX_DEPTH:
        return
    for item in value if isinstance(value, list) else ():
        yield from _bodies(item, depth + 1)
    for key, item in value.items() if isinstance(value, dict) else ():
        if _BODY_KEY.fullmatch(key) and len(body := _as_html(item)) >= _LEAST_BODY:
            title = value.get("title") or value.get("headline") or value.get("name")
            title = title.get("rendered") if isinstance(title, dict) else title
            yield title.strip() if isinstance(title, str) else "", body.encode(errors="replace").decode()
        else:
            yield from _bodies(item, depth + 1)


def _as_html(body: Any) -> str:
    """A body is HTML, plain text, or a list of rich-text blocks, and may be wrapped in an object."""
    if isinstance(body, dict):
        body = next((body[key] for key in ("rendered", "html", "content", "blocks") if key in body), None)
    if isinstance(body, str):
        if _MARKUP.search(body):
            return body
        paragraphs = body.split("\n")
    else:
        paragraphs = ["".join(_texts(block, 0)) for block in body] if isinstance(body, list) else []
    return "".join(f"<p>{escape(paragraph)}</p>" for paragraph in paragraphs if paragraph.strip())


def _texts(block: Any, depth: int) -> Iterator[str]:
    if depth > _MAX_DEPTH:
        return
    if isinstance(block, list):
        for child in block:
            yield from _texts(child, depth + 1)
    elif isinstance(block, dict):
        text = block.get("text") or block.get("value")
        yield from [text] if isinstance(text, str) else _texts(block.get("children") or block.get("content"), depth + 1)
