"""`Collection.evaluate`."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import closing
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, get_args

import numpy as np

from truffler.organise.classify.assignments import AssignmentUpdater
from truffler.organise.evaluate import retrieval
from truffler.organise.evaluate.ground_truth import GroundTruth, LabelFile, users_truth
from truffler.organise.evaluate.pages import PageOrder, round_counts
from truffler.organise.evaluate.plots import plots
from truffler.organise.evaluate.predictions import MethodRunner
from truffler.search.runs import read_queries, token
from truffler.store.store import Store
from truffler.types.arguments import sources_of, texts_of
from truffler.types.classification import Method
from truffler.types.errors import TrufflerError, UsageError
from truffler.types.evaluation import Curves, Evaluation, Measures, SearchMeasures
from truffler.types.hits import Rank
from truffler.types.progress import Progress, silent

if TYPE_CHECKING:
    from truffler.search.searcher import Searcher

log = logging.getLogger(__name__)

METHODS = ("crawl", "filed", *get_args(Method))

File = str | PathLike[str]


class Evaluator:
    """Measures the crawl, the classifier and search against labels. It changes nothing in the collection."""

    def __init__(self, store: Store, searcher: "Searcher") -> None:
        self._store = store
        self._searcher = searcher

    def __call__(
        self,
        labels: File | None = None,
        *,
        label: str | None = None,
        methods: Sequence[str] | str = (),
        against: Sequence[File] | File = (),
        at: Sequence[int] | int = (),
        progress: Progress = silent,
    ) -> Evaluation:
        """Measures the crawl or the classifier against a file of labels, or else against the user's marks.

        `label` takes one label against the rest. `methods` are "crawl" (its keeping), "filed" (the stored concepts) or
        methods of classifying, to be tried. `against` names other collections, and `at` the page counts.
        """
        methods, against, at = texts_of(methods), sources_of(against), [at] if isinstance(at, int) else at
        if unknown := [method for method in methods if method not in METHODS]:
            raise UsageError(f"There is no method {unknown[0]!r}. Choose from {', '.join(METHODS)}.")
        if any(count < 1 for count in at):
            raise UsageError("A page count must be at least 1.")
        file = None if labels is None else LabelFile(Path(labels).expanduser())
        stores = [self._store, *(Store(Path(folder).expanduser()) for folder in against)]
        counts = sorted(at) or round_counts(max(PageOrder(store).total for store in stores))
        rows, curves, about = [], [], []
        for store in stores:
            with closing(store.database):
                updater = AssignmentUpdater(store, progress)
                truth = self._truth(store, updater, file, label, methods)
                runner = MethodRunner(store, updater, truth, progress)
                chosen = list(dict.fromkeys(methods)) or [runner.usual_method(from_file=file is not None)]
                for found, lines in _measured(store, runner, chosen, counts, not at):
                    rows += found
                    parts = [str(store.folder)] * bool(against) + [lines.name] * (len(chosen) > 1 or not against)
                    curves.append(Curves(": ".join(parts), lines.harvest, lines.precision_recall, lines.roc))
                about.append(_about(labels, truth, runner))
        return Evaluation(tuple(rows), tuple(curves), *about[0])

    def plots(self, evaluation: Evaluation) -> dict[str, str]:
        """The harvest, precision-recall and ROC plots as SVG, by those names."""
        return plots(evaluation)

    def search(
        self,
        queries: File,
        judgements: File,
        *,
        ranks: Sequence[Rank] | Rank = ("hybrid",),
        cutoff: int = 10,
        progress: Progress = silent,
    ) -> list[SearchMeasures]:
        """nDCG, MAP, precision and recall of each way of ranking. The queries are not logged."""
        if not 1 <= cutoff <= retrieval.DEPTH:
            raise UsageError(f"The cutoff must be from 1 to {retrieval.DEPTH:,}.")
        asked = read_queries(Path(queries).expanduser())
        judged = retrieval.read_judgements(Path(judgements).expanduser())
        known = {query: grades for query, grades in judged.items() if query in asked}
        if not known:
            raise TrufflerError(f"{judgements} judges none of the queries in {queries}. Give both the same query ids.")
        names = set(map(token, self._store.database.column("select coalesce(source_id, url) from documents")))
        if all(names.isdisjoint(grades) for grades in known.values()):
            raise TrufflerError(f"{judgements} names no document here. Name each by its record's id or its address.")
        if len(known) < len(judged):
            log.warning("%d judged queries are not in %s, and are left out.", len(judged) - len(known), queries)

        def run(rank: Rank) -> Iterator[str]:
            seen = set()
            for line in self._searcher.run(Path(queries).expanduser(), rank=rank, limit=retrieval.DEPTH):
                if (query := line.partition(" ")[0]) not in seen:
                    seen.add(query)
                    progress(f"Searching by {rank}", len(seen), len(asked))
                yield line

        ranks = [ranks] if isinstance(ranks, str) else ranks
        return [retrieval.score_run(run(rank), known, rank, cutoff) for rank in dict.fromkeys(ranks)]

    @staticmethod
    def _truth(
        store: Store, updater: AssignmentUpdater, file: LabelFile | None, label: str | None, methods: Sequence[str]
    ) -> GroundTruth:
        if file:
            return file.truth(store, updater.labels, label)
        # Marks are measured against scores unless a method is named, and without a topic there are none.
        by_marks = bool(methods or store.database.value("select 1 from documents where score not null"))
        truth = users_truth(store, updater.labels, label, by_marks=by_marks)
        if not truth.given and store.database.value("select 1 from documents where mark not null"):
            log.warning("The collection has no topic, so truffler has made no choices to compare with your verdicts.")
        elif not truth.given:
            log.warning("%s has no marks. For precision and recall, mark pages or give a file of labels.", store.folder)
        return truth


def _about(file: File | None, truth: GroundTruth, runner: MethodRunner) -> tuple[str, tuple[str, ...], tuple[str, ...]]:
    """The fields of an `Evaluation` that say what was measured."""
    source = Path(file).name if file else "" if not truth.given else "marks" if truth.is_verdicts else "corrections"
    subjects = () if truth.is_verdicts else tuple(label.name for label in truth.wanted)
    return source, subjects, tuple(sorted(runner.classifiers))


def _measured(
    store: Store, runner: MethodRunner, methods: Sequence[str], counts: Sequence[int], to_the_end: bool
) -> Iterator[tuple[list[Measures], Curves]]:
    pages = PageOrder(store, runner.corrected)
    if not pages.total:
        raise TrufflerError(f"{store.folder} has no pages to evaluate. Crawl or add some first.")
    counts = sorted({min(count, pages.total) for count in [*counts, *[pages.total] * to_the_end]})
    for method in methods:
        ids, decisions = runner.run(method)
        places = np.array([pages.places.get(id, pages.total) for id in ids])
        rows = []
        for count in counts:
            figures = {"harvest": pages.harvest(count), "filed": pages.filed(count)}
            figures |= decisions.among(places <= count).figures()
            rounded = {name: None if value is None else round(value, 4) for name, value in figures.items()}
            rows.append(Measures(str(store.folder), method, count, judged=int((places <= count).sum()), **rounded))
        # The harvest is the collection's, whatever the method, so one line shows it.
        yield rows, Curves(method, pages.curve() if method == methods[0] else (), *decisions.curves())
