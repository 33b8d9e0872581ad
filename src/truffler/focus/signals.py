"""Explains scores: the name that users see for each feature. A score is the logistic function of its signals' total."""

from collections.abc import Iterable, Mapping

import numpy as np

from truffler.focus.weights import BASE, Features, Floats, LinearModel, Weights
from truffler.types.signal import Signal

PAGE = {
    "margin": "its meaning, against other fields",
    "leaning": "how many of its words lean toward the topic",
    "words": "the topic's words in its text",
    "lead words": "the topic's words in its title and opening",
    "listing": "how much of it is links",
    "phrases": "phrases from the examples or the ontology",
    "ruled out": "phrases that were ruled out",
    "named out": "a title or a definition that was ruled out",
    "common words": "words of the topic that most other pages use too",
    "telling meaning": "its nearness to the topic's rarer words",
    "breadth": "how broad the topic is",
    "nearness": "the meaning of its title and opening",
    "outranked": "other fields that are nearer to its opening",
    "excluded": "an opening that is nearer to what was ruled out",
    "broader": "its nearness to one word of the topic, against the whole phrase",
    "genus": "what its first sentence says that its subject is",
    "type": "the type of its subject, such as a person or a place",
    "type out": "a subject of a type that was ruled out",
    "section": "how the section that it belongs to was judged",
    "menus": "how the pages in its menus were judged",
    "listed": "a place in a short list of contents on the topic",
    "same links": "how pages with the same links were judged",
    "alike": "how similar pages were judged",
    "standard": "the standard set by the crawl's best pages",
    "mean": "the standard set by all of its pages",
    "few": "how few of its pages are surely on the topic",
}
# Stored signals follow this order, so a new one goes at the end, and one that only earlier releases gave stays.
LINK = {
    "margin": "the meaning of its anchor and name",
    "words": "the topic's words in its anchor or name",
    "folder": "the words in its folder",
    "kin": "its anchor's likeness to a page on the topic",
    "context": "the words around its links",
    "menu": "linked only from menus",
    "support": "links from pages on the topic",
    "own menu": "a place in the menus of pages on the topic alone",
    "listed": "a place in a short list of contents on the topic",
    "tried": "pages read in vain in its folder, while finds are few",
    "against": "links from pages off the topic",
    "parents": "how its referrers were judged",
    "favour": "its share of the links of pages on the topic",
    "vouched": "links from pages that are surely on the topic and link to little else",
    "attention": "its share of the links of any pages",
    "beside": "finds among the links next to it",
    "way in": "its anchor's nearness, while finds are few",
    "crossroads": "much linked to, while finds are few",
    "searching": "how few the finds still are",
    "learned": "an anchor like the finds, or like those that led to finds",
    "specific": "a specific anchor, or a general one while finds are few",
    "site record": "its site's record",
    "folder record": "its folder's record",
    "name record": "the record of similar addresses",
    "namesake": "an anchor like that of one of the finds",
    "telling": "the topic's rarer words in its anchor or name, near the start",
    "telling meaning": "its anchor's nearness to the topic's rarer words",
    "type": "the type of thing that its anchor names",
    "depth": "its distance from the start",
}


def signals(model: LinearModel, features: Features, at: int, reasons: Mapping[str, str]) -> list[Signal]:
    """The parts of the log odds of the item at `at`, strongest first."""
    parts = (
        Signal(reasons[name], float(values[at]), model.weights.get(name, 0.0)) for name, values in features.items()
    )
    return _in_order(parts, model.weights[BASE])


def page_signals(weights: Weights, text: Features, page: Features) -> list[Signal]:
    """The parts of one page's log odds, with those of its score by its text in that score's place."""
    first, scale = weights.careful if text["careful"][0] else weights.text, weights.page.weights["text"]
    joined = {name: scale * weight for name, weight in first.weights.items()} | dict(weights.page.weights)
    joined[BASE] += scale * first.weights[BASE]
    return signals(LinearModel(joined), {name: v for name, v in (text | page).items() if name in PAGE}, 0, PAGE)


def pack_links(model: LinearModel, features: Features) -> Floats:
    """A row for each link, whose bytes are its stored signals: pairs of value and weight, the base first."""
    rows = np.zeros((len(features["margin"]), 1 + len(LINK), 2), "<f2")
    rows[:, 0, 0] = model.weights[BASE]
    rows[:, [1 + list(LINK).index(name) for name in features], 0] = np.stack(list(features.values()), axis=1)
    rows[:, :, 1] = [1, *(model.weights.get(name, 0.0) for name in LINK)]
    return rows


def unpack_link(packed: bytes) -> list[Signal]:
    (base, _), *pairs = np.frombuffer(packed, "<f2").astype(float).round(3).reshape(-1, 2).tolist()
    return _in_order((Signal(reason, *pair) for reason, pair in zip(LINK.values(), pairs, strict=False)), base)


def _in_order(parts: Iterable[Signal], base: float) -> list[Signal]:
    telling = sorted((part for part in parts if part.value and part.weight), key=lambda s: -abs(s.value * s.weight))
    return [*telling, Signal("the odds before any evidence", base)]
