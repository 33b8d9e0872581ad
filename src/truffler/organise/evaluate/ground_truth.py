"""What is known to be right: a file of labels, a list of wanted pages, or the user's marks and corrections."""

import logging
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from truffler.organise.classify.examples import LABEL_COLUMNS, Examples, labels_in
from truffler.organise.classify.labels import Label, LabelResolver, label_key
from truffler.reading import records, tables
from truffler.reading.columns import BadRow, Columns
from truffler.store.store import Store
from truffler.types.errors import TrufflerError, UnreadableError, UsageError
from truffler.web import urls

log = logging.getLogger(__name__)

YES, NO = Label("relevant", "relevant"), Label("irrelevant", "irrelevant")

_VERDICTS = dict.fromkeys(("1", "yes", "y", "true", "keep", "kept", "relevant", "on topic", "on-topic"), YES)
_VERDICTS |= dict.fromkeys(("0", "no", "n", "false", "drop", "dropped", "irrelevant", "not relevant"), NO)
_VERDICTS |= dict.fromkeys(("-1", "off topic", "off-topic"), NO)
_COLUMNS = {
    "document": (*records.COLUMNS["url"], "url", "address", "page", "path", "file", "file name"),
    "id": records.COLUMNS["id"],
    "label": (*LABEL_COLUMNS, "relevant", "relevance", "mark", "keep", "verdict", "judgement", "judgment", "on topic"),
}
_ROWS_NAMED = 10
_REMEDY = "Give a table with the columns url (or id) and label."


@dataclass(frozen=True)
class GroundTruth:
    given: dict[int, tuple[Label, ...]]
    """By document."""
    wanted: list[Label]
    """The labels that are measured, each against the rest."""

    @property
    def is_verdicts(self) -> bool:
        return self.wanted == [YES]


class _Row(NamedTuple):
    line: int
    names: list[str]
    labels: list[str]


class LabelFile:
    """A user's table of documents and their labels, or list of relevant documents."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._rows: list[_Row] = []
        has_column, headerless = False, ["document", "label"]
        try:
            for row in tables.rows(path, _COLUMNS, headerless=headerless):
                if isinstance(row, BadRow):
                    log.warning("%s, %s. That row is left out.", path, row)
                elif names := [name for name in (row.identifier("id"), row.identifier("document")) if name]:
                    self._rows.append(_Row(row.line, names, labels_in(row)))
                    is_named = "label" in Columns(_COLUMNS).present(row.source)
                    has_column |= is_named and list(row.source) != headerless
                    if row.others and not is_named:
                        raise UnreadableError("missing column", f"none of {', '.join(row.source)[:200]} is label")
        except UnreadableError as error:
            raise TrufflerError(f"Cannot read labels from {path} ({error}). {_REMEDY}") from None
        if not self._rows:
            raise TrufflerError(f"{path} names no document. {_REMEDY}")
        if has_column and not any(row.labels for row in self._rows):
            raise TrufflerError(
                f"The label column of {path} is empty. Fill it in, or delete it if all the pages listed are relevant."
            )

    def truth(self, store: Store, labels: LabelResolver, only: str | None) -> GroundTruth:
        written = list(dict.fromkeys(name for row in self._rows for name in row.labels))
        found = self._found(store)
        # Only rows that name a document decide this, so a row of totals does not turn 1 and 0 into subjects.
        if _are_verdicts([name for _, row in found for name in row.labels]):
            if only is None or _verdict(only) == YES:
                return self._verdicts(found)
            if _verdict(only):
                raise UsageError(f"{self._path} says yes or no, and yes is what is measured. Leave out --label.")
        given: dict[int, list[str]] = defaultdict(list)
        for id, row in found:
            given[id] += row.labels
        if only is not None and written:
            known = dict.fromkeys(map(labels, written))
            if not any(labels(only).concept in labels.with_broader(label.concept) for label in known):
                some = ", ".join(label.name for label in list(known)[:8])
                raise UsageError(f'No row of {self._path} has the label "{only}". Give one of its labels: {some}.')
        if only is not None and not written:
            raise UsageError(f"{self._path} lists pages without labels. Leave out --label.")
        if not written:
            return GroundTruth(
                {id: (YES if id in given else NO,) for id in store.documents.ids(kept_only=False)}, [YES]
            )
        given = {id: names for id, names in given.items() if names}
        if not given:
            raise TrufflerError(f"No row of {self._path} gives a label to a document of {store.folder}. {_REMEDY}")
        return _classes({id: tuple(dict.fromkeys(map(labels, names))) for id, names in given.items()}, labels, only)

    def _verdicts(self, found: list[tuple[int, _Row]]) -> GroundTruth:
        given: dict[int, tuple[Label, ...]] = {}
        unclear = []
        for id, row in found:
            verdict, *others = {_verdict(name) for name in row.labels} or {None}
            if verdict and not others:
                given[id] = (verdict,)
            elif row.labels:
                unclear.append(row)
        for row in unclear[:_ROWS_NAMED]:
            log.warning(
                '%s, line %s (%s): "%s" is neither yes nor no. That row is left out.',
                *(self._path, row.line, row.names[-1][:200], "; ".join(row.labels)[:80]),
            )
        if more := unclear[_ROWS_NAMED:]:
            log.warning("So are %s more rows.", f"{len(more):,}")
        return GroundTruth(given, [YES])

    def _found(self, store: Store) -> list[tuple[int, _Row]]:
        """The rows that name a document, each with that document's id."""
        ids = _by_name(store)
        given, missing = [], []
        for row in self._rows:
            if found := next((ids[form] for name in row.names for form in _forms(name) if form in ids), None):
                given.append((found, row))
            else:
                missing.append(row.names[-1])
        if not given:
            raise TrufflerError(
                f"No row of {self._path} names a document of {store.folder}; the first is {missing[0][:200]}. "
                "Name each by its address, its path or its record's id."
            )
        if missing:
            log.warning(
                "%s lacks %s of the %s documents in %s, such as %s. The figures are for the others.",
                *(store.folder, f"{len(missing):,}", f"{len(self._rows):,}", self._path, missing[0][:200]),
            )
        return given


def users_truth(store: Store, labels: LabelResolver, only: str | None, *, by_marks: bool) -> GroundTruth:
    """The marks; failing these, or for one label, or unless `by_marks`, the corrections."""
    marks = store.database.execute("select id, mark from documents where mark is not null").fetchall()
    if marks and by_marks and only is None:
        return GroundTruth({id: (YES if mark else NO,) for id, mark in marks}, [YES])
    corrections = Examples(store).corrections(labels)
    if only is not None and not corrections:
        raise UsageError("--label needs a file of labels. Give one, as in: truffler evaluate labels.csv --label Birds")
    return _classes(corrections, labels, only) if corrections else GroundTruth({}, [YES])


def _are_verdicts(names: list[str]) -> bool:
    """Whether labels say yes or no, perhaps with some such as "maybe" among them, and do not name subjects."""
    verdicts = [verdict for name in names if (verdict := _verdict(name))]
    if any(name.isdecimal() and not _verdict(name) for name in names):
        # Among numbered classes, 0 and 1 are two classes like the others.
        return len(verdicts) >= 0.9 * len(names)
    return len(set(verdicts)) == 2 or 2 * len(verdicts) >= len(names) > 0


def _verdict(text: str) -> Label | None:
    key = label_key(text)
    with suppress(ValueError):
        key = f"{float(key.replace(',', '.')):g}"
    return _VERDICTS.get(key)


def _classes(given: dict[int, tuple[Label, ...]], labels: LabelResolver, only: str | None) -> GroundTruth:
    return GroundTruth(given, sorted(set().union(*given.values())) if only is None else [labels(only)])


def _by_name(store: Store) -> dict[str | int, int]:
    """Each document by all that a file may call it. `Documents.find` scans the addresses anew for every name."""
    database = store.database
    ids: dict[str | int, int] = {}
    for id, url, source_id in database.execute("select id, url, source_id from documents order by id desc"):
        ids |= {f"#{id}": id, url: id, source_id or url: id}
        if url.startswith(("http://", "https://")):
            ids[urls.key(url)] = id
    addresses = {row[0]: row[1:] for row in database.execute("select id, key, target, document from addresses")}
    for key, target, document in addresses.values():
        for _ in range(20):
            if target is not None:
                _, target, document = addresses[target]
        if document is not None:
            ids.setdefault(key, document)
    return ids


def _forms(name: str) -> list[str | int]:
    forms: list[str | int] = [name]
    if "://" not in name and "\0" not in name:
        forms.append(Path(name).resolve().as_uri())
    try:
        url = urls.parse_user_url(name)
    except UsageError:
        return forms
    return [*forms, urls.key(url), *([] if "://" in name else [urls.key("http://" + url.partition("://")[2])])]
