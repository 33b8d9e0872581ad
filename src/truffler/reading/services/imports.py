"""The files to which one description refers. Whoever reads it decides where they may come from."""

import re
from collections.abc import Callable
from urllib.parse import quote, urljoin

from truffler.web import urls

MAX_IMPORTS = 200
MAX_DEPTH = 4
"""How deep the fields of a parameter are followed."""

STANDARD = ("http://www.w3.org/", "https://www.w3.org/", "http://schemas.xmlsoap.org/")
"""The standards' own schemas say nothing of a service, and are never asked for."""

_IMPORT = re.compile(rb"""<(?:[\w.-]+:)?(?:import|include|redefine)\s[^<>]*?[lL]ocation\s*=\s*["']([^"'<>]+)""")
_REF = re.compile(rb"""\$ref["']?\s*:\s*["']?([^\s"'#,{}]+)""")
_FIELDS_A_MESSAGE = 300
_FIELDS_IN_ALL = 300_000

Loader = Callable[[str], bytes | None]


class Imports:
    """Loads the files that a service description refers to, up to a limit, and collects warnings."""

    def __init__(self, base: str = "", loader: Loader | None = None, locate: Callable[[str], str] = str) -> None:
        self.base = base
        self.wanted: dict[str, bool] = {}
        """Each URL asked for, and whether it was to be had."""
        self.warnings: dict[str, None] = {}
        self._loader = loader
        self.locate = locate
        """Where a file's URL redirected. The file's own references are relative to that."""

    def within(self, base: str) -> "Imports":
        """For another description that this one leads to. The two share one limit."""
        inner = Imports(self.locate(base), self._loader, self.locate)
        inner.wanted = self.wanted
        return inner

    def get(self, url: str) -> bytes | None:
        if url not in self.wanted and len(self.wanted) >= MAX_IMPORTS:
            self.warn(f"only the first {MAX_IMPORTS} files that it refers to were read")
            return None
        body = self._loader(url) if self._loader else None
        self.wanted[url] = body is not None
        if body is None:
            self.warn(f"{url}, to which it refers, was not read")
        return body

    def warn(self, warning: str) -> None:
        if len(self.warnings) < 20:
            self.warnings[warning[:400]] = None


def join(base: str, reference: str) -> str:
    """The URL that `reference` names, without its fragment. With no base it may stay relative."""
    reference = reference.strip().partition("#")[0].replace("\\", "/")
    if not reference:
        return base
    if base.startswith("device://") and ":" not in reference:
        # `urljoin` resolves only against the schemes that it knows.
        return join("file" + base.removeprefix("device"), reference).replace("file", "device", 1)
    try:
        return urls.resolve(reference, base if is_web(base) else None) or urljoin(
            base, quote(reference, "/:%?=&!", errors="replace")
        )
    except ValueError:
        return "about:invalid"


def imported_by(body: bytes, base: str) -> list[str]:
    """The files to which a part of a description refers. It is a quick look, which needs none of the other parts."""
    stated = dict.fromkeys(_IMPORT.findall(body) + _REF.findall(body))
    found = (join(base, text.decode(errors="replace").replace("&amp;", "&").replace("\\/", "/")) for text in stated)
    return [url for url in found if not url.startswith(STANDARD)][:MAX_IMPORTS]


def is_web(url: str) -> bool:
    return url.startswith(("http://", "https://"))


class FieldBudget:
    """Types that refer to each other can unfold into millions of fields. This says when to stop unfolding."""

    def __init__(self) -> None:
        self._in_all = _FIELDS_IN_ALL
        self._in_message = _FIELDS_A_MESSAGE

    def renew(self) -> None:
        self._in_message = _FIELDS_A_MESSAGE

    def spend(self, fields: int) -> None:
        self._in_all -= fields
        self._in_message -= fields

    def charge(self, parameters: int) -> None:
        """For an operation's own parameters, which leave their fields' share of the message as it is."""
        self._in_all -= parameters

    @property
    def is_exhausted(self) -> bool:
        """Even without their fields there are too many parameters, so no more operations should be read."""
        return self._in_all < -_FIELDS_IN_ALL

    def permits(self, depth: int) -> bool:
        return depth < MAX_DEPTH and self._in_message > 0 and self._in_all > 0
