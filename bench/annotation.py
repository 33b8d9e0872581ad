"""Scores proposed attributes and the adaptive form, through a real collection.

    python bench/annotation.py [DATA]
    apt-cache dumpavail > packages.txt && python bench/annotation.py --packages packages.txt

DATA holds `hu-liu-reviews/*.txt`: reviews whose attributes are the product features that Hu and Liu marked in them.
With --packages the documents are Debian's package summaries, and their attributes the facets of Debian's own tags.

For each seed, half of the documents get their attributes. The rest keep theirs hidden, and a form asks each for five;
those that it truly has are filled in. A query names an attribute, and should find every document that has it. The score
is the share of those finds that the filled-in forms make possible. The query log holds 200 queries, and the score is
taken on 2,000 others from the same workload. No public log of searches by attribute fits these documents, so workloads
are drawn: Zipf's law over the attributes that three documents or more have, in an order that follows their frequency
exactly, loosely, or not at all.
"""

import argparse
import json
import random
import re
from collections import Counter, defaultdict
from math import log
from pathlib import Path
from statistics import mean, stdev
from tempfile import TemporaryDirectory

from truffler import Collection
from truffler.annotate.annotations import Annotations
from truffler.store.querylog import QueryRecorder, attribute_key
from truffler.store.store import Store

ASKED, LOGGED, SCORED = 5, 200, 2000
NOISE = {"as frequent": 0, "loosely as frequent": 1.5, "unrelated to frequency": 1000}


def reviews(data):
    for path in sorted((data / "hu-liu-reviews").glob("*.txt")):
        if path.stem in ("Readme", "SOURCE"):
            continue
        for review in re.split(r"(?m)^\[t\]", path.read_text(encoding="latin-1"))[1:]:
            title, *lines = review.splitlines()
            marks, _, sentences = zip(*(line.partition("##") for line in lines or [""]), strict=True)
            features = re.findall(r"([^,\[\]]+)\[([+-])\d\]", ",".join(marks))
            opinions = {attribute_key(name): ["praised" if sign == "+" else "faulted"] for name, sign in features}
            yield {"title": title.replace("##", ". "), "text": " ".join(sentences)}, opinions


def packages(path):
    found = []
    for entry in path.read_text(encoding="utf-8").split("\n\n"):
        fields = dict(re.findall(r"(?m)^([\w-]+): (.*(?:\n .*)*)", entry))
        facets = defaultdict(list)
        for facet, value in re.findall(r"([\w-]+)::([^\s,]+)", fields.get("Tag", "")):
            facets[attribute_key(facet)].append(value)
        if len(facets) >= 3:
            found.append(({"title": fields["Package"], "text": fields["Description"]}, facets))
    return random.Random(0).sample(found, 600)


def workload(truth, noise, rng):
    counts = Counter(name for attributes in truth.values() for name in attributes)
    merit = {name: log(count) + rng.gauss(0, noise) for name, count in sorted(counts.items()) if count >= 3}
    names = sorted(merit, key=lambda name: -merit[name])
    queries = rng.choices(names, [1 / rank for rank in range(1, len(names) + 1)], k=LOGGED + SCORED)
    return queries[:LOGGED], Counter(queries[LOGGED:])


def answered(annotations, hidden, frequent, queries):
    """For each way of choosing five attributes, the share of the workload's right finds that it makes possible."""
    served = Counter()
    for id, attributes in hidden.items():
        form = annotations(id, questions=None, terms=0).form
        choices = {
            "most frequent": frequent,
            "query value": [question.name for question in sorted(form, key=lambda q: (-q.query_value, q.name))],
            "content value": [question.name for question in sorted(form, key=lambda q: (-q.content_value, q.name))],
            "form": [question.name for question in form],
            "best possible": sorted(attributes, key=lambda name: -queries[name]),
        }
        for way, names in choices.items():
            served[way] += sum(queries[key] for key in map(attribute_key, names[:ASKED]) if key in attributes)
    wanted = sum(queries[name] for attributes in hidden.values() for name in attributes)
    return {way: count / wanted for way, count in served.items()}


def forms(phrases):
    return {" ".join(word.removesuffix("s") for word in re.findall(r"\w+", phrase.lower())) for phrase in phrases}


def features_found(annotations, hidden):
    """How many of the marked features each list names, exactly but for a plural, and how much of it is right."""
    said, right, marked, values = Counter(), Counter(), 0, []
    for id, attributes in hidden.items():
        sheet, true = annotations(id, terms=0), forms(attributes)
        lists = {
            "keyphrases": forms(sheet.document.keywords),
            "proposals": forms(proposal.name for proposal in sheet.proposals),
            "form": forms(question.name for question in sheet.form),
        }
        lists["together"] = set().union(*lists.values())
        marked += len(true)
        first = {attribute_key(proposal.name): proposal.value for proposal in reversed(sheet.proposals)}
        values += [value in attributes[name] for name, value in first.items() if name in attributes]
        said.update({way: len(names) for way, names in lists.items()})
        right.update({way: len(names & true) for way, names in lists.items()})
    recall = {f"{way} recall": right[way] / marked for way in said}
    recall["proposed values right"] = sum(values) / (len(values) or 1)
    return recall | {f"{way} precision": right[way] / (said[way] or 1) for way in said}


def trial(store, truth, seed):
    rng = random.Random(seed)
    taught = set(rng.sample(sorted(truth), len(truth) // 2))
    hidden = {id: attributes for id, attributes in truth.items() if id not in taught}
    query_log = QueryRecorder(store.folder)
    query_log.clear()
    with store.database.transaction():
        store.database.execute("delete from annotations")
        untaught = features_found(Annotations(store), hidden)
        for id in sorted(taught):
            for name, values in truth[id].items():
                for value in set(values):
                    row = {"document": id, "kind": "attribute", "name": name, "value": value, "written_at": ""}
                    store.database.insert("annotations", **row)
    annotations = Annotations(store)
    scores = {"found, none annotated": untaught, "found, half annotated": features_found(annotations, hidden)}
    frequent = [name for name, _ in Counter(name for id in sorted(taught) for name in truth[id]).most_common()]
    for kind, noise in NOISE.items():
        logged, queries = workload(truth, noise, rng)
        query_log.clear()
        for name in logged:
            query_log.record(name, 1, [name])
        scores[f"answered, searched {kind}"] = answered(annotations, hidden, frequent, queries)
    return scores


def summary(measure, runs):
    line = {"measure": measure} | {way: round(mean(run[way] for run in runs), 3) for way in runs[0]}
    if "form" in line:
        rivals = ("most frequent", "query value", "content value")
        leads = [run["form"] - max(run[way] for way in rivals) for run in runs]
        line |= {"lead": round(mean(leads), 3), "sd": round(stdev(leads), 3), "wins": sum(x > 0 for x in leads)}
    return line


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    parser.add_argument("--packages", type=Path)
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    documents = list(packages(options.packages) if options.packages else reviews(options.data))
    with TemporaryDirectory() as scratch, Collection(Path(scratch, "collection")) as collection:
        records = Path(scratch, "records.jsonl")
        lines = (json.dumps({"id": f"r{number}", **record}) for number, (record, _) in enumerate(documents))
        records.write_text("\n".join(lines), encoding="utf-8")
        collection.add(records, workers=1)
        truth = {document.id: documents[int(document.source_id[1:])][1] for document in collection.documents()}
        print(
            json.dumps({"documents": len(truth), "attributes": sum(map(len, truth.values())), "seeds": options.seeds})
        )
        trials = [trial(Store(collection.folder), truth, seed) for seed in range(options.seeds)]
    for measure in trials[0]:
        print(json.dumps(summary(measure, [scores[measure] for scores in trials])))


if __name__ == "__main__":
    main()
