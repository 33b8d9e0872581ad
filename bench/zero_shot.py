"""Filing without examples under small flat vocabularies, against the nearest label by the encoder alone.

    python bench/zero_shot.py [DATA] [--split test]

DATA holds `train.jsonl`, `test.jsonl` and `ontology.ttl`. Each trial draws 4 to 10 labels, and files 30 to 150 of their
texts: alone, and then among half as many texts of other labels. The "narrow" labels are those of the data, and the
"broad" ones the top concepts above them. A text that is left unfiled counts as wrong.
"""

import argparse
import json
import random
from pathlib import Path

import numpy as np

from truffler.ingest.vectors import of_added
from truffler.language.encoder import load_encoder
from truffler.language.models import DEFAULT_MODEL
from truffler.ontology.loading import load_ontology
from truffler.organise.classify.label_vectors import LabelVectors
from truffler.organise.classify.labels import Label
from truffler.organise.classify.methods import ClassifierModel, TrainingData
from truffler.organise.samples import Sample

TRIALS = 30
COLUMNS = ("nearest label", "truffler", "trials below", "unfiled", "mixed: right", "mixed: others unfiled")


def filed(samples, names, encoder, label_vectors):
    """Each sample's best label and its confidence, or None and 0."""
    labels = [Label(name, name) for name in names]
    model = ClassifierModel.fit("similarity", TrainingData([], [], samples.copy, None, encoder, labels, label_vectors))
    chosen = [(row, model.choose(row, None)) for row in model.confidences(samples)]
    return [(names[best[0]], row[best[0]]) if best else (None, 0) for row, best in chosen]


def trial(samples, truth, chance, encoder, label_vectors):
    """The figures of `COLUMNS`, and the confidence of each assignment with whether it is right."""
    names = chance.sample(sorted(set(truth.values())), chance.randint(4, 10))
    own = [sample for sample in samples if truth[sample.id] in names]
    own = chance.sample(own, min(len(own), chance.choice([30, 60, 150])))
    others = [sample for sample in samples if truth[sample.id] not in names]
    others = chance.sample(others, min(len(others), len(own) // 2))
    cosines = np.array([sample.vector for sample in own]) @ encoder.encode(names).T
    alone, mixed = (filed(texts, names, encoder, label_vectors) for texts in (own, own + others))

    def accuracy(said):
        return np.mean([name == truth[sample.id] for name, sample in zip(said, own, strict=False)])

    nearest, ours = accuracy(names[n] for n in cosines.argmax(axis=1)), accuracy(name for name, _ in alone)
    unfiled, others_unfiled = (np.mean([name is None for name, _ in part]) for part in (alone, mixed[len(own) :]))
    pairs = zip(alone + mixed, own + own + others, strict=True)
    verdicts = [(confidence, name == truth[sample.id]) for (name, confidence), sample in pairs if name]
    return (nearest, ours, ours < nearest, unfiled, accuracy(name for name, _ in mixed), others_unfiled), verdicts


def report(samples, levels, encoder):
    label_vectors = LabelVectors()
    for level, truth in levels.items():
        chance = random.Random(1)
        results = [trial(samples, truth, chance, encoder, label_vectors) for _ in range(TRIALS)]
        means = np.mean([figures for figures, _ in results], axis=0)
        print(f"{level}:", "; ".join(f"{name} {mean:.3f}" for name, mean in zip(COLUMNS, means, strict=True)))
        confidences, right = np.array([verdict for _, verdicts in results for verdict in verdicts]).T
        for low, high in (0.25, 0.5), (0.5, 0.7), (0.7, 0.9), (0.9, 1):
            within = (confidences > low) & (confidences <= high)
            print(f"  confidence {low} to {high}: {right[within].mean():.2f} of {within.sum()} are right")


def main(data, split):
    encoder, ontology = load_encoder(DEFAULT_MODEL), load_ontology(str(data / "ontology.ttl"))
    records = [*map(json.loads, (data / f"{split}.jsonl").read_text(encoding="utf-8").split("\n")[:-1])]
    samples = [
        Sample(id, record["title"], record["text"], "en", of_added(encoder, record["title"], record["text"]))
        for id, record in enumerate(records, 1)
    ]
    tops = {concept.label: ontology.path(concept.iri)[0].removesuffix(" (all)") for concept in ontology}
    narrow = {id: record["label"] for id, record in enumerate(records, 1)}
    report(samples, {"narrow": narrow, "broad": {id: tops[label] for id, label in narrow.items()}}, encoder)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data/subjects"))
    parser.add_argument("--split", choices=("train", "test"), default="train")
    main(**vars(parser.parse_args()))
