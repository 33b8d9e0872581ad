"""Compares the methods of classifying, one topic against the rest, on 500 to 2,500 pages.

    python bench/classification.py [DATA] [--collection DIR] [--sizes 2500]

DATA holds `train.jsonl`, `test.jsonl` and `ontology.ttl`. Each figure is a mean over topics: the "narrow" ones are the
labels, and the "broad" ones the top concepts above them. At each size the pages are a random draw, two thirds from the
training split to learn from and a third from the test split to be judged. `--collection` keeps the pages between runs.
"""

import argparse
import json
import random
import tempfile
from pathlib import Path

from truffler import Collection
from truffler.language.encoder import load_encoder
from truffler.organise import samples
from truffler.organise.classify.examples import Example
from truffler.organise.classify.labels import LabelResolver
from truffler.organise.classify.methods import ClassifierModel, TrainingData
from truffler.organise.evaluate.ground_truth import GroundTruth
from truffler.organise.evaluate.predictions import answers_of, decisions

METHODS = ("similarity", "lsa", "lsa-ontology", "knn", "svm", "auto")
SIZES = (500, 1000, 1500, 2000, 2500)
MEASURES = ("precision", "recall", "f", "fallout", "g_mean", "auc")


def splits(data, collection, labels):
    """The examples of each split, shuffled. The collection is given the texts alone."""
    records = {}
    for name in ("train", "test"):
        records[name] = [*map(json.loads, (data / f"{name}.jsonl").read_text(encoding="utf-8").split("\n")[:-1])]
        random.Random(0).shuffle(records[name])
    if not collection.folder.exists():
        with tempfile.TemporaryDirectory() as scratch:
            texts = ({key: r[key] for key in ("id", "title", "text")} for split in records.values() for r in split)
            (path := Path(scratch, "texts.jsonl")).write_text("\n".join(map(json.dumps, texts)), encoding="utf-8")
            collection.add(path)
    store = collection._open()
    for split in records.values():
        loaded = samples.load(store, [store.documents.find(record["id"]) for record in split])
        yield [Example(sample, (labels(record["label"]),)) for sample, record in zip(loaded, split, strict=True)]


def main(data, collection, sizes):
    ontology = collection.ontology.read(data / "ontology.ttl")
    labels = LabelResolver(ontology)
    train, test = splits(data, collection, labels)
    encoder = load_encoder(collection._open().model)
    levels = {
        "broad": [labels.of(iri) for iri in ontology.roots if ontology.narrower(iri)],
        "narrow": sorted({label for example in train for label in example.labels}),
    }
    print("pages", "topics", "method", *MEASURES, sep="\t")
    for size in sizes:
        taught, tested = train[: size - size // 3], test[: size // 3]
        pages = [example.sample for example in taught + tested]
        for method in METHODS:
            model = ClassifierModel.fit(method, TrainingData(taught, [], pages.copy, ontology, encoder))
            answers = answers_of(model, pages[len(taught) :], None, labels, [*levels["broad"], *levels["narrow"]])
            for level, topics in levels.items():
                truth = GroundTruth({example.sample.id: example.labels for example in tested}, topics)
                figures = decisions(truth, answers, labels).figures()
                print(size, level, method, *(f"{100 * figures[name]:.2f}" for name in MEASURES), sep="\t", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data/subjects"))
    parser.add_argument("--collection", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=SIZES)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Collection(arguments.collection or Path(folder, "pages")) as opened:
        main(arguments.data, opened, arguments.sizes)
