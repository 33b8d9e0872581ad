"""Fits the page judge's weights on the tuning topics, scales the link weights to chances, and saves both.

The proportions of the link weights are not fitted here. Fitting them to single links gives a worse crawl than tuning
them on whole crawls does: `replay.py` is their measure.
"""

import argparse
import json
from pathlib import Path

import numpy as np
from crawling import Crawl, viewer_of
from scipy.optimize import minimize
from sites import cases

from truffler.focus import weights
from truffler.focus.features.page import PAGE_SCALARS
from truffler.focus.weights import BASE, chance
from truffler.language.encoder import NO_MODEL
from truffler.language.models import DEFAULT_MODEL

SITES = ("encyclopedia", "javadoc", "postgresql", "python")
MOST_REQUESTS = 450
# The share of recall in the F measure: a page that is dropped unseen costs a user more than a stray one.
RECALL = 0.67
# These weights are kept as they are. No tuning topic has the first two, and F1 is flat over a wide range of the last.
UNFITTED = ("phrases", "ruled out", "listed")
AGAINST = ("listing", "cited", "alike in all", "standard")


def collect(crawls: list[Crawl]) -> tuple[list, list]:
    """Features and labels: of the pages at the end of each crawl, and of some links on the way."""
    pages, links = [], []
    for crawl in crawls:
        focus, budget = crawl.focus, min(crawl.budget, MOST_REQUESTS)
        for done in crawl.steps(budget):
            if done % (budget // 6 + 1) == 3 and len(crawl.queued):
                ranked = crawl.queued[np.argsort(-focus.priorities(crawl.queued))]
                some = np.concatenate([ranked[:20], ranked[20::20]])
                links.append((focus._link_scorer.features(some), crawl.wanted[some]))
        crawl.kept()
        pages.append((focus._classifier.features(np.arange(len(crawl.read))), crawl.wanted[crawl.read]))
    return pages, links


def fit_judge(pages: list, names: list[str], f1_weight: float = 3.0, ridge: float = 0.004) -> dict[str, float]:
    """Minimises log loss less a smooth F measure. Every topic counts the same, and no weight has the wrong sign."""
    table = np.concatenate([np.stack([features[name] for name in names], axis=1) for features, _ in pages])
    centre, scale = table.mean(axis=0), table.std(axis=0) + 1e-6
    table = np.c_[(table - centre) / scale, np.ones(len(table))]
    wanted = np.concatenate([labels for _, labels in pages]).astype(float)
    topic = np.repeat(np.arange(len(pages)), [len(labels) for _, labels in pages])
    share = 1 / np.bincount(topic)[topic] / len(pages)

    def loss(values):
        odds = table @ values
        kept = chance(2 * odds)
        sizes = np.bincount(topic, (1 - RECALL) * kept + RECALL * wanted) + 1
        f1 = np.bincount(topic, kept * wanted) / sizes
        slope = share * (chance(odds) - wanted)
        slope -= f1_weight / len(pages) * (wanted - (1 - RECALL) * f1[topic]) / sizes[topic] * 2 * kept * (1 - kept)
        held = np.r_[values[:-1], 0]
        value = share @ (np.logaddexp(0, odds) - wanted * odds) - f1_weight * f1.mean() + ridge * held @ held
        return value, slope @ table + 2 * ridge * held

    bounds = [(None, 0) if name in AGAINST else (0, None) for name in names] + [(None, None)]
    *slopes, base = minimize(loss, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds).x
    return dict(zip(names, slopes / scale, strict=True)) | {BASE: base - slopes @ (centre / scale)}


def scale_links(links: list, old: dict[str, float]) -> dict[str, float]:
    from sklearn.linear_model import LogisticRegression

    ranking = {name: weight for name, weight in old.items() if name not in (BASE, "searching")}
    table = np.concatenate([np.c_[sum(ranking[name] * f[name] for name in ranking), f["searching"]] for f, _ in links])
    model = LogisticRegression(C=10).fit(table, np.concatenate([labels for _, labels in links]))
    scale, searching = model.coef_[0]
    level = {"searching": searching, BASE: model.intercept_[0]}
    return {name: weight * scale for name, weight in ranking.items()} | level


def save(mode: str, pages: list, links: list) -> None:
    path = Path(weights.__file__).with_suffix(".json")
    saved = json.loads(path.read_text())
    fitted = {"link": scale_links(links, saved[mode]["link"])}
    for part, names in (("text", PAGE_SCALARS), ("page", pages[0][0])):
        kept = {name: saved[mode][part][name] for name in UNFITTED if name in saved[mode][part]}
        fitted[part] = fit_judge(pages, [name for name in names if name not in UNFITTED]) | kept
    saved[mode] = {part: {k: round(float(v), 2) for k, v in values.items()} for part, values in fitted.items()}
    path.write_text(json.dumps(saved, indent=2) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=DEFAULT_MODEL, help='"none" for words alone')
    model = parser.parse_args().model
    tuning = [case for site in SITES for case in cases(site, "tuning")]
    found = collect([Crawl(viewer_of(case, model), case.labels) for case in tuning])
    save("words" if model == NO_MODEL else "meaning", *found)
