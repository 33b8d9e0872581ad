"""How well does a device's compact model imitate home? With `fit`, prints its weights for `devices/distil.py`.

    python bench/devices/relevance.py [twelve | held-out | fit] [--model none] [--saved FOLDER]

Home judges the whole encyclopedia as added files. "Arrived" is the share of those that pass there which the model
wants, and "sent" the share of all files that it wants. "Kept" is the share of the former that pass again when home sees
only the wanted ones. "Taught" is the model with home's verdicts on half of what it wanted, tried on the other half.
No agent runs, and the model gets the text that home has read; files.py measures the whole way.
"""

import argparse
import json
import sys
from pathlib import Path

import numpy as np

from truffler.devices.distil import ScoredText, distil
from truffler.focus.focus import THRESHOLD
from truffler.language.models import DEFAULT_MODEL

sys.path.insert(0, str(Path(__file__).parents[1] / "focus"))

from libraries import Judged, cases
from uncrawled import TUNING, classifier_of, libraries

FITTED = ("pull", "leaning", "words", "lead words")
# Of the documents that score lower than this at home, one in so many is tried.
HOPELESS, ONE_IN = 0.03, 15


def sample(library: Judged):
    """Some documents' places, their titles and texts, whether they pass at home, and for how many each stands."""
    scores = classifier_of(library, range(len(library.entries))).scores()
    places = np.flatnonzero((scores >= HOPELESS) | (np.arange(len(scores)) % ONE_IN == 0))
    texts = [(library.entries[place].reading.title, library.entries[place].reading.text) for place in places]
    return places, texts, scores[places] >= THRESHOLD, np.where(scores[places] >= HOPELESS, 1, ONE_IN)


def fit(saved):
    from sklearn.linear_model import LogisticRegression

    tuning = cases("encyclopedia", *TUNING)[::2] + cases("manuals", *TUNING)[::4] + cases("records", *TUNING)
    rows, verdicts, weights = [], [], []
    for library in libraries(tuning, DEFAULT_MODEL, saved):
        model, (_, texts, passes, counts) = distil(library.extractor), sample(library)
        rows += [[clues[name] for name in FITTED] for clues in (model.clues(*text) for text in texts)]
        verdicts += passes.tolist()
        weights += (counts / (passes.sum() + 30)).tolist()
    fitted = LogisticRegression(C=100, max_iter=500).fit(rows, verdicts, weights)
    print(dict(zip(("base", *FITTED), np.round([*fitted.intercept_, *fitted.coef_[0]], 2).tolist(), strict=True)))


def compare(library: Judged) -> dict[str, float]:
    places, texts, passes, counts = sample(library)
    plain = distil(library.extractor)
    wanted = np.array([plain.wants(*text) for text in texts])
    kept = classifier_of(library, np.repeat(places[wanted], counts[wanted])).scores() >= THRESHOLD
    lessons = [ScoredText(*texts[n], passes[n]) for n in np.flatnonzero(wanted) if n % 2 == 0]
    taught = distil(library.extractor, None, lessons)
    later = np.array([taught.wants(*text) for text in texts[1::2]])
    return {
        "arrived": share(wanted[passes]),
        "kept": kept[np.repeat(passes[wanted], counts[wanted])].sum() / passes.sum() if passes.any() else np.nan,
        "sent": np.average(wanted, weights=counts),
        "taught: arrived": share(later[passes[1::2]]),
        "taught: sent": np.average(later, weights=counts[1::2]),
    }


def share(values: np.ndarray) -> float:
    return values.mean() if len(values) else np.nan


def say(topic: str, row: dict[str, float]) -> None:
    print(json.dumps({"topic": topic} | {name: round(float(value), 3) for name, value in row.items()}), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=["twelve", "held-out", "fit"])
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--saved", type=Path, help="a folder that keeps the documents' features between runs")
    options = parser.parse_args()
    if options.part == "fit":
        fit(options.saved)
        return
    rows = []
    for library in libraries(cases("encyclopedia", options.part), options.model, options.saved):
        rows.append(compare(library))
        say(library.case.words, rows[-1])
    say("mean", {name: np.nanmean([row[name] for row in rows]) for name in rows[0]})


if __name__ == "__main__":
    main()
