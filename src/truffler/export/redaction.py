"""What may leave a collection. Exports, the report, the server and the MCP tools all pass through `Redactor`."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import fields, is_dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar, cast

from truffler.frontier.url_filter import SEED
from truffler.store import local_paths
from truffler.store.database import Database
from truffler.store.urls import SETTLED
from truffler.types.document import Document
from truffler.web import urls
from truffler.web.secrets import is_plain, without_secrets

REMOVED = "(removed)"
"""Stands in for the address of a removed page."""

Value = TypeVar("Value")

_FILE_URL = re.compile(r"""file://[^\s<>"]*[^\s<>".,:;)']""")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_WILDCARD = re.compile(r"\.[*+]|[*^$]")
_WEB = ("http://", "https://")


class Redactor:
    """Hides secrets in addresses, local folders, and removed addresses. It caches, so make one for each output."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._selecting: dict[tuple[str, str], bool] = {}
        self.with_secret_links = 0
        """How many of the documents so far had a link that needed redacting."""

    def document(self, document: Document) -> Document:
        """Its `url` becomes the public one. `path` stays, for the user who asks for it by name."""
        found_on = None if self.is_removed(document.found_on or "") else document.found_on
        shown = replace(document, url=document.public_url, found_on=found_on, path=None)
        shown = self.value(shown)
        self.with_secret_links += shown.links != document.links
        if len(shown.markdown) != len(document.markdown) and "anchors" in shown.metadata:
            shown.metadata["anchors"] = list(self._moved_anchors(document))
        return replace(shown, path=document.path)

    def value(self, value: Value) -> Value:
        """A copy of a dataclass, a list or a dict, with `text` applied to every string in it."""
        return cast(Value, self._value(value))

    def text(self, text: str, *, keep_length: bool = False) -> str:
        """An address, or a text with some in it. With `keep_length`, offsets into the text still hold."""

        def shortened(match: re.Match[str]) -> str:
            # A page may well speak of a file: address. Only those of this collection's own files are private.
            is_private = match[0] == text or match[0].startswith(self._added_folders)
            return self._local(match[0]).ljust(len(match[0]) * keep_length) if is_private else match[0]

        if "file://" in text:
            text = _FILE_URL.sub(shortened, text)
        return without_secrets(text, self._selects, keep_length=keep_length)

    def address(self, url: str) -> str:
        """For an address in the record of a crawl, such as a seed, which may be that of a removed page."""
        return REMOVED if self.is_removed(url) else self.text(url)

    def policy(self, policy: dict[str, Any]) -> dict[str, Any]:
        """An engine's key may have any name, so its whole query goes. Patterns lose secrets and removed pages."""
        shown = self.value(policy)
        if engine := shown.get("search_engine"):
            shown["search_engine"] = engine.partition("?")[0]
        for name in ("include", "exclude", "keep_only", "always_keep", "never_keep"):
            if shown.get(name):
                shown[name] = [self._pattern(pattern) for pattern in policy[name]]
        return shown

    def is_removed(self, url: str) -> bool:
        return url.startswith(_WEB) and bool(self._removed) and urls.key(url) in self._removed

    def is_shared(self, public_url: str) -> bool:
        """Whether several documents have this address once it is redacted."""
        return public_url in self._shared

    def _moved_anchors(self, document: Document) -> Iterator[list[int | str]]:
        """Its anchors, with their offsets in the redacted Markdown."""
        last = moved = 0
        for offset, anchor in document.metadata["anchors"]:
            last, moved = offset, moved + len(self.text(document.markdown[last:offset]))
            yield [moved, anchor]

    def _value(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, list | tuple):
            return type(value)(map(self._value, value))
        if isinstance(value, dict):
            return {self._value(name): self._value(item) for name, item in value.items()}
        if is_dataclass(value) and not isinstance(value, type):
            return replace(value, **{field.name: self._value(getattr(value, field.name)) for field in fields(value)})
        return value

    def _pattern(self, pattern: str) -> str:
        literals = _WILDCARD.split(pattern.replace("\\", ""))
        if self._names_only_removed(max(literals, key=len)):
            return REMOVED
        # Each literal part may be a whole URL, or begin at a parameter.
        parts = [part for literal in literals for part in (literal, "?" + literal.removeprefix("re:"))]
        return pattern if all(without_secrets(part) == part for part in parts) else "(a pattern with a secret)"

    def _names_only_removed(self, literal: str) -> bool:
        query = "select min(reason is 'removed') from addresses where instr(url, ?)"
        return bool(self._removed and literal and self._database.value(query, literal))

    def _local(self, address: str) -> str:
        if not local_paths.is_local(address):
            return address
        query, (file, mark, anchor) = "select relative_path from documents where url = ?", address.partition("#")
        known: str | None = self._database.value(query, address)
        if not known and mark and (whole := self._database.value(query, file)):
            return f"{whole}#{anchor}"
        return known or local_paths.relative_path(address) or ""

    def _selects(self, url: str, name: str, value: str) -> bool:
        """Whether a parameter such as `sid` or `key` chooses the page at this path, and so is no secret."""
        if not url.startswith(_WEB):
            return False
        known = self._session_parameters.get(urls.origin(url), [])
        if name.lower() in known or f"{name}={value}" in known:
            return False
        path = _path_of(url)
        if (path, name) not in self._selecting:
            self._selecting[path, name] = self._tells_documents_apart(path, name)
        return self._selecting[path, name] or self._is_page_id(path, name, value)

    def _tells_documents_apart(self, path: str, name: str) -> bool:
        """Whether most documents at `path` with such a value differ from another in it alone, and in their text."""
        parameter = re.compile(rf"(?<=[?&;]){re.escape(name)}=([^&]*)")
        texts = defaultdict(list)
        query = "select url, coalesce(duplicate_of, id) from documents where url >= ?1 || ';' and url < ?1 || '@'"
        for url, text in self._database.execute(query, path):
            if (found := parameter.search(url)) and not is_plain(found[1]):
                texts[parameter.sub("", url)].append(text)
        distinct = sum(len(set(group)) for group in texts.values() if len(set(group)) > 1)
        return 2 * distinct > sum(map(len, texts.values()))

    def _is_page_id(self, path: str, name: str, value: str) -> bool:
        """Whether a crawl followed a link with this UUID and met it at no other path, as it would a session id."""
        field = f"{name}={value}"
        if not (_UUID.fullmatch(value) and urls.possible_sessions(f"?{field}")):
            return False
        return self._linked_paths.get(value) == {path}

    @cached_property
    def _linked_paths(self) -> dict[str, set[str]]:
        """By UUID, the paths of the crawl's URLs that carry it. One in a seed may be the user's own session."""
        paths = defaultdict(set)
        for url, via in self._database.execute("select url, via from addresses where url like '%=%-%-%-%-%'"):
            for value in urls.possible_sessions(url).values():
                paths[value].add(_path_of(url) if via != SEED else "")
        return paths

    @cached_property
    def _session_parameters(self) -> dict[str, list[str]]:
        """By site, those that a crawl has found not to change a page."""
        return dict(self._database.settings.session_parameters)

    @cached_property
    def _added_folders(self) -> tuple[str, ...]:
        roots = map(Path, self._database.settings.added_roots)
        return tuple(root.as_uri().rstrip("/") + "/" for root in roots if root.is_absolute())

    @cached_property
    def _removed(self) -> set[int]:
        """The keys of removed addresses, but for those that were added again."""
        return set(
            self._database.column(
                f"select key from addresses a where {SETTLED} and state = 'skipped' and reason = 'removed' "
                "and not exists (select 1 from documents where url = a.url)"
            )
        )

    @cached_property
    def _shared(self) -> set[str]:
        counts = Counter(map(self.text, self._database.column("select url from documents")))
        return {url for url, count in counts.items() if count > 1}


def _path_of(url: str) -> str:
    """The URL up to its parameters."""
    return re.split("[?;#]", url, maxsplit=1)[0]


def public_model(name: str | None) -> str | None:
    """A model that is a local folder goes by the folder's name."""
    return Path(name).name if name and Path(name).is_absolute() else name
