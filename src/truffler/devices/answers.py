"""Turns a device's answer to a lease into an outcome. The outcome is always for the URL that was leased."""

import re
from html import escape

from truffler.agent.errors import WireError
from truffler.agent.html import HtmlLink, HtmlPage
from truffler.agent.web.excerpt import from_text
from truffler.agent.web.fetching import MOST_BYTES
from truffler.agent.web.job import DIGEST_CHARACTERS
from truffler.devices.remote_fetcher import LeaseReply
from truffler.types.outcome import Failed, Fetched, Headers, Outcome, Skipped
from truffler.types.remote import Conversion
from truffler.web import replies, robots

_SKIPPED = {
    "too large": f"It is over a device's limit of {MOST_BYTES:,} bytes.",
    "endless stream": "It is a live feed, or did not end in time.",
    **dict.fromkeys(("image", "audio or video", "unsupported format"), "It holds no text to read."),
}
_TRANSIENT = ("timeout", "unknown host", "connection refused", "connection lost", "connection failed")
_PERMANENT = ("TLS error", "bad reply", "request error")
_NAME = re.compile(r"[a-z-]{1,40}")
_CONTROL = re.compile(rb"[\x00-\x1f\x7f]")
_HTML = (("Content-Type", "text/html; charset=utf-8"),)


def outcome_of(answer: LeaseReply, url: str, device: str) -> Outcome:
    """Raises `WireError` for an answer that no agent gives."""
    message = answer.message
    if "error" in message.fields:
        if (reason := message.text("error")) in _SKIPPED:
            return Skipped(reason, _SKIPPED[reason])
        if reason not in _TRANSIENT + _PERMANENT:
            raise WireError("a request failed for an unknown reason")
        # A phone that has lost its signal finds no host at all, so here that counts as passing.
        return Failed(reason, f"The request was made by the device {device}.", transient=reason in _TRANSIENT)
    status, headers = message.count("status", 999), _headers(message.fields.get("headers", []))
    if not 200 <= status < 300:
        return replies.from_status(url, status, headers)
    cookies = replies.cookies_in(headers)
    if isinstance(answer.content, bytes):
        return Fetched(url, status, replies.archived_headers(headers, answer.content), answer.content, cookies)
    is_opening = message.text("is") == "opening"
    digest = "" if is_opening else message.text("digest")
    if not is_opening and not re.fullmatch(f"[0-9a-f]{{{DIGEST_CHARACTERS}}}", digest):
        raise WireError("a page's digest is malformed")
    body = _rebuilt(from_text(answer.content), headers).encode(errors="replace")
    # It gets no validators, so that a refresh from home brings the original.
    return Fetched(url, status, _HTML, body, cookies, conversion=Conversion(device, digest, is_opening))


def _headers(stated: object) -> Headers:
    def is_header(pair: object) -> bool:
        is_pair = isinstance(pair, list) and len(pair) == 2 and all(isinstance(part, str) for part in pair)
        return is_pair and isinstance(pair, list) and bool(_NAME.fullmatch(pair[0])) and len(pair[1]) < 5000

    if not isinstance(stated, list) or len(stated) > 100 or not all(map(is_header, stated)):
        raise WireError("a reply's headers are malformed")
    raw = ((name.encode(), _CONTROL.sub(b" ", value.encode("latin-1", "replace"))) for name, value in stated)
    return replies.decode_headers(raw)


def _rebuilt(page: HtmlPage, headers: Headers) -> str:
    """A plain page with the excerpt's text and links, which home reads and judges like any other."""
    meta = dict(page.meta)
    directives = robots.header_directives([value for name, value in headers if name == "x-robots-tag"])
    meta["robots"] = ",".join([meta.get("robots", ""), *sorted(directives)]).strip(",")
    meta["tdm-reservation"] = replies.header(headers, "tdm-reservation") or meta.get("tdm-reservation", "")
    parts = [
        "<!doctype html>\n<!-- Not the original: truffler made this from the text that a device sent. -->\n",
        f'<html lang="{escape(meta.pop("lang", ""))}"><meta charset="utf-8"><title>{escape(page.title)}</title>\n',
    ]
    if canonical := meta.pop("canonical", ""):
        parts.append(f'<link rel="canonical" href="{escape(canonical)}">\n')
    for name, value in meta.items():
        if value:
            parts.append(f'<meta {"http-equiv" if name == "refresh" else "name"}="{name}" content="{escape(value)}">\n')
    links: dict[int | None, list[HtmlLink]] = {}
    for link in page.links:
        links.setdefault(link.line, []).append(link)
    parts += ["<body><nav>", " ".join(_link(link, link.anchor) for link in links.get(None, [])), "</nav><main>\n"]
    in_list = False
    for number, (tag, text) in enumerate(page.lines):
        parts.append({(False, True): "<ul>", (True, False): "</ul>"}.get((in_list, tag == "li"), ""))
        parts.append(f"<{tag}>{_linked(text, links.get(number, []))}</{tag}>\n")
        in_list = tag == "li"
    return "".join([*parts, "</ul>" * in_list, "</main>\n"])


def _linked(text: str, links: list[HtmlLink]) -> str:
    """The line with each link around its anchor. One whose anchor is not there, as a picture's is not, comes after."""
    parts, others, at = [], [], 0
    for link in links:
        is_inline = link.anchor and link.kind in ("page", "nofollow")
        if is_inline and (start := text.find(link.anchor, at, at + 5000)) >= 0:
            parts += [escape(text[at:start], False), _link(link, link.anchor)]
            at = start + len(link.anchor)
        else:
            others.append(_link(link, ""))
    return "".join([*parts, escape(text[at:], False), *others])


def _link(link: HtmlLink, text: str) -> str:
    url, title = escape(link.url), "" if text else f' title="{escape(link.anchor)}"'
    if link.kind == "feed":
        return f'<link rel="alternate" type="application/rss+xml" href="{url}">'
    if link.kind == "embed":
        return f'<embed src="{url}" title="{escape(link.anchor)}">'
    relation = ' rel="nofollow"' if link.kind == "nofollow" else ""
    return f'<a href="{url}"{relation}{title}>{escape(text, False)}</a>'
