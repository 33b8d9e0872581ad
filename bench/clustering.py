"""How well `cluster` chooses the number of clusters, on random draws of labelled subjects.

    python bench/clustering.py [--split test] [--draws 5] [--seed 0] [--data ../shared/data]

A draw takes some subjects of a set, each with 15 to 50 documents. The adjusted Rand index compares the clusters with
the subjects, once with their number chosen and once with it given. The gap between the two comes with the standard
error of its mean over the draws. Choose settings on `--split train`.
"""

import argparse
import json
import random
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy.stats import sem
from sklearn.metrics import adjusted_rand_score

from truffler.ingest.vectors import of_crawled
from truffler.language.encoder import load_encoder
from truffler.language.models import DEFAULT_MODEL
from truffler.organise.cluster.methods import by_kmeans
from truffler.organise.samples import MAX_CHARACTERS, Sample
from truffler.types.progress import silent

SIZES = (2, 4, 8, 16)
FEWEST, MOST = 15, 50


def subjects(path):
    """The samples of each subject that has enough."""
    encoder, found = load_encoder(DEFAULT_MODEL), defaultdict(list)
    for id, line in enumerate(path.read_text(encoding="utf-8").split("\n")[:-1]):
        record = json.loads(line)
        if len(samples := found[record["label"]]) < MOST:
            title, text = record["title"], record["text"][:MAX_CHARACTERS]
            samples.append(Sample(id, title, text, "en", of_crawled(encoder, title, text, [])))
    return [samples for samples in found.values() if len(samples) >= FEWEST]


def trial(drawn):
    """The number that is chosen, and the index with it and with the true one."""
    samples, labels = zip(*((sample, label) for label, some in enumerate(drawn) for sample in some), strict=True)
    chosen, given = (by_kmeans(samples, k, silent) for k in (None, len(drawn)))
    return chosen.clusters, *(adjusted_rand_score(labels, list(one.groups.values())) for one in (chosen, given))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--split", choices=["train", "test"], default="test")
    parser.add_argument("--draws", type=int, default=5, help="for each number of subjects")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    options = parser.parse_args()
    print(f"| Set | Median number chosen for {SIZES} subjects | Index, chosen | Index, given | Gap |")
    print("|---|---|--:|--:|--:|")
    for name in ("subjects", "programmableweb"):
        stock, chance = subjects(options.data / name / f"{options.split}.jsonl"), random.Random(options.seed)
        trials = np.array([[trial(chance.sample(stock, size)) for _ in range(options.draws)] for size in SIZES])
        numbers = ", ".join(f"{number:.0f}" for number in np.median(trials[..., 0], axis=1))
        chosen, given = trials[..., 1], trials[..., 2]
        gap = f"{(given - chosen).mean():.3f} ± {sem(given - chosen, axis=None):.3f}"
        print(f"| {name} | {numbers} | {chosen.mean():.2f} | {given.mean():.2f} | {gap} |")


if __name__ == "__main__":
    main()
