"""Scores `ontology map` on the OAEI Conference track, and on two overlapping parts of a large vocabulary.

    python bench/ontology_map.py [--model none]

Both sets are development data: the matcher's few weights were fitted on them. The peer is equal labels.
"""

import argparse
import csv
import random
import time
from pathlib import Path

from truffler.language.encoder import load_encoder
from truffler.language.models import DEFAULT_MODEL
from truffler.ontology.loading import load_ontology
from truffler.ontology.mapping.matching import map_ontologies
from truffler.types.concept import Concept, Ontology

DATA = Path("../shared/data")


def conference():
    folder = DATA / "oaei-conference"
    with (folder / "reference.tsv").open(encoding="utf-8") as file:
        rows = list(csv.reader(file, delimiter="\t"))[1:]
    ontologies = {path.stem: load_ontology(path) for path in (folder / "ontologies").iterdir()}
    pairs = [[ontologies[name] for name in pair.split("-")] for pair in sorted({row[0] for row in rows})]
    return pairs, {(source, target) for _, source, target, _ in rows}


def physics():
    """Two random parts of PhySH, of 3,000 concepts each. The second goes by synonyms, where there are any."""
    whole = load_ontology(DATA / "vocabularies/physh_skos_compat.ttl")
    first, second = part(whole, "1", label=0), part(whole, "2", label=1)
    return [(first, second)], {(c.iri, f"2{c.iri[1:]}") for c in first if f"2{c.iri[1:]}" in second}


def part(whole, mark, label):
    chance = random.Random(int(mark))
    kept = {concept.iri for concept in whole if chance.random() < 0.77}

    def parents(iri):
        return [
            found for above in whole[iri].broader for found in ([mark + above] if above in kept else parents(above))
        ]

    return Ontology(
        Concept(mark + c.iri, c.labels[label : label + 1] or c.labels[:1], broader=tuple(parents(c.iri)))
        for c in whole
        if c.iri in kept
    )


def equal_labels(source, target):
    theirs = {part.label.casefold(): part.iri for part in [*target, *target.properties]}
    return {(p.iri, theirs[p.label.casefold()]) for p in [*source, *source.properties] if p.label.casefold() in theirs}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    encoder = load_encoder(parser.parse_args().model)

    def truffler(source, target):
        return {(m.source, m.target) for m in map_ontologies(source, target, encoder) if m.relation == "="}

    print(f"{'set':12}{'method':14}precision  recall     F1  CPU seconds")
    for data in (conference, physics):
        pairs, true = data()
        for method in (equal_labels, truffler):
            start = time.process_time()
            said = {found for pair in pairs for found in method(*pair)}
            right, seconds = len(said & true), time.process_time() - start
            figures = f"{right / len(said):9.3f}{right / len(true):8.3f}{2 * right / (len(said) + len(true)):7.3f}"
            print(f"{data.__name__:12}{method.__name__:14}{figures}{seconds:13.1f}")


if __name__ == "__main__":
    main()
