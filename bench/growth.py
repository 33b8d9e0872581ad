"""Takes each command to ten times its usual size, and compares the CPU seconds, its workers' included.

    python bench/growth.py [RECORDS] [WORD ...]

The usual size is RECORDS (2,000) made-up records with `--model none`, or half as many concepts. With words, only the
commands that hold one of them are timed, beside those that fill the collection. A command whose work grows as its
input does takes about 10 times as long. Exits 1 if one takes over 15 times as long.
"""

import io
import json
import os
import random
import shlex
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir, redirect_stderr, redirect_stdout
from importlib import import_module
from itertools import accumulate
from multiprocessing import get_context
from pathlib import Path
from pkgutil import walk_packages

import truffler
from truffler import cli

HEAVY = ("sklearn.feature_extraction.text", "sklearn.svm", "scipy.cluster.hierarchy", "rdflib", "aiohttp")
FILLING = ["add records.jsonl --model none --workers 1", "ontology add few.txt"]
COMMANDS = [
    "add records.jsonl --workers 1",
    "status",
    "search {word} --facets",
    "search {word} --rank cosine",
    "search --queries queries.csv",
    "export -o out.jsonl",
    "export -o out.xlsx",
    "export -o out.warc.gz",
    "report",
    "annotate r1",
    "ontology add outline.txt -c concepts",
    "ontology show -c concepts",
    "ontology export -o outline.ttl -c concepts",
    "ontology show --file outline.ttl",
    "ontology merge outline.txt other.txt --model none -o merged.txt",
    "ontology learn -o learned.txt",
    "cluster -k 10",
    "train training.csv",
    "evaluate labels.csv",
    "bookmarks import bookmarks.csv",
    "topic {word}",
    "mark seeds.txt --keep",
    "check",
    "backup copy",
    "remove --site s1.example",
]
MOST = 15


def write_inputs(folder, size):
    """Returns a common word."""
    chance = random.Random(1)
    words = [
        "".join(chance.choices("bdfgklmnprst", k=1)) + "".join(chance.choices("aeilnorstu", k=6)) for _ in range(30_000)
    ]
    weights = list(accumulate(1 / (rank + 20) for rank in range(len(words))))

    def text(length):
        return " ".join(chance.choices(words, cum_weights=weights, k=length))

    def subject(n):
        return ", ".join(chance.sample(words[1000 + n % 8 * 12 :][:12], 5) * 2)

    rows = [
        {"id": f"r{n}", "url": f"https://s{n % 20}.example/{n}", "title": text(4), "text": f"{text(40)}. {subject(n)}"}
        for n in range(size)
    ]
    concepts = [f"{'  ' * ((n % 100 > 0) + (n % 10 > 0))}{words[n]} {text(1)}" for n in range(size // 2)]
    files = {
        "records.jsonl": map(json.dumps, rows),
        "outline.txt": concepts,
        "few.txt": concepts[:50],
        "other.txt": [line + "s" * (n % 2) for n, line in enumerate(concepts)],
        "seeds.txt": [row["url"] for row in rows[::2]],
        "queries.csv": ["id,text", *(f"{n},{text(3)}" for n in range(50))],
        "training.csv": ["text,label", *(f"{words[n % 8]} {text(40)},{words[n % 8]}" for n in range(size // 2))],
        "labels.csv": ["url,label", *(f"{row['url']},{words[n % 8]}" for n, row in enumerate(rows))],
        "bookmarks.csv": ["url,title,tags", *(f"{row['url']},{row['title']},{text(1)}" for row in rows)],
    }
    for name, lines in files.items():
        (folder / name).write_text("\n".join(lines), encoding="utf-8")
    return words[0]


def seconds(command, folder):
    """In a fork of this process, so that starting up hides no growth, and no run warms a cache for the next."""
    with ProcessPoolExecutor(1, get_context("fork")) as fork:
        return fork.submit(seconds_here, command, folder).result()


def seconds_here(command, folder):
    sys.argv, before = ["truffler", *shlex.split(command)], sum(os.times()[:4])
    with chdir(folder), redirect_stdout(io.StringIO()), redirect_stderr(printed := io.StringIO()):
        try:
            cli.main()
        except SystemExit as ending:
            status = ending.code
    if status:
        sys.exit(f"{command} failed: {printed.getvalue()[-500:]}")
    return max(sum(os.times()[:4]) - before, 0.05)


def main(size="2000", *wanted):
    own = (module.name for module in walk_packages(truffler.__path__, "truffler.") if "__main__" not in module.name)
    for name in (*HEAVY, *own):
        import_module(name)
    worst = 0
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        word = write_inputs(Path(small), int(size))
        write_inputs(Path(large), 10 * int(size))
        for command in FILLING + [c for c in COMMANDS if not wanted or any(word in c for word in wanted)]:
            tenfold, usual = (seconds(command.format(word=word), folder) for folder in (large, small))
            worst = max(worst, tenfold / usual)
            print(f"{usual:6.1f} s {tenfold:6.1f} s {tenfold / usual:5.1f} times  {command}", flush=True)
    return worst > MOST


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
