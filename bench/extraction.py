"""Measures the reading of HTML: the quality of the main text, its cost, and false matches between pages.

python bench/extraction.py articles [FOLDER]    F1 and CPU time beside trafilatura (pip install trafilatura)
python bench/extraction.py site FOLDER          CPU time, text kept and false copies on a folder of HTML manuals
python bench/extraction.py copies [FILE]        false and missed copies among the encyclopedia's articles

The articles (default ../shared/data/articles) are from Zyte's article-extraction-benchmark. The rules were developed
on every second page, and the others were only scored.
"""

import gzip
import json
import math
import re
import sys
import time
from collections import Counter
from itertools import islice, starmap
from pathlib import Path
from statistics import mean

from selectolax.lexbor import LexborHTMLParser

from truffler.ingest.dedup.comparison import PageText, is_near_copy
from truffler.ingest.dedup.near_index import NearIndex
from truffler.reading.fingerprint import fingerprint
from truffler.reading.html import read_html
from truffler.types.reading import Original, ReadOptions

MOST_TIMED = 1000
BANNER = "Our offices are closed for the holidays and will open again on 6 January."


def timed(function, items):
    """The results, and the milliseconds of CPU for each."""
    function(items[0])
    start = time.process_time()
    results = [function(item) for item in items]
    return results, (time.process_time() - start) / len(items) * 1000


def read(body, url="https://example.org/", careful=False):
    return read_html(Original(body, url), ReadOptions(), careful=careful)


def f1(truths, texts):
    """On runs of four words, with precision and recall averaged over pages, as the set's authors define it."""

    def runs(text):
        words = re.findall(r"\w+", text)
        return Counter(zip(words, words[1:], words[2:], words[3:], strict=False))

    pairs = [(runs(truth), runs(text)) for truth, text in zip(truths, texts, strict=True)]
    precision = mean((true & said).total() / said.total() for true, said in pairs if said)
    recall = mean((true & said).total() / true.total() for true, said in pairs if true)
    return 2 * precision * recall / (precision + recall)


def articles(folder="../shared/data/articles"):
    import trafilatura

    marked = sorted(json.loads(Path(folder, "ground-truth.json").read_text(encoding="utf-8")).items())
    truths = [case["articleBody"] for _, case in marked]
    pages = [gzip.decompress(Path(folder, f"html/{name}.html.gz").read_bytes()) for name, _ in marked]
    extractors = {
        "truffler, fast": lambda page: read(page).text,
        "truffler, careful": lambda page: read(page, careful=True).text,
        "trafilatura": lambda page: trafilatura.extract(page.decode(), include_comments=False) or "",
    }
    for name, extract in extractors.items():
        texts, cost = timed(extract, pages)
        developed, held_out = (f1(truths[half::2], texts[half::2]) for half in (0, 1))
        print(
            f"{name}: F1 {f1(truths, texts):.3f} (development {developed:.3f}, held out {held_out:.3f}), {cost:.1f} ms"
        )


def share_kept(body, text):
    """How much of the page's words, less its marked navigation, the main text has."""
    tree = LexborHTMLParser(body)
    for node in tree.css("script, style, nav, button, .navheader, .navfooter")[::-1]:
        node.decompose()
    main = tree.css_first("main, [role=main]") or tree.body
    expected = Counter(re.findall(r"\w", main.text() if main else ""))
    return (expected & Counter(re.findall(r"\w", text))).total() / expected.total() if expected else 1.0


def original(index, documents, title, text):
    """The number of the indexed document that the text is taken for a copy of."""
    proposed = islice(index.matches(fingerprint(title, text)), 3)
    return next((n for n in proposed if is_near_copy(PageText(*documents[n]), PageText(title, text))), None)


def matches(documents):
    """The pairs of documents whose texts differ and that are still taken for copies."""
    index, found = NearIndex(), []
    for number, (title, text) in enumerate(documents):
        if (other := original(index, documents, title, text)) is None:
            index.add(number, fingerprint(title, text))
        elif documents[other][1] != text:
            found.append((other, number))
    return found


def site(folder):
    paths = sorted(Path(folder).rglob("*.html"))
    pages = [(path.read_bytes(), f"https://example.org/{path.relative_to(folder)}") for path in paths]
    print(f"{len(pages)} pages of {mean(len(body) for body, _ in pages) / 1000:.0f} KB")
    documents = [(reading.title, reading.text) for reading in starmap(read, pages)]
    sample = slice(None, None, math.ceil(len(pages) / MOST_TIMED))
    _, parsing = timed(lambda page: bool(LexborHTMLParser(page[0])), pages[sample])
    _, careful = timed(lambda page: len(read(*page, careful=True).markdown), pages[sample])
    _, fast = timed(lambda page: len(read(*page).text), pages[sample])
    _, marking = timed(lambda document: fingerprint(*document), documents[sample])
    print(f"ms a page: parsing alone {parsing:.2f}, fast {fast:.2f}, careful {careful:.2f}, fingerprint {marking:.2f}")
    shares = [share_kept(body, text) for (body, _), (_, text) in zip(pages, documents, strict=True)]
    least = ", ".join(f"{path.name} {share:.1%}" for share, path in sorted(zip(shares, paths, strict=True))[:4])
    print(f"text kept: {mean(shares):.2%}; least {least}")
    for label, these in (("as they are", documents), ("all with one title", [("", text) for _, text in documents])):
        found = matches(these)
        print(f"taken for copies, {label}: {len(found)}", *(f"{paths[a].name}={paths[b].name}" for a, b in found[:4]))


def copies(path="../shared/data/encyclopedia/articles.jsonl.gz"):
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        documents = [(a["title"], "\n".join(text for _, text in a["blocks"])) for a in map(json.loads, lines)]
    print(f"{len(documents)} articles; taken for copies: {len(matches(documents))}")
    print(f"all with one title: {len(matches([('', text) for _, text in documents]))}")
    for length in (100, 300, 1000, None):
        cut = [(title, " ".join(text.split()[:length])) for title, text in documents[::5]]
        index = NearIndex()
        dated = [(title, f"{text} Updated 3 May 2021. Read 1,204 times.") for title, text in cut]
        for number, document in enumerate(dated):
            index.add(number, fingerprint(*document))
        for change, form in (
            ("date and counter", "{} Updated 17 June 2022. Read 1,377 times."),
            ("banner", BANNER + " {} Updated 3 May 2021. Read 1,204 times."),
        ):
            found = mean(original(index, dated, title, form.format(text)) == n for n, (title, text) in enumerate(cut))
            print(f"{length or 'all'} words, changed {change}: {found:.1%} found")


if __name__ == "__main__":
    commands = {"articles": articles, "site": site, "copies": copies}
    if len(sys.argv) < 2 or sys.argv[1] not in commands:
        sys.exit(__doc__)
    commands[sys.argv[1]](*sys.argv[2:])
