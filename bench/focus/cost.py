"""The CPU time and memory of the focus: on a crawl of Javadoc, then on 100,000 pages with a million addresses."""

import re
import time
from pathlib import Path

import numpy as np
from crawling import Crawl, Viewer

from truffler.focus.features.page import PageFeatures
from truffler.focus.focus import Focus
from truffler.language.encoder import load_encoder
from truffler.language.models import DEFAULT_MODEL
from truffler.types.topic import Topic

TOPIC = Topic("graphical user interfaces")
PAGES, ADDRESSES, LINKS, TURN = 100_000, 1_000_000, 60, 16


def look_at(pages: list[int]) -> None:
    began = time.process_time()
    viewer = Viewer("javadoc", TOPIC, load_encoder(DEFAULT_MODEL), careful=False)
    print(f"the extractor, with the model loaded: {time.process_time() - began:.2f} s")
    readings = [viewer.site.reading(page) for page in pages]
    began = time.process_time()
    for page, reading in zip(pages, readings, strict=True):
        viewer.extractor.extract(viewer.site.urls[page], reading)
    print(f"features: {(time.process_time() - began) / len(pages) * 1000:.2f} ms a page")


def coordinate(viewer: Viewer, *, asking: bool) -> None:
    """Asks what the crawl loop asks, or only plays back. The features are real and the links between them random."""
    random, focus, began = np.random.default_rng(0), Focus(viewer.extractor), time.process_time()
    all_features = [s.only(range(LINKS)).to_bytes() for s in map(viewer.features, viewer.seen) if len(s.links) >= LINKS]
    review = 32
    for page in range(PAGES):
        known = (page + 100) * ADDRESSES // PAGES
        links = random.integers(known, size=LINKS)
        features = PageFeatures.from_bytes(all_features[page % len(all_features)])
        focus.observe(page, page % 500, features, links, links % 500)
        if asking:
            focus.first_score(page, features)
            if page % TURN == 0:
                focus.priorities(random.integers(known, size=1500))
            if page == review:
                review += max(32, page // 8)
                focus.scores(np.arange(page))
                focus.priorities(np.arange(page, known))
            if page + 1 in (3000, 10_000, PAGES):
                print(
                    f"coordinator, to {page + 1:,} pages: {(time.process_time() - began) / page * 1000:.2f} ms a page"
                )
    focus.scores(np.arange(PAGES))
    if not asking:
        print(f"playing back {PAGES:,} pages: {time.process_time() - began:.0f} s")


def peak_megabytes(reset: bool = False) -> float:
    if reset:
        Path("/proc/self/clear_refs").write_text("5")
    return int(re.search(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


if __name__ == "__main__":
    crawl = Crawl(Viewer("javadoc", TOPIC, load_encoder(DEFAULT_MODEL), careful=False), ()).run(3000)
    look_at(crawl.read)
    before = peak_megabytes(reset=True)
    coordinate(crawl.viewer, asking=True)
    print(f"memory at the peak: {peak_megabytes() - before:.0f} MB more")
    coordinate(crawl.viewer, asking=False)
