"""Labelled sites held in memory: each page's reading, and which pages are on each topic."""

import gzip
import json
import pickle
import posixpath
import re
import sqlite3
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from truffler.reading.html import read_html
from truffler.types.reading import Original, Reading, ReadOptions

TESTWEB = Path(__file__).parents[2].parent / "shared/testweb"
FOLDERS = {
    "javadoc": Path("/usr/share/doc/openjdk-17-jre-headless/api"),
    "postgresql": Path("/usr/share/doc/postgresql-doc-15/html"),
    "python": Path("/usr/share/doc/python3.11/html"),
    "git": Path("/usr/share/doc/git-doc"),
    "handbook": Path("/usr/share/doc/debian-handbook/html/en-US"),
    "handbook-de": Path("/usr/share/doc/debian-handbook/html/de-DE"),
    "handbook-fr": Path("/usr/share/doc/debian-handbook/html/fr-FR"),
    "handbook-es": Path("/usr/share/doc/debian-handbook/html/es-ES"),
}
MANUALS = ("javadoc", "postgresql", "python", "git", "handbook")
TRANSLATIONS = ("handbook-de", "handbook-fr", "handbook-es")
_UP = r'(?:accesskey="u"|rel="up") href="([^"#]+)|href="([^"#]+)" accesskey="U"'
CACHE = Path(tempfile.gettempdir()) / "truffler-focus-bench"


@dataclass
class Site:
    """Page 0 is the seed. Addresses past the last reading are linked to, but answer with an error."""

    urls: list[str]
    hosts: np.ndarray
    links: list[np.ndarray]
    labels: list[list[str]]
    pickled: list[bytes]

    def reading(self, page: int) -> Reading:
        return pickle.loads(self.pickled[page])

    def on_topic(self, labels: list[str]) -> np.ndarray:
        wanted = np.zeros(len(self.urls), bool)
        wanted[: len(self.labels)] = [not set(labels).isdisjoint(own) for own in self.labels]
        return wanted


@dataclass(frozen=True)
class Case:
    site: str
    words: str
    labels: tuple[str, ...]
    from_engine: bool = False


def cases(site: str, part: str) -> list[Case]:
    """The topics of a site. `part` is "tuning", "held-out", or for the encyclopedia "twelve": those of judge.py.

    Each part also has precise needs, such as "tuning needs". In the encyclopedia they start from a search engine.
    """
    if part in ("twelve", "twelve needs"):
        topics = json.loads((TESTWEB / ("topics.json" if part == "twelve" else "needs.json")).read_text())
    else:
        topics = json.loads(Path(__file__).with_name("topics.json").read_text())[site].get(part, {})
    from_engine = site == "encyclopedia" and part.endswith("needs")
    return [Case(site, words, tuple(labels), from_engine) for words, labels in topics.items()]


@cache
def load(name: str) -> Site:
    path = CACHE / f"{name}.pickle"
    if not path.exists():
        CACHE.mkdir(mode=0o700, exist_ok=True)
        site = _encyclopedia() if name == "encyclopedia" else _manual(name)
        path.write_bytes(pickle.dumps(site))
    return pickle.loads(path.read_bytes())


def search(words: str) -> list[tuple[int, str, str]]:
    """The page, title and snippet of the encyclopedia's best 30 results, as the test web's engine ranks them."""
    index = sqlite3.connect(CACHE / "search.db")
    if not index.execute("select 1 from sqlite_master").fetchone():
        site = load("encyclopedia")
        readings = ((page, site.reading(page)) for page, labels in enumerate(site.labels) if labels)
        with index:
            index.execute("create virtual table words using fts5(title, body, tokenize=porter)")
            rows = ((page, reading.title, reading.text[:4000]) for page, reading in readings)
            index.executemany("insert into words(rowid, title, body) values (?, ?, ?)", rows)
    query = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", words))
    rows = index.execute("select rowid, title, body from words(?) order by bm25(words, 4, 1) limit 30", [query])
    return [(page, title, max(body.split("\n")[:8], key=len)[:200]) for page, title, body in rows]


def _walk(seed: str, scope: str, get: Callable[[str], tuple[bytes, list[str]] | None]) -> Site:
    readings, labels, queue, seen = {}, [], [seed], {seed}
    for url in queue:
        if found := get(url):
            reading = read_html(Original(found[0], url), ReadOptions(), careful=False)
            reading.links = [link for link in reading.links if re.match(scope, link.url)]
            readings[url] = pickle.dumps(reading), [link.url for link in reading.links]
            labels.append(found[1])
            queue += [link for link in readings[url][1] if link not in seen]
            seen.update(readings[url][1])
    urls = [*readings, *(url for url in queue if url not in readings)]
    ids = {url: n for n, url in enumerate(urls)}
    hosts = np.unique([url.split("/")[2] for url in urls], return_inverse=True)[1]
    links = [np.array([ids[url] for url in targets], np.int32) for _, targets in readings.values()]
    return Site(urls, hosts, links, labels, [pickled for pickled, _ in readings.values()])


def prefixes(name: str, separator: str) -> list[str]:
    parts = name.split(separator)
    return [separator.join(parts[: n + 1]) for n in range(len(parts))]


def _encyclopedia() -> Site:
    sys.path.insert(0, str(TESTWEB))
    import web as testweb

    # The pages are rendered without starting the servers.
    web = testweb.Web.__new__(testweb.Web)
    with gzip.open(testweb.ARTICLES, "rt", encoding="utf-8") as lines:
        web.articles = [json.loads(line) for line in lines]
    web.by_title, web.port = {article["title"]: article for article in web.articles}, 8400

    def get(url):
        host, path = re.match(r"http://([^:]+):\d+([^?]*)", url).groups()
        reply = web.answer(host, path, {}, False, "")
        subjects = [] if reply.article is None else web.articles[reply.article]["subjects"]
        labels = [label for subject in subjects for label in prefixes(subject, ".")]
        return (reply.body.encode(), labels) if reply.status == 200 else None

    return _walk(web.root(testweb.PORTAL), r"(?!.*/private/)", get)


def _manual(name: str) -> Site:
    root, folder = "http://docs.test/", FOLDERS[name]

    @cache
    def chapters(file):
        up = re.search(_UP, (folder / file).read_text())
        parent = posixpath.normpath(posixpath.join(posixpath.dirname(file), up[1] or up[2])) if up else file
        return [file.removesuffix(".html"), *(chapters(parent) if parent != file else [])]

    def get(url):
        file = url.removeprefix(root).partition("?")[0]
        if not (file.endswith(".html") and (folder / file).is_file()):
            return None
        labels = chapters(file) if name != "javadoc" else prefixes(file.partition("/")[2], "/")
        return (folder / file).read_bytes(), labels

    return _walk(f"{root}index.html", re.escape(root), get)
