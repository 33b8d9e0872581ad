"""Derives from a crawl the title words, anchors and URL patterns that predicted relevant pages."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from truffler.focus.features.extractor import FeatureExtractor
from truffler.focus.graph import CrawlGraph
from truffler.focus.link_scorer import anchor_direction
from truffler.focus.transfer.priors import FocusSummary, TransferPriors
from truffler.focus.weights import Floats
from truffler.language.words import stop_words, words

Tallies = dict[str, tuple[float, float]]

_SHOWN = 20
_MOST_PATTERNS = 5000
_MOST_TITLES = 20_000
# An earlier crawl counts for no more than this many pages of a pattern, so that the new one can overrule it.
_MOST_PAGES = 10


def summarise(extractor: FeatureExtractor, graph: CrawlGraph, scores: Floats) -> FocusSummary:
    step, stop = graph.pages // _MOST_TITLES + 1, stop_words(extractor.keywords.language)
    titles = (words(extractor.query.allowed(title)) for title in graph.titles[::step])
    titled = ({word for word in title if word.isalpha() and len(word) > 1} - stop for title in titles)
    harvest = float(scores.sum()) / max(len(scores), 1)
    return FocusSummary(
        extractor.words,
        extractor.contrast[:_SHOWN],
        _most_predictive(_tally(titled, scores[::step]), harvest),
        _most_predictive(_tally(_patterns(graph), scores), harvest),
    )


def learn_priors(extractor: FeatureExtractor, graph: CrawlGraph, scores: Floats) -> TransferPriors:
    values = _backed_up(graph, scores)
    tallies = sorted(_tally(_patterns(graph), values).items(), key=lambda item: (-sum(item[1]), item[0]))
    patterns = {}
    for name, (good, read) in tallies[:_MOST_PATTERNS]:
        counted = min(read, _MOST_PAGES)
        patterns[name] = round(good / read * counted, 2), counted
    direction = anchor_direction(graph, extractor.space, values)
    return TransferPriors(extractor.model, tuple(round(value, 4) for value in direction.tolist()), patterns)


def _backed_up(graph: CrawlGraph, scores: Floats) -> Floats:
    """Each page's score, or most of the value of a page that was first found through it if that is higher."""
    finder = np.full(graph.size, -1)
    for row in reversed(range(graph.pages)):
        finder[graph.links_of(row)[0]] = row
    values = scores.copy()
    for row, parent in reversed(list(enumerate(finder[graph.url_id.data[: graph.pages]].tolist()))):
        if 0 <= parent < row:
            values[parent] = max(values[parent], 0.8 * values[row])
    return values


def _patterns(graph: CrawlGraph) -> Iterable[list[str]]:
    slots = graph.patterns.data[graph.url_id.data[: graph.pages]].tolist()
    return ([graph.pattern_names[slot] for slot in pair] for pair in slots)


def _tally(names: Iterable[Iterable[str]], values: Floats) -> Tallies:
    tallies: Tallies = defaultdict(lambda: (0.0, 0.0))
    for own, value in zip(names, values.tolist(), strict=True):
        for name in own:
            good, read = tallies[name]
            tallies[name] = good + value, read + 1
    return tallies


def _most_predictive(tallies: Tallies, harvest: float) -> tuple[tuple[str, float], ...]:
    surplus = {name: (good - harvest * read) / (read + 2) ** 0.5 for name, (good, read) in tallies.items() if read > 1}
    best = sorted((name for name in surplus if surplus[name] > 0.1), key=lambda name: (-surplus[name], name))
    return tuple((name, round(tallies[name][0] / tallies[name][1], 2)) for name in best[:_SHOWN])
