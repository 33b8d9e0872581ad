"""The uses that a publisher reserves: TDMRep (W3C), Content-Usage (IETF aipref) and Content-Signal."""

import json
import re
from collections.abc import Sequence
from functools import lru_cache

from protego import Protego

from truffler.types.errors import UnreadableError
from truffler.types.outcome import Fetched
from truffler.web.content_encoding import decode

TDM = "tdm-reservation"
TDMREP_PATH = "/.well-known/tdmrep.json"

Rule = tuple[str, list[str]]
"""A pattern of paths, as in robots.txt, and what is reserved there."""

_MOST_RULES = 500
_MOST_BYTES = 1_000_000
_REFUSED = re.compile(r"""(?:^|[\s,])([a-z][a-z0-9_-]{0,30})\s*=\s*"?(no?)\b""")


def refused_uses(statement: str) -> list[str]:
    """The preferences that say no, in the site's own words: `train-ai=n`, `ai-train=no`."""
    return [f"{use}={answer}" for use, answer in _REFUSED.findall(statement.lower())][:20]


def in_headers(reply: Fetched) -> set[str]:
    stated = ",".join([*reply.all_headers("Content-Usage"), *reply.all_headers("Content-Signal")])
    return {*refused_uses(stated), *([TDM] if (reply.header("TDM-Reservation") or "").strip() == "1" else [])}


def robots_rules(values: Sequence[str]) -> list[Rule]:
    """The rules of a robots.txt's lines of one kind. The longest path decides, so it comes first."""
    by_path: dict[str, list[str]] = {}
    for value in values[:_MOST_RULES]:
        path = value.split()[0] if value.startswith("/") else "/"
        by_path.setdefault(path, []).extend(refused_uses(value.removeprefix(path)))
    return sorted(by_path.items(), key=lambda rule: -len(rule[0]))


def tdmrep_rules(reply: Fetched) -> list[Rule]:
    """The rules of a tdmrep.json, in its order. A reply that is something else has none."""
    try:
        listed = json.loads(decode(reply, _MOST_BYTES))
    except (UnreadableError, ValueError, RecursionError):
        return []
    return [
        ("/" + rule["location"].strip().removeprefix("/"), [TDM] if rule.get(TDM) in (1, "1") else [])
        for rule in (listed if isinstance(listed, list) else [listed])[:_MOST_RULES]
        if isinstance(rule, dict) and isinstance(rule.get("location"), str)
    ]


def reserved_by(rules: Sequence[Rule], url: str) -> list[str]:
    """What the first rule that matches `url` reserves."""
    return next((uses for path, uses in rules if path == "/" or not _barring(path).can_fetch(url, "*")), [])


@lru_cache(maxsize=2048)
def _barring(path: str) -> Protego:
    return Protego.parse(f"user-agent: *\ndisallow: {'%20'.join(path.split())}")
