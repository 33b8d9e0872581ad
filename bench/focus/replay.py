"""Measures the focus on labelled sites in memory. Run it from the project's root, with the name of a measure."""

import argparse
import time
from dataclasses import replace
from itertools import pairwise

import numpy as np
from crawling import Crawl, start
from sites import MANUALS, TRANSLATIONS, Case, cases, load

from truffler.focus.transfer.priors import TransferPriors
from truffler.focus.weights import LinearModel
from truffler.language.models import DEFAULT_MODEL, best_model

PAGE_PARTS = {
    "the token table's meaning": ("margin", "leaning"),
    "the topic's words": ("words", "lead words", "common words", "telling meaning"),
    "the opening's meaning": ("nearness", "outranked", "broader", "genus"),
    "the subject's type": ("type",),
    "exclusions": ("excluded", "type out", "named out", "ruled out"),
    "similar pages": ("alike",),
    "pages with the same links": ("same links",),
    "sections, menus and contents": ("section", "menus", "listed"),
    "the standard of topic and crawl": ("breadth", "standard", "mean", "few"),
}
LINK_PARTS = {
    "the anchor's meaning": ("margin", "way in", "type", "specific"),
    "the topic's words": ("words", "telling", "telling meaning"),
    "the text and links around it": ("context", "beside", "kin"),
    "referrers and depth": ("parents", "crossroads", "depth"),
    "sites and folders": ("folder", "site record", "folder record", "name record"),
    "what is learned": ("learned",),
}


def summarise(name: str, crawls: list[Crawl]) -> None:
    found, f1 = [crawl.found() for crawl in crawls], [crawl.kept_f1() for crawl in crawls]
    print(f"{name:36} {len(found):3} topics  found {np.mean(found):.3f}  worst {min(found):.2f}  F1 {np.mean(f1):.3f}")


def unseen_cases() -> list[Case]:
    """The encyclopedia's topics on which no weight was fitted."""
    return cases("encyclopedia", "twelve") + cases("encyclopedia", "held-out")


def held_out(site: str) -> list[Case]:
    return cases(site, "held-out") + cases(site, "held-out needs")


def measure(name: str, some: list[Case], model: str | None, careful: bool = True) -> list[Crawl]:
    """With no `model`, each topic gets the one that a crawl would choose."""
    crawls = [start(case, model or best_model(None, case.words).name, careful).run() for case in some]
    for case, crawl in zip(some, crawls, strict=True):
        print(f"  {case.words[:60]:60} found {crawl.found():.2f}  F1 {crawl.kept_f1():.2f}")
    summarise(name, crawls)
    return crawls


def encyclopedia(model: str, careful: bool = True) -> None:
    """Found and kept F1 on the test web."""
    for part in ("twelve", "twelve needs", "held-out", "held-out needs"):
        measure(f"encyclopedia, {part}", cases("encyclopedia", part), model, careful)


def manuals(model: str, careful: bool = True) -> None:
    """The same on the held-out topics of five manuals."""
    for site in MANUALS:
        measure(site, held_out(site), model, careful)


def quick(model: str) -> None:
    """Both of those without the transformer's reading of pages and anchors, as in a fast, large crawl."""
    encyclopedia(model, careful=False)
    manuals(model, careful=False)


def languages(_: str) -> None:
    """The handbook's held-out topics in German, French and Spanish, on those editions."""
    for site in TRANSLATIONS:
        measure(site, held_out(site), None)


def all_held_out(model: str) -> list[Crawl]:
    return [start(case, model).run() for site in ("encyclopedia", *MANUALS) for case in held_out(site)]


def reliability(model: str) -> None:
    """The share of pages that are on the topic, by their score, over all held-out topics."""
    crawls = all_held_out(model)
    scores = np.concatenate([crawl.focus.scores(np.array(crawl.read)) for crawl in crawls])
    wanted = np.concatenate([crawl.wanted[crawl.read] for crawl in crawls])
    shares = np.concatenate([np.full(len(crawl.read), 1 / len(crawl.read)) for crawl in crawls])
    for low, high in pairwise((0, 0.1, 0.3, 0.5, 0.7, 0.9, 1.01)):
        among = (scores >= low) & (scores < high)
        mean, right = (np.average(values[among], weights=shares[among]) for values in (scores, wanted))
        print(f"{low:.1f} to {high:.1f}: {among.sum():5} pages, mean score {mean:.2f}, on the topic {right:.2f}")


def without(model: LinearModel, names: tuple[str, ...]) -> LinearModel:
    return LinearModel({**model.weights, **dict.fromkeys(names, 0)})


def page_parts(model: str) -> None:
    """The log loss of the held-out topics' fetched pages without each part of the classifier, at the best base."""
    crawls = all_held_out(model)
    for name, names in {"nothing": (), **PAGE_PARTS}.items():
        found = []
        for crawl in crawls:
            extractor, whole = crawl.viewer.extractor, crawl.viewer.extractor.weights
            parts = {part: without(getattr(whole, part), names) for part in ("text", "careful", "page")}
            extractor.weights = replace(whole, **parts)
            crawl.focus._learn()
            found.append((crawl.focus._classifier.odds(), crawl.wanted[crawl.read]))
            extractor.weights = whole
        losses = (
            np.mean([np.mean(np.logaddexp(0, np.where(wanted, -1, 1) * (odds + base))) for odds, wanted in found])
            for base in np.arange(-4, 4, 0.1)
        )
        print(f"without {name:34} log loss {min(losses):.3f}")


def link_parts(model: str) -> None:
    """Found on the held-out topics of up to 50 pages, without each part of the link scorer."""
    some = [case for site in ("encyclopedia", *MANUALS) for case in held_out(site) if start(case, model).budget <= 100]
    for name, names in {"nothing": (), **LINK_PARTS}.items():
        crawls = []
        for case in some:
            crawl = start(case, model)
            extractor, whole = crawl.viewer.extractor, crawl.viewer.extractor.weights
            extractor.weights = replace(whole, link=without(whole.link, names))
            crawls.append(crawl.run())
            extractor.weights = whole
        summarise(f"without {name}", crawls)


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


MEASURES = (encyclopedia, manuals, quick, languages, reliability, page_parts, link_parts, marks, priors, ending)


def main() -> None:
    measures = {one.__name__: one for one in MEASURES}
    about = "\n".join(f"{name}: {one.__doc__}" for name, one in measures.items())
    parser = argparse.ArgumentParser(description=__doc__, epilog=about, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("measures", nargs="+", choices=measures)
    parser.add_argument("--model", default=DEFAULT_MODEL, help='"none" for words alone')
    args = parser.parse_args()
    for name in args.measures:
        measures[name](args.model)
    print(f"{time.process_time():.0f} CPU seconds")


if __name__ == "__main__":
    main()
