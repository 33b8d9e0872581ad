"""Shows what an ontology adds to a crawl of the test web, which is replayed in memory by bench/focus.

    python bench/ontology_crawl.py [--topics twelve|tuning|held-out] [--model none]

Each crawl has twice as many requests as there are articles on its topic. `found` is the share of those articles that
it fetched, and `kept F1` compares the pages that it kept with the on-topic ones that it fetched.
"""

import argparse
import sys
from functools import cache
from pathlib import Path

import numpy as np

from truffler.language.encoder import load_encoder
from truffler.language.models import DEFAULT_MODEL
from truffler.ontology.loading import load_ontology
from truffler.ontology.topic_expansion import steer
from truffler.types.concept import TopicExpansion
from truffler.types.topic import Topic

sys.path.append(str(Path(__file__).with_name("focus")))
from crawling import Crawl, Viewer, remembering
from sites import cases

SOURCES = {
    "default": "default",
    "subjects": "../shared/data/subjects/ontology.ttl",
    "IPTC": "../shared/data/vocabularies/iptc-mediatopic-en-GB.rdf",
}


@cache
def crawl(case, steering, model):
    topic = Topic(case.words, expansion=steering.expansion, contrast=steering.contrast)
    done = Crawl(Viewer(case.site, topic, remembering(model)), case.labels).run()
    return done.found(), done.kept_f1()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--topics", choices=("twelve", "tuning", "held-out"), default="twelve")
    parser.add_argument("--model", default=DEFAULT_MODEL)
    options = parser.parse_args()
    encoder, ontologies = load_encoder(options.model), [load_ontology(source) for source in SOURCES.values()]
    print(f"{'found, kept F1':34}" + "".join(f"{name:>14}" for name in ("no ontology", *SOURCES)))
    rows = []
    for case in cases("encyclopedia", options.topics):
        steerings = [TopicExpansion(), *(steer(ontology, case.words, encoder) for ontology in ontologies)]
        rows.append([crawl(case, steering, options.model) for steering in steerings])
        print(f"{case.words[:33]:34}" + "".join(f"{found:9.2f}{f1:5.2f}" for found, f1 in rows[-1]), flush=True)
    print(f"{'mean':34}" + "".join(f"{found:8.3f}{f1:6.3f}" for found, f1 in np.mean(rows, axis=0)))
    gains = np.array(rows)[:, 1:] - np.array(rows)[:, :1]
    errors = gains.std(axis=0, ddof=1) / np.sqrt(len(rows))
    print(f"{'standard error of the gain':48}" + "".join(f"{found:8.3f}{f1:6.3f}" for found, f1 in errors))


if __name__ == "__main__":
    main()
