"""How well are added documents judged, in folders of different make-up? With `fit`, fits and saves their weights.

    python bench/focus/uncrawled.py [report | fit] [--model none] [--saved FOLDER]

For each topic, folders are drawn from a labelled library. The report gives the F1 of the documents that pass in the
whole library, in a folder with a fifth on the topic, and in one of ten documents with three on it. Then comes the share
that passes where all are on the topic, and where none is. In a folder that is "near", the other documents are among the
twentieth of the library that is most like those on the topic. Only tuning topics are fitted to.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from fit import UNFITTED, signed_regression
from libraries import Judged, cases, judged
from sites import Case

from truffler.focus import weights
from truffler.focus.focus import THRESHOLD
from truffler.focus.uncrawled_classifier import UncrawledClassifier
from truffler.focus.weights import BASE, LinearModel, UncrawledWeights
from truffler.language.encoder import unit
from truffler.language.models import DEFAULT_MODEL, MULTILINGUAL_MODEL

QUICK = ("margin", "leaning", "words", "lead words", "breadth")
CAREFUL = (*QUICK, "nearness", "outranked", "excluded", "genus", "type", "type out", "broader")
# A document on the topic counts this many times. The labels leave out many that a reader would keep, and where few
# documents are on the topic, F1 is best well below even odds. Words alone miss many, so they need more.
LENIENCE = {"meaning": 4.5, "multilingual": 5.0, "words": 14.0}
# In the smallest folders they are not few, so they count only this share of that.
SMALL, IN_SMALL = ("ten", "ten near"), 1 / 3
# The other libraries' labels are chapters and categories, which say less of a document than the encyclopedia's do.
OTHER_LIBRARIES = 0.4
TUNING, HELD_OUT = ("tuning", "tuning needs"), ("held-out", "held-out needs")


class Folder(NamedTuple):
    kind: str
    classifier: UncrawledClassifier
    wanted: np.ndarray
    weight: float
    """How much each of its documents counts in the fit."""


def tuning_cases(model: str) -> list[Case]:
    encyclopedia = cases("encyclopedia", *TUNING)
    if model != MULTILINGUAL_MODEL:
        return encyclopedia + cases("manuals", *TUNING) + cases("records", *TUNING)
    handbooks = [case for name in ("handbook", "handbook-de", "handbook-fr") for case in cases(name, "tuning needs")]
    return encyclopedia[::2] + cases("encyclopedia", "tuning, translated") + handbooks


def reported_cases(model: str) -> dict[str, list[Case]]:
    rows = {f"encyclopedia, {part}": cases("encyclopedia", part) for part in ("twelve", "held-out")}
    if model == MULTILINGUAL_MODEL:
        return rows | {f"{name}, held-out": cases(name, *HELD_OUT) for name in ("handbook-de", "handbook-fr")}
    rows["encyclopedia, held-out needs"] = cases("encyclopedia", "held-out needs")
    return rows | {f"{name}, held-out": cases(name, *HELD_OUT) for name in ("manuals", "records")}


def classifier_of(library: Judged, places) -> UncrawledClassifier:
    classifier = UncrawledClassifier(library.extractor)
    for row, place in enumerate(places):
        classifier.observe(row, library.features[place])
    return classifier


def folders(library: Judged) -> Iterator[Folder]:
    """The whole library comes first."""
    random, on, off = np.random.default_rng(0), np.flatnonzero(library.wanted), np.flatnonzero(~library.wanted)
    some, share = min(len(on), 40), 1 if library.case.site == "encyclopedia" else OTHER_LIBRARIES
    vectors = unit(np.array([features.vector for features in library.features], np.float32))
    near = off[np.argsort(-vectors[off] @ vectors[on].mean(axis=0))[: max(len(off) // 20, 20)]]

    def drawn(kind: str, finds: int, others: int, weight: float, among: np.ndarray = off) -> Folder:
        places = np.sort(np.r_[random.permutation(on)[:finds], random.permutation(among)[:others]])
        return Folder(kind, classifier_of(library, places), library.wanted[places], share * weight)

    yield drawn("library", len(on), len(off), 1 / (len(on) + 10))
    yield drawn("a fifth", some, 4 * some, 0.15 / (some + 3))
    yield from (drawn("ten", 3, 7, 0.01) for _ in range(4))
    yield from (drawn("ten near", 3, 7, 0.02, near) for _ in range(4))
    yield drawn("all", some, 0, 0.1 / (some + 3))
    yield drawn("none", 0, 500, 0.5 / (len(on) + 10))
    yield from (drawn("none near", 0, 7, 0.04, near) for _ in range(4))


def libraries(some: list[Case], model: str, saved: Path | None) -> Iterator[Judged]:
    return (library for case in some if (library := judged(case, model, saved)).wanted.any())


def regress(some: list[Folder], features: list[dict], names, rows: list[np.ndarray], mode: str) -> dict[str, float]:
    """Fits the weights `names` to the `rows` of each folder."""
    rows = np.concatenate(rows)
    table = np.stack([np.concatenate([found[name] for found in features])[rows] for name in names], axis=1)
    share = np.concatenate(
        [f.weight * np.where(f.wanted, LENIENCE[mode] * (IN_SMALL if f.kind in SMALL else 1), 1) for f in some]
    )
    return signed_regression(table, np.concatenate([folder.wanted for folder in some])[rows], share[rows], names)


def fitted(some: list[Folder], mode: str) -> UncrawledWeights:
    whole = [folder for folder in some if folder.kind == "library"]
    text, crawl = [folder.classifier.text_features() for folder in whole], weights.weights_for(mode).text.weights
    unfitted = {name: crawl[name] for name in UNFITTED}
    quick = careful = regress(whole, text, QUICK, [np.ones(len(folder.wanted), bool) for folder in whole], mode)
    if mode != "words":
        careful = regress(whole, text, CAREFUL, [found["careful"] > 0 for found in text], mode)
    first = UncrawledWeights(LinearModel(quick | unfitted), LinearModel(careful | unfitted), LinearModel({BASE: 0}))
    for folder in some:
        folder.classifier.weights = first
    features = [folder.classifier.features() for folder in some]
    document = regress(some, features, list(features[0]), [found["text"] > -5 for found in features], mode)
    return replace(first, document=LinearModel(document))


def save(fit: UncrawledWeights, mode: str) -> None:
    path = Path(weights.__file__).with_name("uncrawled_weights.json")
    parts = {part: getattr(fit, part).weights for part in ("text", "careful", "document")}
    rounded = {part: {k: round(float(v), 2) for k, v in values.items()} for part, values in parts.items()}
    path.write_text(json.dumps(json.loads(path.read_text()) | {mode: rounded}, indent=2) + "\n")


def measures(some: list[Folder]) -> dict[str, float]:
    found = defaultdict(list)
    for kind, classifier, wanted, _ in some:
        passes = classifier.scores() >= THRESHOLD
        right = (passes & wanted).sum()
        found[kind].append(
            passes.mean() if kind.startswith(("all", "none")) else 2 * right / (passes.sum() + wanted.sum())
        )
        if kind == "library":
            found["precision"].append(right / max(passes.sum(), 1))
            found["recall"].append(right / wanted.sum())
    return {kind: round(float(np.mean(values)), 3) for kind, values in found.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("job", nargs="?", choices=["report", "fit"], default="report")
    parser.add_argument("--model", default=DEFAULT_MODEL, help='"none" for words alone')
    parser.add_argument("--saved", type=Path, help="a folder that keeps the documents' features between runs")
    options = parser.parse_args()
    if options.job == "fit":
        some = []
        for library in libraries(tuning_cases(options.model), options.model, options.saved):
            some += folders(library)
        save(fitted(some, library.extractor.mode), library.extractor.mode)
        return
    for name, chosen in reported_cases(options.model).items():
        some = [folder for library in libraries(chosen, options.model, options.saved) for folder in folders(library)]
        print(json.dumps({"library": name, "topics": len(chosen)}), json.dumps(measures(some)), flush=True)


if __name__ == "__main__":
    main()
