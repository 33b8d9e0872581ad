"""`Collection.classify`."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import get_args

from truffler.ingest.model_choice import settle_model
from truffler.ontology.loading import default_ontology
from truffler.organise.classify.assignments import AssignmentUpdater
from truffler.organise.classify.examples import Examples, read_records
from truffler.organise.classify.labels import Label, LabelResolver, label_key
from truffler.organise.classify.sites import site_categories
from truffler.store.concepts import ConceptTable
from truffler.store.store import Store
from truffler.types.classification import ClassifyResult, Method, SiteCategory, TrainResult
from truffler.types.document import Document
from truffler.types.errors import TrufflerError, UsageError
from truffler.types.progress import Progress, silent

log = logging.getLogger(__name__)

MAX_LABELS = 2_000
_NAMED = 10


class Classifier:
    """Classifies, trains and takes corrections. Call it to classify the kept documents."""

    def __init__(self, open_store: Callable[..., Store]) -> None:
        self._open = open_store

    def __call__(
        self, *, method: Method | None = None, threshold: float | str | None = None, progress: Progress = silent
    ) -> ClassifyResult:
        """Files the kept documents. A method or a threshold that is given holds for later documents too.

        `threshold="none"` takes back one that was given.
        """
        check_choices(method, threshold)
        store = self._open()
        database = store.database
        _choose(store, method, threshold, progress)
        with database.transaction():
            if ConceptTable(database).version is None and not Examples(store).labels_in_use(LabelResolver(None)):
                log.warning(
                    "The collection has no ontology and no examples, so it gets the default ontology. "
                    "`truffler ontology add FILE` gives it yours."
                )
                ConceptTable(database).save(default_ontology())
        updater = AssignmentUpdater(store, progress)
        updater.update(thorough=True)
        kept = "from assignments join documents on id = document where kept and gone_at is null"
        return ClassifyResult(
            updater.method_in_use,
            database.settings.classify_threshold,
            database.value("select count(*) from documents where kept and gone_at is null"),
            database.value(f"select count(distinct document) {kept}"),
            dict(map(tuple, database.execute(f"select label, count(*) {kept} group by label order by 2 desc, 1"))),
            tuple(site_categories(database, updater.labels)),
        )

    def train(
        self,
        file: str | PathLike[str],
        *,
        method: Method | None = None,
        threshold: float | str | None = None,
        replace: bool = False,
        model: str | None = None,
        progress: Progress = silent,
    ) -> TrainResult:
        """Learns from a table of labelled texts, beside earlier ones unless `replace`, and files the documents anew."""
        check_choices(method, threshold)
        records, problems = read_records(Path(file).expanduser())
        store = self._open(create=True)
        ontology = ConceptTable(store.database).load()
        examples, labels = Examples(store), LabelResolver(ontology)
        given = ({} if replace else examples.labels()) | {key: record.labels for key, record in records.items()}
        counts = Counter(label for names in given.values() for label in dict.fromkeys(map(labels, names)))
        _check_labels(counts, file)
        for label in counts:
            if label.concept == label.name and (paths := labels.paths(label.name)):
                log.warning("%s It stays a label of its own.", _ambiguity(label.name, paths))
        if ontology and (unmatched := [label.name for label in counts if not labels.senses(label.concept)]):
            more = f" and {len(unmatched) - _NAMED:,} more" if unmatched[_NAMED:] else ""
            log.warning("Not in the ontology, so labels of their own: %s%s.", "; ".join(unmatched[:_NAMED]), more)
        settle_model(store, model)
        examples.store(records, replace=replace)
        _choose(store, method, threshold, progress)
        updater = AssignmentUpdater(store, progress)
        updater.update()
        names = {label.name: count for label, count in counts.most_common()}
        matched = sum(label.concept != label.name for label in counts)
        return TrainResult(updater.method_in_use, len(given), names, matched, tuple(problems))

    def forget(self, *, progress: Progress = silent) -> int:
        """Removes the training records, and says how many there were. Corrections stay."""
        store = self._open()
        with store.database.transaction():
            count = len(Examples(store).labels())
            Examples(store).store({}, replace=True)
            store.database.settings.classify_method = "auto"
        AssignmentUpdater(store, progress).update()
        return count

    def correct(
        self, names: Sequence[str | int] | str | int, labels: Sequence[str] | str, *, progress: Progress = silent
    ) -> list[Document]:
        """Files documents under these labels for good, and learns from that. No labels takes a correction back."""
        store = self._open()
        database = store.database
        named = [names] if isinstance(names, str | int) else names
        ids = list(dict.fromkeys(map(store.documents.find, named)))
        with database.transaction():
            chosen = _resolved([labels] if isinstance(labels, str) else labels, store)
            for id in ids:
                if chosen and not database.value("select kept from documents where id = ?", id):
                    raise TrufflerError(f"Only kept documents are filed. Keep #{id} first, with `truffler mark`.")
            Examples(store).set_corrections(ids, chosen)
        AssignmentUpdater(store, progress).update()
        return list(store.documents.load(ids))

    def sites(self) -> list[SiteCategory]:
        """Each site's overall category, the largest site first."""
        database = self._open().database
        return site_categories(database, LabelResolver(ConceptTable(database).load()))


def check_choices(method: str | None, threshold: float | str | None) -> None:
    if method is not None and method not in get_args(Method):
        raise UsageError(f"There is no method {method!r}. Choose from {', '.join(get_args(Method))}.")
    if threshold is not None:
        _confidence(threshold)


def _confidence(threshold: float | str) -> float | None:
    if str(threshold).strip().lower() == "none":
        return None
    with suppress(ValueError):
        if 0 <= float(threshold) <= 1:
            return float(threshold)
    raise UsageError(f"The threshold is a confidence, so give one from 0 to 1, or 'none', not {threshold}.")


def _choose(store: Store, method: Method | None, threshold: float | str | None, progress: Progress) -> None:
    if method is not None:
        AssignmentUpdater(store, progress).training_data().require(method)
        store.database.settings.classify_method = method
    if threshold is not None:
        store.database.settings.classify_threshold = _confidence(threshold)


def _check_labels(counts: Counter[Label], file: object) -> None:
    if len(counts) < 2:
        raise TrufflerError(
            f'Every example in {file} has the label "{next(iter(counts)).name}". Add examples of another.'
        )
    if len(counts) > MAX_LABELS:
        raise TrufflerError(
            f"{file} makes {len(counts):,} labels, and the limit is {MAX_LABELS:,}. Check which column is named label."
        )


def _resolved(names: Sequence[str], store: Store) -> list[Label]:
    ontology, examples = ConceptTable(store.database).load(), Examples(store)
    labels = LabelResolver(ontology)
    # Labels that are in use lend their spelling.
    used = examples.labels_in_use(labels)
    for name in names:
        if not label_key(name):
            raise UsageError("A label cannot be empty. Give one after --as.")
        if len(paths := labels.paths(name)) > 1:
            raise UsageError(_ambiguity(name, paths))
        if ontology and not paths and labels(name) not in used:
            log.warning('The ontology has no concept "%s", so it becomes a label of its own.', name)
    return list(dict.fromkeys(map(labels, names)))


def _ambiguity(name: str, paths: list[str]) -> str:
    return f'"{name}" names {len(paths)} concepts. Write the one that you mean: {"; ".join(paths[:5])}.'
