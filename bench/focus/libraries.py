"""Labelled sets of documents without links: the encyclopedia as saved files, the manuals' pages, and short records."""

import json
import pickle
import sys
from collections import Counter
from functools import cache
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np
import sites
from sites import Case

from truffler.focus.features.extractor import FeatureExtractor
from truffler.focus.features.page import PageFeatures
from truffler.ingest.scoring import reading_of
from truffler.language.encoder import load_encoder
from truffler.language.models import MULTILINGUAL_MODEL, NO_MODEL
from truffler.types.reading import Reading
from truffler.types.topic import Topic

sys.path.insert(0, str(Path(__file__).parents[1] / "devices"))

import library

MANUALS = ("postgresql", "python", "git", "handbook")
_CHARACTERS = 9000  # No judge reads further.
_CATEGORIES = 30


class Entry(NamedTuple):
    url: str
    reading: Reading
    labels: frozenset[str]


class Judged(NamedTuple):
    """A library as it looks for one topic."""

    case: Case
    extractor: FeatureExtractor
    entries: list[Entry]
    features: list[PageFeatures]
    wanted: np.ndarray


def cases(name: str, *parts: str) -> list[Case]:
    """The topics of a library. The records' are their commonest categories, with every other one held out."""
    if name == "manuals":
        return [case for manual in MANUALS for case in cases(manual, *parts)]
    if name != "records":
        return [case for part in parts for case in sites.cases(name, part)]
    counts = Counter(label for entry in entries(name) for label in entry.labels - {"Other"})
    labels = [label for label, _ in counts.most_common(_CATEGORIES)]
    halves = {"tuning": labels[1::2], "held-out": labels[::2]}
    return [Case(name, label.lower(), (label,)) for part in parts for label in halves.get(part, ())]


@cache
def entries(name: str) -> list[Entry]:
    return [entry._replace(reading=_shortened(entry.reading)) for entry in _read(name)]


def judged(case: Case, model: str, saved: Path | None = None) -> Judged:
    """Extracts each document's features, unless the folder `saved` has them from an earlier run."""
    # The other models get a part of the encyclopedia, which is enough for their few weights.
    step = {NO_MODEL: 3, MULTILINGUAL_MODEL: 4}.get(model, 1) if case.site == "encyclopedia" else 1
    extractor, some = FeatureExtractor(Topic(case.words), load_encoder(model)), entries(case.site)[::step]
    path = saved and saved / f"{extractor.mode}-{case.site}-{crc32(case.words.encode())}.pickle"
    if path and path.exists():
        packed = pickle.loads(path.read_bytes())
    else:
        _share_work(extractor)
        packed = [extractor.extract(entry.url, entry.reading).to_bytes() for entry in some]
        if path:
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(pickle.dumps(packed))
    wanted = np.array([not entry.labels.isdisjoint(case.labels) for entry in some])
    return Judged(case, extractor, some, list(map(PageFeatures.from_bytes, packed)), wanted)


_remembered: dict[tuple[str, str], object] = {}


def _share_work(extractor: FeatureExtractor) -> None:
    """A text's tokens and the vector of its opening are the same for every topic."""
    for owner, method in ((extractor.space, "bag"), (extractor.embedding, "encode_opening")):
        if owner:
            setattr(owner, method, _remembered.setdefault((extractor.model, method), cache(getattr(owner, method))))


def _shortened(reading: Reading) -> Reading:
    return Reading(
        reading.type, reading.title, reading.description, reading.text[:_CHARACTERS], language=reading.language
    )


def _read(name: str):
    if name == "encyclopedia":
        subjects = library.library(library.SHARED)
        with library.reference() as added:
            for document in sorted(added.documents(), key=lambda document: document.source_id):
                labels = (label for subject in subjects[document.source_id] for label in sites.prefixes(subject, "."))
                yield Entry(document.url, reading_of(document), frozenset(labels))
    elif name == "records":
        for line in (library.SHARED / "data/programmableweb/test.jsonl").read_text(encoding="utf-8").splitlines():
            record = json.loads(line)
            reading = Reading("text", record["title"], "", record["text"], language="en")
            yield Entry(f"file:///records.jsonl#{record['id']}", reading, frozenset([record["label"]]))
    else:
        site = sites.load(name)
        for page, labels in enumerate(site.labels):
            yield Entry(site.urls[page], site.reading(page), frozenset(labels))
