"""Measures passages: how well they are ranked, and whether they keep the structure of real manuals.

    python bench/passages.py FOLDER ranking [--sets cranfield nfcorpus-dev] [--data ../shared/data]
    python bench/passages.py FOLDER structure [--manuals DIR ...]
    python bench/passages.py FOLDER questions [--manuals DIR ...]

`ranking` joins the documents of a judged set into pages of 25 sections, and scores the sections by nDCG@10.
`structure` checks the passages of Debian's PostgreSQL and Python manuals against the pages' own HTML.
`questions` asks those of passage_questions.json, which a language model wrote, of every third page of the manuals.
Collections are built in FOLDER and reused.
"""

import argparse
import json
import math
import random
import re
from collections import Counter, defaultdict
from html import escape
from pathlib import Path
from statistics import mean
from types import SimpleNamespace
from urllib.parse import unquote

from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from truffler import Collection
from truffler.language.words import count_words
from truffler.reading.passages.cutter import cut
from truffler.reading.reader import read
from truffler.types.reading import Original, ReadOptions
from truffler.types.view import PASSAGE_WORDS

MANUALS = [Path("/usr/share/doc/postgresql-doc-15/html"), Path("/usr/share/doc/python3.11/html")]
SECTIONS = 25


def joined(folder, corpus):
    collection = Collection(folder / "collection")
    if not collection.folder.exists():
        records = [json.loads(line) for line in corpus.read_text(encoding="utf-8").splitlines()]
        random.Random(0).shuffle(records)
        (folder / "pages").mkdir(parents=True, exist_ok=True)
        for start in range(0, len(records), SECTIONS):
            sections = "".join(
                f'<h2 id="s{record["_id"]}">{escape(record["title"])}</h2><p>{escape(record["text"])}</p>'
                for record in records[start : start + SECTIONS]
            )
            page = f"<!doctype html><title>Notes {start}</title><main>{sections}</main>"
            (folder / "pages" / f"{start}.html").write_text(page, encoding="utf-8")
        collection.add(folder / "pages")
    return collection


def gain(grades):
    return sum(grade / math.log2(place + 2) for place, grade in enumerate(grades[:10]))


def ndcg(collection, data, **options):
    judged, ranked = defaultdict(dict), defaultdict(list)
    for query, section, grade in map(str.split, (data / "qrels.tsv").read_text().splitlines()[1:]):
        judged[query][section] = max(0, int(grade))
    for query, _, name, *_ in map(str.split, collection.search.run(data / "queries.jsonl", passages=True, **options)):
        ranked[query].append(name.rpartition("#s")[2])
    return mean(
        gain([grades.get(section, 0) for section in ranked[query]]) / gain(sorted(grades.values(), reverse=True))
        for query, grades in judged.items()
    )


def ranking(options):
    for name in options.sets:
        collection = joined(options.folder / name, options.data / name / "corpus.jsonl")
        scores = {rank: round(ndcg(collection, options.data / name, rank=rank), 3) for rank in ("hybrid", "bm25")}
        print(json.dumps({"set": name} | scores), flush=True)


def squeezed(text):
    return re.sub(r"[\s\u200b¶]+", "", text)


def faults(path, parser):
    """Counts for one page. Its HTML says what is a heading, a code block and an anchor."""
    body, url = path.read_bytes(), f"https://manual.example/{path.name}"
    reading, tree = read(Original(body, url), ReadOptions(), careful=True), LexborHTMLParser(body)
    fields = {name: getattr(reading, name) for name in ("type", "text", "markdown", "metadata")}
    passages = cut(SimpleNamespace(id=1, url=url, **fields))
    anchors = {node.id or node.attrs.get("name") for node in tree.css("[id], a[name]")}
    counts = Counter(passages=len(passages))
    for passage in passages:
        kinds = [token.type for token in parser.parse(passage.markdown)]
        counts["cross a heading"] += "heading_open" in kinds[1:]
        counts["with a section link"] += bool(fragment := unquote(passage.link.partition("#")[2]))
        counts["links to no anchor"] += bool(fragment) and fragment not in anchors
    # A heading that the reader lost is crossed too. These are the ones that Sphinx and DocBook give their sections.
    paths = {squeezed(heading) for passage in passages for heading in passage.headings}
    for node in tree.css("section > :is(h1, h2, h3, h4, h5, h6), .titlepage :is(h1, h2, h3, h4, h5, h6)"):
        counts["headings"] += 1
        counts["headings in no path"] += squeezed(node.text()) not in paths
    text = squeezed(reading.text)
    texts, markdowns = ("\0".join(squeezed(getattr(one, part)) for one in passages) for part in ("text", "markdown"))
    for code in (node.text() for node in tree.css("pre")):
        if count_words(code) <= PASSAGE_WORDS and squeezed(code) in text:
            counts["code blocks that would fit"] += 1
            counts["of those, cut"] += squeezed(code) not in texts
            # In a table's cell a bar is escaped, and in a quotation each line has its mark.
            counts["of those, cut in the Markdown"] += re.sub(r"[\\>]", "", squeezed(code)) not in markdowns.replace(
                "\\", ""
            ).replace(">", "")
    held = set(re.findall(r"\w+", " ".join(" ".join([one.text, *one.headings]) for one in passages)))
    counts["words lost"] += len(set(re.findall(r"\w+", reading.text)) - held)
    return counts


def pages_of(manual):
    return sorted(manual.rglob("*.html"))


def structure(options):
    parser = MarkdownIt("commonmark").enable("table").disable("inline")
    for manual in options.manuals:
        total = Counter()
        for path in pages_of(manual):
            total.update(faults(path, parser))
        print(json.dumps({"manual": manual.parent.name} | total), flush=True)


def questions(options):
    """A question is answered by a passage of the given page that has the given words."""
    collection = Collection(options.folder / "manuals")
    if not collection.folder.exists():
        collection.add(
            *(path for manual in options.manuals for path in pages_of(manual)[::3] if "index" not in path.name)
        )
    asked = json.loads(Path(__file__).with_name("passage_questions.json").read_text(encoding="utf-8"))
    for rank in ("hybrid", "bm25"):
        places = []
        for question, page, words in asked:
            hits = collection.search(question, passages=True, rank=rank)
            right = [hit.source_id == page and words in hit.passage.text for hit in hits]
            places.append(right.index(True) + 1 if any(right) else math.inf)
        figures = {"first": mean(n == 1 for n in places), "in ten": mean(n <= 10 for n in places)}
        figures["mean reciprocal rank"] = mean(1 / n for n in places)
        print(json.dumps({"rank": rank} | {name: round(value, 2) for name, value in figures.items()}), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("task", choices=["ranking", "structure", "questions"])
    parser.add_argument("--sets", nargs="+", default=["cranfield", "nfcorpus-dev"])
    parser.add_argument("--manuals", nargs="+", type=Path, default=MANUALS)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    options = parser.parse_args()
    {"ranking": ranking, "structure": structure, "questions": questions}[options.task](options)


if __name__ == "__main__":
    main()
