"""What a language model's verdicts gain on the test web. It is a simulation: no model is asked.

    python bench/language_model/simulation.py [--calls 0 30] [--needs "tuning needs"]

A stand-in endpoint answers from the articles' public subject labels, and is wrong about one page in ten. The command
line crawls for each need from the search engine, with two requests for each page on the topic. *Found* is the share
of those pages that it fetched, and *kept F1* compares the kept pages with those among them.
"""

import argparse
import json
import random
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

ROOT = Path(__file__).parents[2]
TESTWEB = ROOT.parent / "shared/testweb"
sys.path[:0] = [str(ROOT), str(TESTWEB)]

from judge import kept_f1, on_topic
from web import ENGINE, Web

from tests.plugins.aviary import completion, shown
from tests.sites import Site
from truffler import Collection

ERRORS = 0.1


def measure(web: Web, need: str, labelled: set[int], calls: int, seed: int) -> tuple[float, float]:
    def answer(request):
        url = urlsplit(shown(request)["url"])
        article = web.article_at(url.hostname, url.path)
        is_wrong = random.Random(f"{seed} {need} {url.path}").random() < ERRORS
        return completion(
            {"reason": "By its label.", "relevant": bool(article and article["id"] in labelled) != is_wrong}
        )

    endpoint, wanted = Site({"/v1/chat/completions": answer}), labelled & web.reachable()
    web.log.clear()
    with tempfile.TemporaryDirectory() as folder:
        options = ["--search-engine", web.root(ENGINE), "--max-pages", 2 * len(wanted), "--delay", 0, "-c", folder]
        options += ["--judge-url", endpoint.root, "--judge-model", "stand-in", "--judge-calls", calls] if calls else []
        command = [sys.executable, "-m", "truffler", "crawl", need, "--workers", 1, *options]
        subprocess.run(list(map(str, command)), check=True, capture_output=True)
        with Collection(folder) as collection:
            kept = "\n".join(json.dumps({"url": entry.url}) for entry in collection.entries())
    endpoint.close()
    assert len(endpoint.log) <= calls
    fetched = {request.article for request in web.log}
    return len(fetched & wanted) / len(wanted), kept_f1(web, kept, fetched & labelled)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--calls", type=int, nargs="+", default=[0, 30])
    parser.add_argument("--needs", help="a part of bench/focus/topics.json, in place of the test web's needs.json")
    parser.add_argument("--seed", type=int, default=0, help="chooses the pages about which the stand-in is wrong")
    args, web = parser.parse_args(), Web()
    needs = json.loads((ROOT / "bench/focus/topics.json" if args.needs else TESTWEB / "needs.json").read_text())
    for calls in args.calls:
        rows = []
        for need, subjects in (needs["encyclopedia"][args.needs] if args.needs else needs).items():
            rows.append(measure(web, need, on_topic(web, subjects), calls, args.seed))
            print(f"{need[:60]:60}  found {rows[-1][0]:.2f}  kept F1 {rows[-1][1]:.2f}", flush=True)
        found, f1 = map(statistics.mean, zip(*rows, strict=True))
        print(f"{calls} calls: found {found:.3f}, kept F1 {f1:.3f}\n", flush=True)


if __name__ == "__main__":
    main()
