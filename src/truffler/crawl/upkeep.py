"""`remove` and `diff`."""

import difflib
from collections.abc import Sequence

from truffler.crawl.coordinator import sole_crawl
from truffler.ingest.finisher import Stage
from truffler.model.errors import TrufflerError, UsageError
from truffler.model.progress import Progress
from truffler.store import removal
from truffler.store.store import Store


def remove(
    store: Store, names: Sequence[str | int], sites: Sequence[str], stages: Sequence[Stage], progress: Progress
) -> list[int]:
    if not names and not sites:
        raise UsageError("Name the documents to remove, or a site with --site.")
    with sole_crawl(store):
        ids = {store.documents.find(name) for name in names}
        for site in sites:
            ids.update(removal.documents_of_site(store, site))
        if ids:
            removal.remove(store, sorted(ids), progress)
    for stage in stages:
        stage(store)
    return sorted(ids)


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
