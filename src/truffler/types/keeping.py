"""Which documents are kept.

The first of these that applies decides: the user's mark; that the user added it; the `KeepRules`; its score. The column
`kept` of the table `documents` is that formula, and everything else reads the column.
"""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args
from urllib.parse import unquote

PageKind = Literal["content", "listing", "talk", "machinery"]

KINDS: tuple[PageKind, ...] = get_args(PageKind)
UNFETCHED_KINDS: tuple[PageKind, ...] = ("talk", "machinery")
"""Those that are not worth a request unless they are kept. A listing is, for its links."""

DESCRIPTIONS: dict[PageKind, str] = {
    "content": "content",
    "listing": "a listing of other pages",
    "talk": "talk about a page",
    "machinery": "part of the site's machinery",
}


class Ruling(NamedTuple):
    keep: bool
    reason: str


@dataclass(frozen=True, slots=True)
class KeepRules:
    """What a document's kind and URL decide, whatever its score."""

    kinds: tuple[PageKind, ...]
    keep_only: tuple[re.Pattern[str], ...]
    always_keep: tuple[re.Pattern[str], ...]
    never_keep: tuple[re.Pattern[str], ...]

    def ruling(self, kind: PageKind, url: str) -> Ruling | None:
        """None leaves it to the score."""
        if _matches(self.never_keep, url):
            return Ruling(False, "its address matches --never-keep")
        if _matches(self.always_keep, url):
            return Ruling(True, "its address matches --always-keep")
        if self.keep_only and not _matches(self.keep_only, url):
            return Ruling(False, "its address does not match --keep-only")
        if kind not in self.kinds:
            return Ruling(False, f"it is {DESCRIPTIONS[kind]}, and --kinds does not name {kind}")
        return None

    def skips(self, kind: PageKind, url: str) -> bool:
        """Whether a URL that is known to lead to this kind of page goes unrequested."""
        return kind in UNFETCHED_KINDS and kind not in self.kinds and not _matches(self.always_keep, url)


def _matches(patterns: tuple[re.Pattern[str], ...], url: str) -> bool:
    return any(pattern.search(url) or pattern.search(unquote(url)) for pattern in patterns)
