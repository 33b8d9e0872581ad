"""How well does the compact model imitate the judge at home? Both judge every fourth article of the encyclopedia.

    python -m bench.devices.relevance twelve [--model none]
    python -m bench.devices.relevance fit

"Taught" is the model with home's verdicts on what it wanted of one half of the articles, tried on the other half.
`fit` prints the weights for `devices/distil.py`, from the focus's tuning topics.
"""

import argparse
import gzip
import json
import zlib
from functools import cache

import numpy as np

from bench.focus import sites
from truffler.devices.distil import ScoredText, distil
from truffler.focus.features.extractor import FeatureExtractor
from truffler.focus.focus import Focus
from truffler.language.encoder import load_encoder
from truffler.language.models import DEFAULT_MODEL
from truffler.types.reading import Reading
from truffler.types.topic import Topic

FITTED = ("pull", "leaning", "words", "lead words")


def articles():
    with gzip.open(sites.TESTWEB.parent / "data/encyclopedia/articles.jsonl.gz", "rt", encoding="utf-8") as lines:
        chosen = [json.loads(line) for number, line in enumerate(lines) if number % 4 == 0]
    return [(article["title"], "\n".join(text for _, text in article["blocks"])) for article in chosen]


def judged(cases, documents, model):
    """For each topic its lens, and which documents home keeps."""
    bag, no_links = None, np.empty(0, np.int64)
    for case in cases:
        extractor = FeatureExtractor(Topic(case.words), load_encoder(model))
        extractor.space.bag = bag = bag or cache(extractor.space.bag)
        focus = Focus(extractor)
        for number, (title, text) in enumerate(documents):
            sight = extractor.extract(f"file:///d/{title}.txt", Reading("text", title, "", text, language="en"))
            focus.observe(number, 0, sight, no_links, no_links)
        yield extractor, focus.scores(np.arange(len(documents))) >= focus.threshold


def fit(documents):
    from sklearn.linear_model import LogisticRegression

    rows, verdicts = [], []
    for extractor, kept in judged(sites.cases("encyclopedia", "tuning")[:18], documents, DEFAULT_MODEL):
        model = distil(extractor)
        rows += [[clues[name] for name in FITTED] for clues in (model.clues(*document) for document in documents)]
        verdicts += kept.tolist()
    fitted = LogisticRegression(C=10, max_iter=500).fit(rows, verdicts)
    print(dict(zip(("base", *FITTED), np.round([*fitted.intercept_, *fitted.coef_[0]], 2).tolist(), strict=True)))


def compare(part, documents, name):
    sizes, totals = np.array([len(text) for _, text in documents]), np.zeros((2, 4))
    for extractor, kept in judged(sites.cases("encyclopedia", part), documents, name):
        plain = distil(extractor)
        wanted = np.array([plain.wants(*document) for document in documents])
        taught = distil(
            extractor, None, [ScoredText(*documents[n], kept[n]) for n in np.flatnonzero(wanted) if n % 2 == 0]
        )
        later = np.array([taught.wants(*document) for document in documents[1::2]])
        for row, (chosen, some) in enumerate([(wanted, slice(None)), (later, slice(1, None, 2))]):
            totals[row] += (chosen & kept[some]).sum(), kept[some].sum(), sizes[some][chosen].sum(), sizes[some].sum()
        print(
            f"{extractor.topic.words}: {(wanted & kept).sum()} of {kept.sum()} wanted,",
            f"{sizes[wanted].sum() / sizes.sum():.1%} of the text, {len(zlib.compress(plain.to_bytes())):,} bytes",
            flush=True,
        )
    for label, (found, kept, sent, size) in zip(("before any page", "taught"), totals, strict=True):
        print(f"{label}: {found / kept:.1%} of {kept:.0f} wanted, {sent / size:.1%} of the text")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["twelve", "held-out", "fit"])
    parser.add_argument("--model", default=DEFAULT_MODEL)
    args = parser.parse_args()
    fit(articles()) if args.part == "fit" else compare(args.part, articles(), args.model)
