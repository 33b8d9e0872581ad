"""Fits the page classifier's weights on the tuning topics, scales the link weights to chances, and saves both.

The proportions of the link weights are not fitted here. Fitting them to single links gives a worse crawl than tuning
them on whole crawls does: `replay.py` is their measure.
"""

import argparse
import json
from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from crawling import Crawl, Viewer, start
from scipy.optimize import minimize
from sites import MANUALS, TRANSLATIONS, Case, cases, load

from truffler.focus import weights
from truffler.focus.focus import Focus
from truffler.focus.weights import BASE, LinearModel, chance
from truffler.language.models import DEFAULT_MODEL, MULTILINGUAL_MODEL

MOST_REQUESTS, LEAST_IN_MANUALS = 200, 50
QUICK = ("margin", "leaning", "words", "lead words", "common words", "telling meaning", "listing", "breadth")
CAREFUL = (*QUICK, "nearness", "outranked", "excluded", "genus", "type", "type out")
AGAINST = ("listing", "common words", "outranked", "broader", "excluded", "type out", "standard", "mean", "few")
# Few tuning topics have such phrases, so these weights are kept as they are.
UNFITTED = ("phrases", "ruled out", "named out")
# Added to the log odds. The labels leave out many pages that a reader would keep, and a page that is dropped unseen
# costs a user more than a stray one.
LENIENCE = {"meaning": 0.35, "multilingual": 1.1, "words": 0.8}
# Words alone seldom make a page a sure find, so the lack of such finds counts only this much of what is fitted.
FEW_BY_WORDS = 0.72
# The log odds are scaled by this, which moves no page across 0.5. Unscaled, they were too sure on held-out topics.
SHRINKAGE = 0.8


class Sample(NamedTuple):
    """Some pages that a focus has observed, which of them are on the topic, and how much they count in the fit."""

    focus: Focus
    wanted: np.ndarray
    weight: float


def tuning_cases(model: str) -> list[Case]:
    sites = ("encyclopedia", *MANUALS, *TRANSLATIONS * (model == MULTILINGUAL_MODEL))
    found = [case for site in sites for part in ("tuning", "tuning needs") for case in cases(site, part)]
    if model != MULTILINGUAL_MODEL:
        return found
    # The multilingual model is slow, so it gets a fifth of the topics outside the handbook.
    some = [case for n, case in enumerate(found) if n % 5 == 0 or "handbook" in case.site]
    return some + cases("encyclopedia", "tuning, translated")


def collect(tuning: list[Case], model: str) -> tuple[list[Sample], list]:
    """Samples of pages, and the features and labels of some links on the way."""
    samples, links, random = [], [], np.random.default_rng(0)
    for number, case in enumerate(tuning):
        crawl = start(case, model)
        budget = max(min(crawl.budget, MOST_REQUESTS), LEAST_IN_MANUALS * (case.site != "encyclopedia"))
        for done in crawl.steps(budget):
            if done % (budget // 6 + 1) == 3 and len(crawl.queued):
                ranked = crawl.queued[np.argsort(-crawl.focus.priorities(crawl.queued))]
                some = np.concatenate([ranked[:20], ranked[20::20]])
                links.append((crawl.focus._link_scorer.features(some), crawl.wanted[some]))
        if number % 4 == 1 and crawl.budget < 90:
            crawl.run(5 * crawl.budget)
        # Most of the multilingual model's topics are in the handbook, which must not set its weights alone.
        share = 0.5 if model == MULTILINGUAL_MODEL and "handbook" in case.site else 1
        samples += [one._replace(weight=share * one.weight) for one in variations(case, crawl, random)]
        if number % 4 == 0 and not any(word in case.words for word in ("comput", "software", "Internet")):
            samples.append(elsewhere(case, crawl.viewer))
    return samples, links


def variations(case: Case, crawl: Crawl, random: np.random.Generator) -> Iterator[Sample]:
    """A third of a crawl's pages are on the topic at the benchmark's budget. Users' crawls may have any share."""

    def observed(pages: np.ndarray, weight: float, *, linked: bool = True) -> Sample:
        focus, site = Focus(crawl.viewer.extractor), crawl.site
        for page in pages.tolist():
            features, links = crawl.viewer.features(page), site.links[page][: None if linked else 0]
            focus.observe(page, int(site.hosts[page]), features.only(range(len(links))), links, site.hosts[links])
        return Sample(focus, crawl.wanted[pages], weight)

    read = np.array(crawl.read)
    wanted = crawl.wanted[read]
    yield observed(read[: max(crawl.budget, 8)], 1)
    yield observed(random.permutation(read[: max(crawl.budget, 8)])[:6], 0.15, linked=False)
    if len(read) > 1.5 * crawl.budget:
        yield observed(read, 0.3)
    if wanted.sum() > 4:
        yield observed(read[wanted | (random.random(len(read)) < 0.1)], 0.2)
    if case.site != "encyclopedia":
        yield observed(read[~wanted], 0.15)


def elsewhere(case: Case, viewer: Viewer) -> Sample:
    """A crawl of a site that has nothing on the topic."""
    other = copy(viewer)
    other.site, other.seen = load("handbook" if case.site in ("encyclopedia", "javadoc") else "encyclopedia"), {}
    crawl = Crawl(other, ()).run(25)
    return Sample(crawl.focus, crawl.wanted[crawl.read], 0.5)


def features_of(samples: list[Sample], stage: str) -> list[dict]:
    for sample in samples:
        sample.focus._learn()
    return [getattr(sample.focus._classifier, stage)(np.arange(len(sample.wanted))) for sample in samples]


def regress(samples: list[Sample], features: list[dict], names, only: str | None = None) -> dict[str, float]:
    """Fits the weights `names`, over the pages that have the feature `only`."""
    table = np.concatenate([np.stack([found[name] for name in names], axis=1) for found in features])
    share = np.concatenate([np.full(len(sample.wanted), sample.weight / len(sample.wanted)) for sample in samples])
    share *= np.concatenate([found[only] for found in features]) if only else 1
    return signed_regression(table, np.concatenate([sample.wanted for sample in samples]), share, names)


def signed_regression(table: np.ndarray, wanted: np.ndarray, share: np.ndarray, names) -> dict[str, float]:
    """A logistic regression in which no weight has the wrong sign. `share` says how much each row counts."""
    table, wanted, share = table.astype(float), wanted.astype(float), share / share.sum()
    centre, scale = table.mean(axis=0), table.std(axis=0) + 1e-6
    table = np.c_[(table - centre) / scale, np.ones(len(table))]

    def loss(values):
        odds, held = table @ values, np.r_[values[:-1], 0]
        value = share @ (np.logaddexp(0, odds) - wanted * odds) + held @ held / 2000
        return value, (share * (chance(odds) - wanted)) @ table + held / 1000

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


def save(samples: list[Sample], links: list) -> None:
    mode, path = samples[0].focus._extractor.mode, Path(weights.__file__).with_suffix(".json")
    saved = json.loads(path.read_text())
    unfitted, text = {name: saved[mode]["text"][name] for name in UNFITTED}, features_of(samples, "text_features")
    quick = regress(samples, text, QUICK) | unfitted
    # The multilingual model's few topics hardly ever exclude a type.
    kept = {"type out": saved[mode]["careful"]["type out"]} if mode == "multilingual" else {}
    names = [name for name in CAREFUL if name not in kept]
    careful = regress(samples, text, names, "careful") | unfitted | kept if mode != "words" else quick
    for extractor in (sample.focus._extractor for sample in samples):
        extractor.weights = replace(extractor.weights, text=LinearModel(quick), careful=LinearModel(careful))
    features = features_of(samples, "features")
    page = regress(samples, features, list(features[0]))
    page[BASE] += LENIENCE[mode]
    page["few"] *= FEW_BY_WORDS if mode == "words" else 1
    page = {name: SHRINKAGE * weight for name, weight in page.items()}
    fitted = {"text": quick, "careful": careful, "page": page, "link": scale_links(links, saved[mode]["link"])}
    saved[mode] = {part: {k: round(float(v), 2) for k, v in values.items()} for part, values in fitted.items()}
    path.write_text(json.dumps(saved, indent=2) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=DEFAULT_MODEL, help='"none" for words alone')
    model = parser.parse_args().model
    save(*collect(tuning_cases(model), model))
