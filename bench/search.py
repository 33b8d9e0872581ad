"""Times search on a large collection, with plain tantivy BM25 on the same texts as the peer.

    python bench/search.py FOLDER [--passages] [--documents 100000] [--data ../shared/data]

The collection is built in FOLDER unless it is there already. Its documents are made from the encyclopedia in DATA: each
takes its title and four fifths of its sentences from one article and the rest from another, and their lengths are
log-normal around 300 words. The transformer reads each article once, and a document's vector is the same mixture of
the two articles' vectors, plus noise. Rows go straight into SQLite; the index is built by the product's own code.
So is the passage index, but a passage's vector is its document's plus noise. `--passages` times only the search by
passage, against the hybrid search of documents, in turns.
"""

import argparse
import gzip
import json
import os
import random
import shutil
import subprocess
import sys
import time
import zlib
from pathlib import Path

import numpy as np
import tantivy

from truffler import Collection
from truffler.language.encoder import load_encoder, unit
from truffler.language.models import DEFAULT_MODEL
from truffler.language.sentences import sentences
from truffler.language.words import words
from truffler.search.index import catch_up
from truffler.search.index_reader import IndexReader
from truffler.search.passages import indexing
from truffler.store import packing
from truffler.store.store import Store
from truffler.types import clock

QUERIES = 300
COLD_RUNS = 7


def read_articles(data):
    with gzip.open(data / "encyclopedia/articles.jsonl.gz", "rt", encoding="utf-8") as lines:
        articles = [json.loads(line) for line in lines]
    return [(article["title"], "\n".join(text for _, text in article["blocks"])) for article in articles]


def invent(articles, count):
    """Yields the title, text and vector of each document."""
    chance, noise = random.Random(0), np.random.default_rng(0)
    vectors = load_encoder(DEFAULT_MODEL).encode([f"{title}. {text}" for title, text in articles], 48)
    stock = [sentences(text) or [title] for title, text in articles]
    for number in range(count):
        main, other = chance.sample(range(len(articles)), 2)
        length = max(2, min(1000, round(chance.lognormvariate(2.7, 0.9))))
        picked = [chance.choice(stock[main if chance.random() < 0.8 else other]) for _ in range(length)]
        vector = unit(0.8 * vectors[main] + 0.2 * vectors[other] + 0.02 * noise.standard_normal(vectors.shape[1]))
        yield f"{articles[main][0]} {number}", " ".join(picked), vector


def fill(store, documents):
    chance, database, now = random.Random(0), store.database, clock.now()
    blank = {"near": "", "exact": "", "options": "{}", "reservations": "[]", "found_at": now}
    with database.transaction():
        database.settings.model = DEFAULT_MODEL
        for number, (title, text, vector) in enumerate(documents):
            url = f"https://site{int(chance.paretovariate(0.7)) % 2000}.example/{number}"
            kind = "pdf" if chance.random() < 0.2 else "html"
            head = {"identity": url, "via": "link", "type": kind, "title": title, "language": "en"}
            id = database.insert("documents", word_count=len(text.split()), finished=1, **head, **blank)
            stated = {"date": f"{chance.randint(2000, 2024)}-06-01", "pairs": [["Zoom", f"{chance.randint(1, 20)}x"]]}
            body = {"text": text, "markdown": "", "description": "", "keywords": "[]", "metadata": json.dumps(stated)}
            database.insert("packed_bodies", document=id, links=b"", packed=packing.pack_body(body))
            database.insert("vectors", document=id, vector=packing.pack_vector(vector.astype(np.float16).tobytes()))
            store.documents._log([id])


def fill_peer(store, folder):
    builder = tantivy.SchemaBuilder()
    for name in ("title", "text"):
        builder.add_text_field(name, stored=True, tokenizer_name="en_stem")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    with tantivy.Index(builder.build(), str(folder), reuse=False).writer(48_000_000, 1) as writer:
        for title, text in store.database.execute("select title, text from documents join bodies on document = id"):
            writer.add_document(tantivy.Document(title=title, text=text))
    (folder / "whole").touch()


class NoisyEncoder:
    """Stands in for the transformer, which would take an hour. A passage's first line ends in its document's number."""

    def __init__(self, store):
        _, self.vectors = store.documents.vectors()
        self.width = self.vectors.shape[1]
        self.noise = 0.03 * np.random.default_rng(1).standard_normal((10_007, self.width), np.float32)

    def encode(self, texts, _):
        number = texts[0].partition("\n")[0].rpartition(" ")[2]
        vector = self.vectors[int(number) if number.isdecimal() else 0]
        return unit(vector + self.noise[zlib.crc32(texts[0].encode()) % len(self.noise)])[None]


def compare_passages(folder, queries):
    """The hybrid search is also timed without the passage index, which it consults for some queries."""
    store, search, bare = Store(folder), Collection(folder).search, Collection(folder).search
    indexing.catch_up(store, NoisyEncoder(store))
    bare._close_within = lambda *_: {}
    searches = {"hybrid alone": bare, "hybrid": search, "passages": lambda query: search(query, passages=True)}
    costs = {name: [] for name in searches}
    for query in ["warming up", *queries]:
        for name in random.sample(list(searches), len(searches)):
            start = time.process_time()
            searches[name](query)
            costs[name].append(time.process_time() - start)
    base = np.median(costs["hybrid alone"][1:])
    for name, (_, *seconds) in costs.items():
        median, p95 = np.percentile(seconds, [50, 95])
        figures = {"cpu_median_ms": median * 1000, "cpu_p95_ms": p95 * 1000, "over_hybrid_alone": median / base}
        print(json.dumps({"search": name} | {key: round(value, 2) for key, value in figures.items()}), flush=True)
    print(json.dumps({"passage_index_mb": round((folder / "index/passages.db").stat().st_size / 1e6)}))


def build(folder, articles, count, with_peer):
    """Makes whatever is missing, and prints the cost of each index that it makes from nothing."""
    store, costs = Store(folder / "collection", create=True), {}
    if not store.documents.position():
        fill(store, invent(articles, count))
    for name, is_there, work in (
        ("truffler", (store.folder / "index").exists(), lambda: catch_up(store)),
        ("peer", not with_peer or (folder / "peer/whole").exists(), lambda: fill_peer(store, folder / "peer")),
    ):
        if not is_there:
            start = time.process_time()
            work()
            costs[name] = round((time.process_time() - start) / store.documents.position() * 1000, 2)
    mean_words = round(store.database.value("select avg(word_count) from documents"))
    print(json.dumps({"words_a_document": mean_words, "indexing_cpu_ms_a_document": costs}))


def make_queries(articles):
    """Half are titles, and half are runs of three to twelve words out of articles."""
    chance, queries = random.Random(1), []
    for title, text in chance.sample(articles, QUERIES // 2):
        tokens = words(text)
        start = chance.randrange(max(1, len(tokens) - 12))
        queries += [" ".join(words(title)), " ".join(tokens[start : start + chance.randint(3, 12)])]
    return queries


def timed(name, search, queries, peer=None):
    search("warming up")
    costs = []
    for query in queries:
        wall, cpu = time.perf_counter(), time.process_time()
        search(query)
        costs.append((time.perf_counter() - wall, time.process_time() - cpu))
    (median, cpu_median), (p95, cpu_p95) = np.percentile(costs, [50, 95], axis=0) * 1000
    figures = {"median_ms": median, "p95_ms": p95, "cpu_median_ms": cpu_median, "cpu_p95_ms": cpu_p95}
    figures |= {"p95_over_peer": p95 / peer} if peer else {}
    print(json.dumps({"search": name} | {key: round(value, 1) for key, value in figures.items()}), flush=True)
    return p95


def peer_search(folder):
    """Ten hits with their count and snippets, which is what truffler returns."""
    index = tantivy.Index.open(str(folder))
    searcher = index.searcher()

    def search(text):
        query, _ = index.parse_query_lenient(text, ["title", "text"])
        snippets = tantivy.SnippetGenerator.create(searcher, query, index.schema, "text")
        return [snippets.snippet_from_doc(searcher.doc(address)) for _, address in searcher.search(query, 10).hits]

    return search


def vector_recall(store, queries):
    """The share of the ten nearest vectors that the 200 nearest by sign bits include."""
    ids, vectors = store.documents.vectors()

    def recall(view):
        for vector in load_encoder(store.model).encode(queries):
            exact = ids[np.argsort(-(vectors @ vector))[:10]]
            yield np.isin(exact, view.nearest(vector, view.everything, 200)).mean()

    return IndexReader(store).read(lambda view: round(float(np.mean(list(recall(view)))), 3))


def cold_seconds(folder, queries):
    """A new process for each search. Files are in the system's cache, and Python has its bytecode, as pip leaves it."""
    settings = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder.parent / "bytecode")}
    for query in queries:
        start = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "truffler", "search", query, "-c", folder],
            check=True,
            capture_output=True,
            env=settings,
        )
        yield time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--documents", type=int, default=100_000)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--passages", action="store_true")
    options = parser.parse_args()
    articles, folder = read_articles(options.data), options.folder / "collection"
    build(options.folder, articles, options.documents, not options.passages)
    if options.passages:
        compare_passages(folder, make_queries(articles))
        return
    queries, search, store = make_queries(articles), Collection(folder).search, Store(folder)
    print(json.dumps({"documents": len(store.documents.ids()), "vector_recall": vector_recall(store, queries[:50])}))
    for path in options.folder.rglob("*"):
        if path.is_file():
            with path.open("rb") as file:
                while file.read(1 << 24):  # Warm: the system has the files in its cache.
                    pass
    peer = timed("plain tantivy", peer_search(options.folder / "peer"), queries)
    timed("hybrid", search, queries, peer)
    timed("bm25", lambda query: search(query, rank="bm25"), queries, peer)
    timed("hybrid, filters and facets", lambda query: search(f"{query} type:pdf zoom:>10", facets=True), queries, peer)
    print(json.dumps({"cold_median_s": round(float(np.median(list(cold_seconds(folder, queries[:COLD_RUNS])))), 2)}))


if __name__ == "__main__":
    main()
