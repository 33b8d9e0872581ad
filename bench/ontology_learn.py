"""Measures what share of a learned hierarchy is right, by the subjects that people gave to encyclopedia articles.

    python bench/ontology_learn.py [--learn-from test] [--print]

The hierarchy is learned from one part of the articles, without their subjects, and judged by the other part. There, a
concept's articles are those that name it in the title, or twice in the text. A link is judged if the narrower concept
has three articles, and is right if their commonest subject is among the broader concept's: a subject that has a tenth
or more of the articles of that concept or of its other narrower concepts. So a right link puts a concept in the right
field; the measure cannot tell a kind from a part or an associate. The peer is the same tree with its names shuffled.
"""

import argparse
import json
import random
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from truffler import Collection
from truffler.ontology.loading import default_ontology
from truffler.ontology.names import keys

DATA = Path("../shared/data/subjects")


def subjects_by_phrase(part):
    found = defaultdict(dict)
    for line in (DATA / f"{part}.jsonl").read_text(encoding="utf-8").splitlines():
        record = json.loads(line)
        words = keys(f"{record['title']} . {record['title']} . {record['text']}")
        phrases = Counter(tuple(words[n : n + size]) for size in (1, 2, 3) for n in range(len(words) - size + 1))
        for phrase in (phrase for phrase, count in phrases.items() if count > 1):
            found[phrase][record["id"]] = record["label"]
    return found


def judge(ontology, articles):
    """For each link that can be judged, the narrower concept and whether the link is right."""
    for concept in ontology:
        if not concept.broader or len(articles[concept.iri]) < 3:
            continue
        subject = Counter(articles[concept.iri].values()).most_common(1)[0][0]
        parent = concept.broader[0]
        others = [iri for iri in ontology.narrower(parent) if iri != concept.iri]
        pools = (articles[parent], {id: label for iri in others for id, label in articles[iri].items()})
        yield concept, any(pool and [*pool.values()].count(subject) >= len(pool) / 10 for pool in pools)


def share(verdicts):
    return f"{sum(verdicts) / max(len(verdicts), 1):.2f} of {len(verdicts)}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--learn-from", choices=("train", "test"), default="train")
    parser.add_argument("--folder", type=Path, help="Keep the collection here, for the next run.")
    parser.add_argument("--print", action="store_true", help="List the links.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, Collection(options.folder or scratch) as collection:
        collection.add(DATA / f"{options.learn_from}.jsonl")
        ontology = collection.ontology.learn()
    index = subjects_by_phrase("test" if options.learn_from == "train" else "train")
    articles = {
        c.iri: {id: label for name in c.names for id, label in index[tuple(keys(name))].items()} for c in ontology
    }
    verdicts = list(judge(ontology, articles))
    general, chance = default_ontology(), random.Random(0)
    shuffles = [dict(zip(articles, chance.sample([*articles.values()], len(articles)), strict=True)) for _ in range(20)]
    found = {Counter(own.values()).most_common(1)[0][0] for own in articles.values() if len(own) >= 3}
    subjects = {label for own in index.values() for label in own.values()}
    new = sum(concept.iri not in general for concept in ontology)
    print(f"{len(ontology)} concepts, {new} of them not in the general ontology; {len(ontology.roots)} at the top")
    print("links right:", share([right for _, right in verdicts]))
    print("  of new concepts:", share([right for concept, right in verdicts if concept.iri not in general]))
    print("  with names shuffled:", share([right for other in shuffles for _, right in judge(ontology, other)]))
    print(f"subjects that have a concept: {len(found)} of {len(subjects)}")
    for concept, right in verdicts if options.print else ():
        print("+" if right else "-", " > ".join(ontology.path(concept.iri)[-2:]))


if __name__ == "__main__":
    main()
