"""Measures the focus on labelled sites in memory. Run it from the project's root, with the name of a measure."""

import argparse
import time
from dataclasses import replace

import numpy as np
from crawling import Crawl, viewer_of
from sites import Case, cases, load

from truffler.focus.transfer.priors import TransferPriors
from truffler.focus.weights import LinearModel
from truffler.language.models import DEFAULT_MODEL

MANUALS = ("javadoc", "postgresql", "python")
LINK_PARTS = {
    "the anchor's meaning": ("margin", "way in"),
    "words in anchors and folders": ("words", "folder"),
    "the text around links": ("context",),
    "the referring pages": ("support", "against", "parents", "favour", "vouched", "attention", "kin", "crossroads"),
    "records of sites and addresses": ("site record", "folder record", "name record", "tried"),
    "contents and finds' menus": ("listed", "own menu"),
    "learned anchors": ("learned", "namesake"),
}


def start(case: Case, model: str, **options) -> Crawl:
    return Crawl(viewer_of(case, model), case.labels, **options)


def summarise(name: str, crawls: list[Crawl]) -> None:
    found, f1 = [crawl.found() for crawl in crawls], [crawl.kept_f1() for crawl in crawls]
    print(f"{name:36} {len(found):3} topics  found {np.mean(found):.2f}  worst {min(found):.2f}  F1 {np.mean(f1):.2f}")


def unseen_cases() -> list[Case]:
    """The encyclopedia's topics on which no weight was fitted."""
    return cases("encyclopedia", "twelve") + cases("encyclopedia", "held-out")


def measure_sets(sets: list[tuple[str, str]], model: str) -> None:
    for site, part in sets:
        crawls = [start(case, model).run() for case in cases(site, part)]
        for crawl in crawls:
            print(f"  {crawl.viewer.extractor.topic.words:34} found {crawl.found():.2f}  F1 {crawl.kept_f1():.2f}")
        summarise(f"{site}, {part}", crawls)


def encyclopedia(model: str) -> None:
    """Found and kept F1 on the test web."""
    measure_sets([("encyclopedia", part) for part in ("twelve", "held-out")], model)


def manuals(model: str) -> None:
    """The same on Javadoc and on the manuals of PostgreSQL and Python, and "network programming" in 60 pages."""
    measure_sets([(site, "held-out") for site in MANUALS], model)
    crawl = start(Case("python", "network programming", ()), model).run(60)
    print("kept:", *(crawl.site.urls[page].split("/", 3)[3] for page in np.array(crawl.read)[crawl.kept()]))


def parts(model: str) -> None:
    """What is lost without each part of the link model and of the judge, and at other widths."""
    rows: dict[str, list[Crawl]] = {}
    for case in cases("encyclopedia", "twelve"):
        viewer = viewer_of(case, model)
        whole = viewer.extractor.weights
        variants = {"everything": whole, "judged by text alone": replace(whole, page=whole.text)}
        for name, features in LINK_PARTS.items():
            variants[f"without {name}"] = replace(
                whole, link=LinearModel({**whole.link.weights, **dict.fromkeys(features, 0)})
            )
        for name, weights in variants.items():
            viewer.extractor.weights = weights
            rows.setdefault(name, []).append(Crawl(viewer, case.labels).run())
        viewer.extractor.weights = whole
        for width in (1, 16):
            rows.setdefault(f"{width} in flight", []).append(Crawl(viewer, case.labels).run(width=width))
    for name, crawls in rows.items():
        summarise(name, crawls)


def marks(model: str) -> None:
    """Kept F1 before and after ten true marks, on the pages that were not marked."""
    rows = []
    for case in unseen_cases():
        crawl = start(case, model).run()
        before, asked = crawl.kept(), crawl.focus.most_informative(10)
        for page in asked:
            crawl.focus.mark(page, bool(crawl.wanted[page]))
        rest, wanted = ~np.isin(crawl.read, asked), crawl.wanted[crawl.read]
        rows.append([f1_of(kept[rest], wanted[rest]) for kept in (before, crawl.kept())])
    print("F1 of the unmarked pages {:.2f} -> {:.2f}".format(*np.mean(rows, axis=0)))


def f1_of(kept: np.ndarray, wanted: np.ndarray) -> float:
    return 2 * (kept & wanted).sum() / max(kept.sum() + wanted.sum(), 1)


def priors(model: str) -> None:
    """A second crawl from another seed with half the budget, with and without the first crawl's lessons."""
    site, rows = load("encyclopedia"), {"without lessons": [], "with lessons": []}
    hubs = np.random.default_rng(0).permutation([page for page, links in enumerate(site.links) if len(links) > 50])
    for case, seed in zip(unseen_cases(), hubs.tolist(), strict=False):
        first = start(case, model).run()
        for name, given in zip(rows, (None, TransferPriors.from_json(first.focus.priors().to_json())), strict=True):
            rows[name].append(Crawl(first.viewer, case.labels, given, seed).run(first.budget // 2))
    for name, crawls in rows.items():
        summarise(name, crawls)


def ending(model: str) -> None:
    """The estimate of what is left against the truth, and where a crawl with no limit stops."""
    errors, stops = [], []
    for case in cases("encyclopedia", "twelve"):
        crawl, review = start(case, model), 32
        for done in crawl.steps(len(crawl.wanted)):
            if done in (crawl.budget // 2, crawl.budget):
                left = crawl.wanted.sum() - crawl.wanted[crawl.requested].sum()
                errors.append((crawl.focus.coverage(crawl.queued).remaining + 5) / (left + 5))
            if done >= review:
                review = done + max(32, done // 8)
                if crawl.focus.coverage(crawl.queued).has_dried_up:
                    break
        stops.append((len(crawl.requested), crawl.found()))
    requests, found = np.transpose(stops)
    print("(estimate + 5) / (truth + 5), quartiles:", np.percentile(errors, [25, 50, 75]).round(2))
    print(f"within a factor of two: {np.mean(np.abs(np.log2(errors)) <= 1):.0%}")
    print(f"stopped at a median of {np.median(requests):.0f} pages, at most {max(requests):.0f}")
    print(f"found by then {found.mean():.2f}, worst {found.min():.2f}")


def main() -> None:
    measures = {measure.__name__: measure for measure in (encyclopedia, manuals, parts, marks, priors, ending)}
    about = "\n".join(f"{name}: {measure.__doc__}" for name, measure in measures.items())
    parser = argparse.ArgumentParser(description=__doc__, epilog=about, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("measures", nargs="+", choices=measures)
    parser.add_argument("--model", default=DEFAULT_MODEL, help='"none" for words alone')
    args = parser.parse_args()
    for name in args.measures:
        measures[name](args.model)
    print(f"{time.process_time():.0f} CPU seconds")


if __name__ == "__main__":
    main()
