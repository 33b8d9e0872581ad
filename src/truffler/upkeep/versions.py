"""`diff`: how a document's text has changed."""

import difflib

from truffler.store.store import Store
from truffler.types.errors import TrufflerError


def diff(store: Store, name: str | int, version: int | None) -> str:
    """A unified diff from `version`, by default the one before the current one, to the current text."""
    document = store.documents.get(store.documents.find(name))
    rows = store.database.execute("select number, fetched_at, text from versions where document = ?", document.id)
    versions = {number: (f"version {number}\t{date}", text) for number, date, text in rows}
    current = max(versions)
    if version is not None and version not in versions:
        raise TrufflerError(f"{document.url} has no version {version}. Its versions go from 1 to {current}.")
    label, text = versions[version or max(1, current - 1)]
    old = document.text if text is None else text
    lines = difflib.unified_diff(
        old.splitlines(), document.text.splitlines(), label, versions[current][0], n=1, lineterm=""
    )
    return "\n".join(lines)
