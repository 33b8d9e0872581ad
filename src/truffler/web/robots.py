"""robots.txt (RFC 9309) and the X-Robots-Tag header."""

import math
import re
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Self, assert_never

from protego import Protego

from truffler.types.errors import UnreadableError
from truffler.types.outcome import Failed, Fetched, Outcome, Redirected, Skipped, Unchanged
from truffler.types.task import Task
from truffler.web.charset import decode_text
from truffler.web.content_encoding import decode_start
from truffler.web.urls import resolve

AGENT = "truffler"
# RFC 9309 section 2.5 asks for at least 500 KiB.
MAX_ROBOTS_BYTES = 1024 * 1024
_MAX_REDIRECTS = 10

_LINE = re.compile(
    r"[ \t]*(?:(?P<agent>user[ _-]?agent)|(?P<allow>allow)|(?P<disallow>di(?:ss?al{1,2}[oa]w|asllow))"
    r"|(?P<delay>crawl[ _-]?delay)|(?P<sitemap>site-?maps?)|(?P<usage>content-usage)|(?P<signal>content-signals?))"
    r"(?:[ \t]*:|[ \t])",
    re.IGNORECASE,
)
_RULES, _USAGE = ("allow", "disallow"), ("usage", "signal")
_TOKEN = re.compile(r"\*(?!\S)|[a-z_-]*")
_SECONDS = re.compile(r"\d*[.,]?\d+")
_DIRECTIVES_WITH_VALUES = ("max-snippet", "max-image-preview", "max-video-preview", "unavailable_after")


@dataclass(frozen=True, slots=True)
class Robots:
    """What one origin's robots.txt says to truffler."""

    delay: float | None = None
    sitemaps: list[str] = field(default_factory=list)
    _rules: Protego | None = None
    usage: list[tuple[str, str]] = field(default_factory=list)
    """The kind ("usage" or "signal") and the value of each Content-Usage and Content-Signal line."""

    @classmethod
    def allow_all(cls) -> Self:
        return cls()

    @classmethod
    def from_outcome(cls, outcome: Outcome) -> Self | None:
        """The rules, given how the request for them ended after redirects. None: nothing may be fetched yet."""
        match outcome:
            case Fetched():
                try:
                    return cls.parse(decode_start(outcome, MAX_ROBOTS_BYTES + 1), url=outcome.url)
                except UnreadableError:
                    return None
            case Failed(status=status):
                # 407 comes from a proxy; 408, 425 and 429 ask to come back later.
                absent = status is not None and 300 <= status < 500 and status not in (407, 408, 425, 429)
                return cls.allow_all() if absent else None
            case Redirected():
                # The redirects never ended, which section 2.3.1.2 lets count as no file.
                return cls.allow_all()
            case Skipped(reason=reason):
                return cls.allow_all() if reason in ("image", "audio or video") else None
            case Unchanged():
                return None
            case _:
                assert_never(outcome)

    @classmethod
    def parse(cls, body: bytes, agent: str = AGENT, url: str | None = None) -> Self:
        """`url` is the file's own URL, against which relative sitemap URLs resolve."""
        lines = list(_lines(body))
        group = _group_for(agent.lower(), lines)
        rules = [f"{name}: {value}" for name, value in group if name in _RULES and value]
        delays = [seconds for name, value in group if name == "delay" and (seconds := _seconds(value)) is not None]
        sitemaps = (resolve(value, url) for name, value in lines if name == "sitemap" and value)
        forbids = any(rule.startswith("disallow") for rule in rules)
        return cls(
            max(delays, default=None),
            list(dict.fromkeys(filter(None, sitemaps))),
            Protego.parse("\n".join(["user-agent: *", *rules])) if forbids else None,
            [line for line in [*takewhile(lambda line: line[0] != "agent", lines), *group] if line[0] in _USAGE],
        )

    def allows(self, url: str) -> bool:
        return self._rules is None or self._rules.can_fetch(url, AGENT)


async def fetch_robots(fetch: Callable[[Task], Awaitable[Outcome]], task: Task) -> Outcome:
    """The outcome of asking for a robots.txt, at the end of its redirects."""
    outcome = await fetch(task)
    for _ in range(_MAX_REDIRECTS):
        if not isinstance(outcome, Redirected):
            break
        outcome = await fetch(replace(task, url=outcome.location))
    return outcome


def _lines(body: bytes) -> Iterator[tuple[str, str]]:
    """The kind and the value of each line that means something."""
    # This charset keeps each byte beyond ASCII as U+F780 to U+F7FF, since rules are compared with URLs byte by byte.
    text = decode_text(body[:MAX_ROBOTS_BYTES], "text/plain; charset=x-user-defined")
    text = re.sub("[\uf780-\uf7ff]", lambda byte: f"%{ord(byte[0]) & 0xFF:02X}", text)
    # Google's parser also skips a byte-order mark that is incomplete.
    lines = re.split(r"\r\n?|\n", re.sub(r"\A(?:%EF(?:%BB)?|\ufeff)+", "", text))
    # Half a rule would match more than the whole.
    for line in lines[:-1] if len(body) > MAX_ROBOTS_BYTES else lines:
        text = line.partition("#")[0]
        if match := _LINE.match(text):
            yield str(match.lastgroup), re.sub(r"[\x00-\x08\x0a-\x1f]", "", text[match.end() :]).strip()


def _group_for(agent: str, lines: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """The lines of all groups that name `agent`, or else of those for "*".

    Protego's own choice differs from the RFC's: it takes "truffle" for "truffler", and any line for a group's end.
    """
    groups: dict[str, list[tuple[str, str]]] = {}
    named: set[str] = set()
    # Crawl-delay, like Content-Usage, ends no group, but is meant only for the agents listed just above it.
    delayed: set[str] = set()
    has_rules = has_delay = False
    for name, value in lines:
        if name == "agent":
            named = set() if has_rules else named
            delayed = set() if has_rules or has_delay else delayed
            has_rules = has_delay = False
            token = match[0] if (match := _TOKEN.match(value.lower())) else ""
            if token and token in (agent, "*"):
                groups.setdefault(token, [])
                named.add(token)
                delayed.add(token)
        elif name != "sitemap":
            has_delay |= name not in _RULES
            has_rules |= name in _RULES
            for token in named if name in _RULES else delayed:
                groups[token].append((name, value))
    return groups.get(agent, groups.get("*", []))


def _seconds(value: str) -> float | None:
    match = _SECONDS.match(value)
    seconds = float(match[0].replace(",", ".")) if match else math.inf
    return seconds if math.isfinite(seconds) else None


def header_directives(values: list[str]) -> frozenset[str]:
    """The directives in X-Robots-Tag headers that apply to truffler, with "none" spelt out."""
    found: set[str] = set()
    for value in values:
        applies = True
        for part in value.lower().split(","):
            name, colon, rest = (piece.strip() for piece in part.partition(":"))
            if colon and name not in _DIRECTIVES_WITH_VALUES and re.fullmatch(r"[a-z*][\w.-]*", name):
                applies, part = name in (AGENT, "*", "robots"), rest
            if applies and not re.search(r"[:\d]", part):
                found.update(re.findall(r"\b(?:no(?!v\b|vember)[a-z]+)\b", part))
    if "none" in found:
        found = found - {"none"} | {"noindex", "nofollow"}
    return frozenset(found)
