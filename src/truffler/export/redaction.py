"""What may leave a collection. Exports, the report, the server and the MCP tools all pass through `Redactor`."""

import re
from collections import Counter, defaultdict
from dataclasses import fields, is_dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar, cast

from truffler.store import local_paths
from truffler.store.database import Database
from truffler.store.urls import SETTLED
from truffler.types.document import Document
from truffler.web import urls
from truffler.web.secrets import without_secrets

REMOVED = "(removed)"
"""Stands in for the address of a removed page."""

Value = TypeVar("Value")

_FILE_ADDRESS = re.compile(r"""file://[^\s<>"]*[^\s<>".,:;)']""")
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
            text = _FILE_ADDRESS.sub(shortened, text)
        return without_secrets(text, self._selects, keep_length=keep_length)

    def address(self, url: str) -> str:
        """For an address in the record of a crawl, such as a seed, which may be that of a removed page."""
        return REMOVED if self.is_removed(url) else self.text(url)

    def policy(self, policy: dict[str, Any]) -> dict[str, Any]:
        """An engine's key may have any name, so its whole query goes. So does a pattern that names a removed page."""
        shown = self.value(policy)
        if engine := shown.get("search_engine"):
            shown["search_engine"] = engine.partition("?")[0]
        for name in ("include", "exclude"):
            if patterns := shown.get(name):
                shown[name] = [REMOVED if self._names_only_removed(pattern) else pattern for pattern in patterns]
        return shown

    def is_removed(self, url: str) -> bool:
        return url.startswith(_WEB) and bool(self._removed) and urls.key(url) in self._removed

    def is_shared(self, public_url: str) -> bool:
        """Whether several documents have this address once it is redacted."""
        return public_url in self._shared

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

    def _names_only_removed(self, pattern: str) -> bool:
        literal = max(re.split(r"[*^$]|\.[*+]", pattern.replace("\\", "")), key=len)
        query = "select min(reason is 'removed') from addresses where instr(url, ?)"
        return bool(self._removed and literal and self._database.value(query, literal))

    def _local(self, address: str) -> str:
        if not local_paths.is_local(address):
            return address
        known: str | None = self._database.value("select relative_path from documents where url = ?", address)
        return known or local_paths.relative_path(address) or ""

    def _selects(self, address: str, name: str) -> bool:
        """Whether most of a site's documents with this parameter differ from another in it alone, and in their text."""
        site = urls.origin(address)
        known = self._session_parameters.get(site, [])
        if name.lower() in known or any("=" in field and field in address for field in known):
            return False
        if (site, name) not in self._selecting:
            parameter = re.compile(rf"(?<=[?&;]){re.escape(name)}=[^&]*")
            texts = defaultdict(list)
            for url, text in self._database.execute(
                "select url, coalesce(duplicate_of, id) from documents "
                "where url >= ?1 || '/' and url < ?1 || '0' and instr(url, ?2 || '=')",
                *(site, name),
            ):
                if parameter.search(url):
                    texts[parameter.sub("", url)].append(text)
            distinct = sum(len(set(group)) for group in texts.values() if len(set(group)) > 1)
            self._selecting[site, name] = 2 * distinct > sum(map(len, texts.values()))
        return self._selecting[site, name]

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


def public_model(name: str | None) -> str | None:
    """A model that is a local folder goes by the folder's name."""
    return Path(name).name if name and Path(name).is_absolute() else name
