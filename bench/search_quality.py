"""Scores each rank by nDCG@10 on judged sets, and on finding a sentence deep in a long article.

    python bench/search_quality.py FOLDER [--rank hybrid bm25 ...] [--rerank] [--model none] [--data ../shared/data]

Collections are built in FOLDER and reused, so give another for another model. All three sets are development data.
"""

import argparse
import gzip
import json
import math
import random
from collections import defaultdict
from pathlib import Path
from statistics import mean

from truffler import Collection
from truffler.language.sentences import sentences
from truffler.language.words import stop_words, words

ARTICLES, DEEP_QUERIES, DEEP_WORDS = 600, 200, 4


def opened(folder, corpus, model):
    collection = Collection(folder)
    if not folder.exists():
        collection.add(corpus, model=model)
    return collection


def gain(grades):
    return sum(grade / math.log2(place + 2) for place, grade in enumerate(grades[:10]))


def ndcg(collection, data, **options):
    judged, ranked = defaultdict(dict), defaultdict(list)
    for query, document, grade in map(str.split, (data / "qrels.tsv").read_text().splitlines()[1:]):
        judged[query][document] = int(grade)
    for query, _, document, *_ in map(str.split, collection.search.run(data / "queries.jsonl", **options)):
        ranked[query].append(document)

    return mean(
        gain([grades.get(document, 0) for document in ranked[query]]) / gain(sorted(grades.values(), reverse=True))
        for query, grades in judged.items()
    )


def write_articles(data, path):
    """Returns the ids of the articles under each subject."""
    with gzip.open(data / "encyclopedia/articles.jsonl.gz", "rt", encoding="utf-8") as lines:
        articles = random.Random(0).sample([json.loads(line) for line in lines], ARTICLES)
    records = [{"id": a["id"], "title": a["title"], "text": "\n".join(t for _, t in a["blocks"])} for a in articles]
    path.write_text("\n".join(map(json.dumps, records)), encoding="utf-8")
    subjects = defaultdict(set)
    for article in articles:
        for subject in article["subjects"]:
            subjects[subject.rpartition(".")[2].replace("_", " ")].add(article["id"])
    return {subject: ids for subject, ids in subjects.items() if len(ids) >= 3}


def by_subject(collection, subjects, **options):
    """A query is the name of a subject, and the articles that the encyclopedia files under it are relevant."""
    return mean(
        gain([hit.source_id in map(str, ids) for hit in collection.search(subject, **options)]) / gain([1] * len(ids))
        for subject, ids in subjects.items()
    )


def deep_passages(collection, **options):
    """A query is four words of one sentence in the second half of an article of 1,500 words or more."""
    chance, first, shown = random.Random(0), [], []
    for document in [document for document in collection.documents() if document.word_count >= 1500][:DEEP_QUERIES]:
        late = sentences(document.text[len(document.text) // 2 :])[1:]
        choices = [sorted(set(words(sentence)) - stop_words("en")) for sentence in late if len(sentence) < 200]
        query = chance.sample(chance.choice([tokens for tokens in choices if len(tokens) >= 8]), DEEP_WORDS)
        hits = collection.search(" ".join(query), limit=1, **options)
        first.append(hits[0].id == document.id)
        shown.append(first[-1] and set(query) <= set(words(hits[0].snippet.text)))
    return {"deep_first": mean(first), "deep_first_and_in_snippet": mean(shown)}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rank", nargs="+", default=["hybrid", "bm25", "cosine", "lsa"])
    parser.add_argument("--rerank", action="store_true")
    parser.add_argument("--model")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    options = parser.parse_args()
    folder, data = options.folder, options.data
    folder.mkdir(parents=True, exist_ok=True)
    subjects = write_articles(data, folder / "articles.jsonl")
    articles = opened(folder / "articles", folder / "articles.jsonl", options.model)
    sets = {
        name: opened(folder / name, data / name / "corpus.jsonl", options.model)
        for name in ("cranfield", "nfcorpus-dev")
    }
    for rank in options.rank:
        asked = {"rank": rank, "rerank": options.rerank}
        figures = {name: ndcg(collection, data / name, **asked) for name, collection in sets.items()}
        figures |= {"subjects": by_subject(articles, subjects, **asked)} | deep_passages(articles, **asked)
        print(json.dumps(asked | {name: round(value, 3) for name, value in figures.items()}), flush=True)


if __name__ == "__main__":
    main()
