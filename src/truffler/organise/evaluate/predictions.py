"""Gets each method's answers for one collection. Nothing in the collection's filing is changed."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, cast

import numpy as np

from truffler.ingest.vectors import of_crawled
from truffler.language.keyphrases import keyphrases
from truffler.language.words import terms
from truffler.organise import samples
from truffler.organise.classify.assignments import AssignmentUpdater
from truffler.organise.classify.examples import Example, Examples, key_of
from truffler.organise.classify.labels import Label, LabelResolver
from truffler.organise.evaluate.ground_truth import GroundTruth
from truffler.organise.evaluate.measures import Decisions
from truffler.steering import unmarked
from truffler.store.store import Store
from truffler.types.classification import Method
from truffler.types.errors import TrufflerError
from truffler.types.progress import Progress

if TYPE_CHECKING:
    from truffler.organise.classify.methods import ClassifierModel, TrainingData

log = logging.getLogger(__name__)

FOLDS = 5

_BATCH = 250


@dataclass(frozen=True, slots=True)
class PredictedLabels:
    concepts: Sequence[str]
    """Those that the method gives, best first."""
    scores: dict[str, float]


class MethodRunner:
    """Runs each method on the labelled documents, never with a model that was trained on their labels."""

    def __init__(self, store: Store, updater: AssignmentUpdater, truth: GroundTruth, progress: Progress) -> None:
        self._store = store
        self._updater = updater
        self._truth = truth
        self._progress = progress
        self._notified: set[str] = set()
        self.classifiers: set[str] = set()
        """The methods of classifying whose answers have been taken."""

    def usual_method(self, *, from_file: bool) -> str:
        """What to measure if the user names no method."""
        truth, database = self._truth, self._store.database
        if truth.is_verdicts:
            return "crawl"
        if not from_file:
            return "auto"
        is_filed = bool(database.value("select 1 from assignments"))
        if len(truth.wanted) == 1 and (topic := database.settings.topic):
            (label,) = truth.wanted
            own, of_topic = (set(terms(text, "en")) for text in (label.name, topic["words"]))
            if label.concept in database.settings.topic_concepts or (own and own <= of_topic):
                return "crawl"
            self._notice(
                f'"{label.name}" is not the topic, "{topic["words"]}", so the classifier is measured. '
                "If it does stand for the topic, ask for the method crawl."
            )
            if not is_filed:
                return "auto"
        return "auto" if is_filed and not self._untaught else "filed"

    @cached_property
    def corrected(self) -> set[int]:
        """The documents that users have filed."""
        return set(Examples(self._store).corrections(self._updater.labels))

    def run(self, method: str) -> tuple[list[int], Decisions]:
        """The documents that are judged, and the decisions on them."""
        truth = self._truth
        if not truth.given:
            answers = {}
        elif method == "crawl":
            answers = self._of_crawl()
        elif method == "filed":
            answers = self._as_filed()
        else:
            answers = self._of_method(cast(Method, method))
        return list(answers), decisions(truth, answers, self._updater.labels)

    def _of_crawl(self) -> dict[int, PredictedLabels]:
        """What the score decides, with the marks on the labelled documents withheld."""
        if len(self._truth.wanted) != 1:
            raise TrufflerError(
                "A crawl keeps or drops, and the labels are of several kinds. Name its topic's with --label."
            )
        topic = self._truth.wanted[0].concept
        judged = unmarked.scores_of(self._store, self._truth.given)
        answers = {id: PredictedLabels([topic] * passes, {topic: score}) for id, (score, passes) in judged.items()}
        if not answers:
            raise TrufflerError(
                f"No labelled document of {self._store.folder} has a score, since it has no topic. Give it one with "
                "`truffler topic`, or evaluate a classifier with --method."
            )
        return answers

    def _as_filed(self) -> dict[int, PredictedLabels]:
        """The stored concepts of the documents whose labels the classifier was not given."""
        database = self._store.database
        filed: dict[int, dict[str, float]] = {id: {} for id in self._untaught}
        if taught := len(self._fileable) - len(filed):
            self._notice(f"{taught:,} labelled documents are training records or were corrected, and are left out.")
            if not filed:
                raise TrufflerError(
                    "The classifier has learned from every labelled document. Label others, or try it by "
                    "cross-validation with --method auto."
                )
        for id, concept, confidence in database.execute(
            "select document, concept, confidence from assignments order by rank"
        ):
            if id in filed:
                filed[id][self._updater.labels(concept).concept] = confidence
        if not database.value("select 1 from assignments") or not filed:
            raise TrufflerError(
                "The classifier has filed none of the labelled documents. Run `truffler classify` first, or try a "
                "method with --method auto."
            )
        self._check_labels_are_known()
        self.classifiers.add(self._updater.method_in_use)
        return {
            id: PredictedLabels(list(scores), _totals(scores, self._updater.labels, self._truth.wanted))
            for id, scores in filed.items()
        }

    def _check_labels_are_known(self) -> None:
        """A label that the classifier has never heard of scores 0, which may be a matter of spelling."""
        labels = self._updater.labels
        taught = {label.concept for label in Examples(self._store).labels_in_use(labels)}
        unknown = [w.name for w in self._truth.wanted if w.concept not in taught and not labels.senses(w.concept)]
        named = ", ".join(f'"{name}"' for name in unknown[:8])
        if len(unknown) == len(self._truth.wanted):
            raise TrufflerError(
                f"The classifier has no concept or training label such as {named}. Use its names in the file, or try "
                "a method on these labels with --method auto."
            )
        if unknown:
            self._notice(f"The classifier lacks {len(unknown):,} of the labels, which count as missed: {named}.")

    def _of_method(self, method: Method) -> dict[int, PredictedLabels]:
        from truffler.organise.classify.methods import ClassifierModel

        answers: dict[int, PredictedLabels] = {}
        for training_data, tested in self._rounds(method):
            training_data.require(method)
            model = ClassifierModel.fit(method, training_data, self._progress)
            self.classifiers.add(model.method)
            # Yes and no exclude each other, so the likelier one stands.
            threshold = 0.5 if self._truth.is_verdicts else self._store.database.settings.classify_threshold
            answers |= answers_of(model, tested, threshold, self._updater.labels, self._truth.wanted)
            self._progress(f"Trying {method}", len(answers), len(self._judged))
        return answers

    def _rounds(self, method: Method) -> Iterator[tuple["TrainingData", list[samples.Sample]]]:
        """What to learn from and what to test on. No document is tested by a model that has had its label."""
        truth, judged, texts = self._truth, self._judged, _keys(self._judged)
        training_data = replace(
            self._training_data,
            corrected=[e for e in self._training_data.corrected if texts.isdisjoint(_keys([e.sample]))],
        )
        if method == "similarity":
            if truth.is_verdicts:
                raise TrufflerError(
                    "The method similarity needs labels that name subjects. Leave it out, or give such labels."
                )
            names = sorted(set(truth.wanted).union(*truth.given.values()))
            yield replace(training_data, names=names), judged
            return
        unseen = [e for e in training_data.records if texts.isdisjoint(_keys([e.sample]))]
        if len(unseen) < len(training_data.records):
            self._notice(
                f"{len(training_data.records) - len(unseen):,} training records are labelled documents, "
                "and are left out."
            )
        taught = {
            above for e in unseen for label in e.labels for above in self._updater.labels.with_broader(label.concept)
        }
        if taught.intersection(label.concept for label in truth.wanted):
            yield replace(training_data, records=unseen), judged
            return
        self._notice(
            f"There are no training records for these labels, so methods are tried by {FOLDS}-fold cross-validation."
        )
        # Dealt in order of label, so that every fold has its share of each. Copies of one text stay in one fold.
        ordered = sorted(judged, key=lambda sample: truth.given[sample.id])
        folds = {key: n % FOLDS for n, key in enumerate(dict.fromkeys(key_of(s.title, s.text) for s in ordered))}
        dealt = [(folds[key_of(sample.title, sample.text)], sample) for sample in judged]
        for fold in sorted(set(folds.values())):
            taught_now = [Example(sample, truth.given[sample.id]) for n, sample in dealt if n != fold]
            if len({label for example in taught_now for label in example.labels}) < 2:
                raise TrufflerError(
                    "Too few documents are labelled to try a method. Label at least two of each of two kinds."
                )
            yield replace(training_data, records=taught_now, corrected=[]), [sample for n, sample in dealt if n == fold]

    def _notice(self, text: str) -> None:
        if text not in self._notified:
            self._notified.add(text)
            log.warning("%s", text)

    @cached_property
    def _fileable(self) -> list[int]:
        return [id for id in samples.ready_ids(self._store) if id in self._truth.given]

    @cached_property
    def _untaught(self) -> list[int]:
        """The labelled documents that can be filed, less the training records, the corrected ones and their copies."""
        examples, labels = Examples(self._store), self._updater.labels
        taught = _keys(example.sample for example in [*examples.records(labels), *examples.corrected(labels)])
        batches = samples.batches(self._store, self._fileable)
        return [sample.id for batch in batches for sample in batch if taught.isdisjoint(_keys([sample]))]

    @cached_property
    def _training_data(self) -> "TrainingData":
        return self._updater.training_data()

    @cached_property
    def _judged(self) -> list[samples.Sample]:
        """Only kept pages have a vector, which would give the crawl's verdict away. So the others get one too."""
        judged = samples.load(self._store, sorted(self._truth.given))
        encoder = self._training_data.encoder
        for n, sample in enumerate(judged):
            if encoder and sample.vector is None:
                keywords = keyphrases(sample.title, sample.text, sample.language, encoder)
                judged[n] = replace(sample, vector=of_crawled(encoder, sample.title, sample.text, keywords))
                self._progress("Reading the dropped pages", n + 1, len(judged))
        return judged


def _keys(texts: Iterable[samples.Sample]) -> set[str]:
    """Digests of each text with and without its title, since a document may have a title that its record lacks."""
    return {key_of(title, s.text) for s in texts for title in ([s.title, ""] if s.text.strip() else [s.title])}


def answers_of(
    model: "ClassifierModel",
    tested: Sequence[samples.Sample],
    threshold: float | None,
    labels: LabelResolver,
    wanted: Sequence[Label],
) -> dict[int, PredictedLabels]:
    # The confidences of `similarity` take in those of narrower concepts already.
    hierarchy = LabelResolver(None) if model.method == "similarity" else labels
    lines = [hierarchy.with_broader(label.concept) for label in model.labels]
    within = np.array([[label.concept in line for label in wanted] for line in lines], np.float32)
    answers = {}
    for start in range(0, len(tested), _BATCH):
        batch = tested[start : start + _BATCH]
        for sample, row in zip(batch, model.confidences(batch), strict=True):
            given = [model.labels[n].concept for n in model.choose(row, threshold)]
            scores = zip((label.concept for label in wanted), (row @ within).tolist(), strict=True)
            answers[sample.id] = PredictedLabels(given, dict(scores))
    return answers


def _totals(scores: dict[str, float], labels: LabelResolver, wanted: Sequence[Label]) -> dict[str, float]:
    """For each wanted label, the sum over it and its narrower concepts."""
    totals: dict[str, float] = defaultdict(float)
    for concept, score in scores.items():
        for above in labels.with_broader(concept):
            totals[above] += score
    return {label.concept: totals[label.concept] for label in wanted}


def decisions(truth: GroundTruth, answers: dict[int, PredictedLabels], labels: LabelResolver) -> Decisions:
    """A document under a narrower concept is under the broader one too, both in the truth and in an answer."""
    wanted = [label.concept for label in truth.wanted]
    true, predicted = np.zeros((2, len(answers), len(wanted)), bool)
    scores, right = np.zeros(true.shape), np.zeros(len(answers), bool)
    for row, (id, answer) in enumerate(answers.items()):
        own = [label.concept for label in truth.given[id]]
        for flags, concepts in (true, own), (predicted, answer.concepts):
            within = set().union(*map(labels.with_broader, concepts))
            flags[row] = [concept in within for concept in wanted]
        scores[row] = [answer.scores[concept] for concept in wanted]
        right[row] = any(not labels.with_broader(best).isdisjoint(own) for best in answer.concepts[:1])
    return Decisions(true, predicted, scores, true[:, 0] == predicted[:, 0] if len(wanted) == 1 else right)
