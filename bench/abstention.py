"""How often a trained classifier leaves a text unfiled, when it has one of the trained labels and when it has another.

    python bench/abstention.py [DATA]

DATA holds `train.jsonl`. Each trial trains on a few of its labels, drawn at random, and files its other texts.
"""

import json
import random
import sys
from collections import defaultdict
from functools import cache
from pathlib import Path

from truffler.ingest.vectors import of_added
from truffler.language.encoder import load_encoder
from truffler.language.models import DEFAULT_MODEL
from truffler.organise.classify.assigner import ConceptAssigner
from truffler.organise.classify.examples import Example
from truffler.organise.classify.label_vectors import LabelVectors
from truffler.organise.classify.labels import Label
from truffler.organise.classify.methods import TrainingData
from truffler.organise.samples import MAX_CHARACTERS, Sample
from truffler.types.progress import silent

TRIALS, EACH, TESTED = 30, 20, 8


def main(data):
    encoder, chance, label_vectors, texts = (
        load_encoder(DEFAULT_MODEL),
        random.Random(0),
        LabelVectors(),
        defaultdict(list),
    )
    for record in map(json.loads, (data / "train.jsonl").read_text(encoding="utf-8").split("\n")[:-1]):
        texts[record["label"]].append((record["title"], record["text"][:MAX_CHARACTERS]))
    texts = {label: found[:EACH] for label, found in texts.items() if len(found) >= EACH}

    @cache
    def sample(title, text):
        return Sample(0, title, text, "en", of_added(encoder, title, text))

    print("Labels  Examples each  Unfiled: other labels  trained labels")
    for count, size in (2, 6), (5, 12):
        own, other = [], []
        for _ in range(TRIALS):
            drawn = {label: chance.sample(texts[label], size + TESTED) for label in chance.sample(list(texts), count)}
            examples = [Example(sample(*text), (Label(name, name),)) for name in drawn for text in drawn[name][:size]]
            training_data = TrainingData(examples, [], list, None, encoder, label_vectors=label_vectors)
            assigner = ConceptAssigner.fit("auto", training_data, silent, has_documents=False)
            own += assigner.assign([sample(*text) for found in drawn.values() for text in found[size:]], None)
            other += assigner.assign([sample(*chance.choice(texts[name])) for name in texts if name not in drawn], None)
        print(f"{count:6}  {size:13}  {other.count([]) / len(other):21.0%}  {own.count([]) / len(own):14.1%}")


if __name__ == "__main__":
    main(Path(sys.argv[1] if sys.argv[1:] else "../shared/data/subjects"))
