"""Scores keyphrases on Inspec and on Hu and Liu's product reviews, with and without the encoder.

    python bench/keyphrases.py [DATA]

DATA holds `inspec/docs.jsonl` and `hu-liu-reviews/*.txt`. Both sets are development data.
"""

import json
import re
import sys
import time
from collections import Counter
from pathlib import Path
from statistics import mean

from truffler.language.encoder import load_encoder
from truffler.language.keyphrases import keyphrases
from truffler.language.models import DEFAULT_MODEL, NO_MODEL


def forms(phrases):
    return {" ".join(word.removesuffix("s") for word in re.findall(r"\w+", phrase.lower())) for phrase in phrases}


def inspec(data, encoder):
    records = [json.loads(line) for line in (data / "inspec/docs.jsonl").read_text(encoding="utf-8").splitlines()]
    start = time.process_time()
    found = [keyphrases(record["title"], record["text"], "en", encoder) for record in records]
    cost = (time.process_time() - start) / len(records)
    pairs = [(forms(record["keyphrases"]), forms(said)) for record, said in zip(records, found, strict=True)]
    f1 = mean(2 * len(true & said) / (len(true) + len(said)) for true, said in pairs)
    return {"inspec_f1_at_10": round(f1, 3), "inspec_cpu_ms": round(cost * 1000, 2)}


def reviews(data, encoder):
    """The share of the features marked in each review that are among its ten keyphrases."""
    counts = Counter()
    for path in sorted((data / "hu-liu-reviews").glob("*.txt")):
        if path.stem in ("Readme", "SOURCE"):
            continue
        for review in path.read_text(encoding="latin-1").split("\n[t]")[1:]:
            title, *lines = review.splitlines()
            marks, _, sentences = zip(*(line.partition("##") for line in lines or [""]), strict=True)
            true = forms(re.findall(r"([^,\[\]]+)\[[+-]\d\]", ",".join(marks)))
            said = forms(keyphrases(title.replace("##", ". "), " ".join(sentences), "en", encoder))
            inside = [feature for feature in true if any(f" {feature} " in f" {phrase} " for phrase in said)]
            counts.update(marked=len(true), exact=len(true & said), inside=len(inside))
    return {f"review_features_{way}": round(counts[way] / counts["marked"], 3) for way in ("exact", "inside")}


def main():
    data = Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/data")
    for name in (DEFAULT_MODEL, NO_MODEL):
        encoder = load_encoder(name)
        keyphrases("Birds", "Loading the model is not part of the cost.", "en", encoder)
        print(json.dumps({"model": name, **inspec(data, encoder), **reviews(data, encoder)}))


if __name__ == "__main__":
    main()
