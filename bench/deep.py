"""Simulates deep crawls of the test web's archives in memory, and fits the models that weigh titles and queries.

    python bench/deep.py [--fit] [--model none] [--topics FILE]

The simulation has the real focus and the real choice of queries, but no HTTP and no store. Fitting uses the topics
below, which share no subject with those that testweb/judge.py scores. The archives are the same ones.
"""

import argparse
import json
import sys
from collections import defaultdict
from functools import cache
from pathlib import Path
from statistics import mean
from types import SimpleNamespace

import numpy as np
from sklearn.linear_model import LogisticRegression, PoissonRegressor

from truffler.discovery.forms import linear_models
from truffler.discovery.forms.endpoint import FormQuery, FormRequest
from truffler.discovery.forms.queries import QueryHistory, SentQuery
from truffler.discovery.forms.query_selector import QuerySelector
from truffler.focus.features.extractor import FeatureExtractor
from truffler.focus.focus import Focus
from truffler.focus.topic.similarity import TopicSimilarity
from truffler.language.encoder import load_encoder
from truffler.language.models import DEFAULT_MODEL
from truffler.types.reading import Link, Reading
from truffler.types.topic import Topic

sys.path.insert(0, "../shared/testweb")
from judge import on_topic
from web import LETTERS, Web, shelf

TOPICS = {
    "mammals": ["Science.Biology.Mammals"],
    "dinosaurs": ["Science.Biology.Dinosaurs"],
    "food and agriculture": ["Everyday_life.Food_and_agriculture"],
    "sports": ["Everyday_life.Sports", "People.Sports_and_games_people", "Everyday_life.Sports_teams"],
    "religion": ["Religion", "People.Religious_figures_and_leaders"],
    "painting and artists": ["Art", "People.Artists"],
    "weather and storms": ["Geography.Climate_and_the_Weather", "Geography.Storms"],
    "languages": ["Language_and_literature.Languages", "Language_and_literature.Linguistics"],
    "films and television": ["Everyday_life.Films", "Everyday_life.Television"],
    "chemical compounds": ["Science.Chemistry.Chemical_compounds"],
    "insects, reptiles and fish": ["Science.Biology.Insects_Reptiles_and_Fish"],
    "ancient history and mythology": ["History.Ancient_History_Classical_History_and_Mythology"],
    "computing": ["IT"],
    "philosophy": ["Religion.Philosophy", "People.Philosophers"],
}
DOORS = [
    SimpleNamespace(takes_words=True, choices=()),
    SimpleNamespace(takes_words=True, choices=()),
    SimpleNamespace(takes_words=False, choices=[FormQuery("", "letter", each, each) for each in [*LETTERS, "Other"]]),
]
REQUESTS_TO_REACH_FORMS = 22
AT_ONCE = 6
NO_LINKS = np.empty(0, np.int64)


@cache
def hits(web, query, endpoint):
    if query.field:
        return [a["id"] for a in web.articles if a["id"] % 3 == endpoint and shelf(a["title"]) == query.value]
    return [a["id"] for a in web.matching(query.words, "AND") if a["id"] % 3 == endpoint][:50]


class Simulation:
    def __init__(self, web, topic, wanted, encoder, samples):
        self.web, self.wanted, self.samples = web, wanted, samples
        self.extractor = FeatureExtractor(Topic(topic), encoder)
        self.focus = Focus(self.extractor)
        self.selector = QuerySelector(TopicSimilarity(Topic(topic), encoder), self.extractor.words, ())
        self.titles, self.chooser = self.selector.titles, self.selector.chooser
        self.chooser.histories = {endpoint: QueryHistory(endpoint) for endpoint in range(len(DOORS))}
        self.read, self.requests = [], REQUESTS_TO_REACH_FORMS

    def run(self):
        budget, turn = 3 * len(self.wanted) + 100, 0
        while self.requests < budget:
            turn += 1
            if turn % 6 == 0 and self.read:
                self.selector.rescore(dict(zip(self.read, self.focus.scores(np.array(self.read)), strict=True)))
            features = self.titles.review(self.focus.priorities) if len(self.titles.ids) else None
            if features and turn % 4 == 2 and self.samples is not None:
                self.sample(*features)
            if not (steps := self.best_steps()[: budget - self.requests]):
                break
            for _, act, *arguments in steps:
                act(*arguments)
                self.requests += 1
        listed = self.wanted.intersection(self.titles.ids.tolist())
        return len(self.wanted.intersection(self.read)) / len(self.wanted), len(listed) / len(self.wanted)

    def best_steps(self):
        moves = {endpoint: self.chooser.best(endpoint, DOORS[endpoint]) for endpoint in range(len(DOORS))}
        steps = [(move.worth, self.ask, endpoint, move) for endpoint, move in moves.items() if move]
        unread = np.flatnonzero(~np.isin(self.titles.ids, self.read))
        for row in unread[np.argsort(-self.titles.chances[unread])[:AT_ONCE]]:
            steps.append((self.titles.chances[row], self.fetch, int(self.titles.ids[row])))
        steps.sort(key=lambda step: -step[0])
        return [step for step in steps[:AT_ONCE] if step[0] >= min(0.4, 0.6 * steps[0][0])]

    def ask(self, endpoint, move):
        asked, size = SentQuery(self.requests, move.query, move.expected), 10 if move.query.words else 50
        if last := move.after:
            asked.pages, asked.seen, last.next = last.pages + 1, last.seen + last.results, None
        every = hits(self.web, move.query, endpoint)
        ids = every[asked.seen : asked.seen + size]
        asked.results, asked.next = len(ids), FormRequest("next") if len(every) > asked.seen + size else None
        self.chooser.histories[endpoint].asked.append(asked)
        links = [Link(self.url(id), self.web.articles[id]["title"]) for id in ids]
        new = [id not in self.titles for id in ids]
        if fresh := [n for n in range(len(ids)) if new[n]]:
            sight = self.extractor.extract_links([links[n] for n in fresh])
            self.focus.suggest(sight, np.array(ids)[fresh], np.full(len(fresh), endpoint))
        if ids:
            self.titles.add(asked.id, ids, links, new, asked.seen if move.query.words else None)

    def fetch(self, id):
        article = self.web.articles[id]
        title, text = article["title"], "\n".join(text for _, text in article["blocks"])
        sight = self.extractor.extract(self.url(id), Reading("html", title, text[:300], text, language="en"))
        self.focus.observe(id, id % 3, sight, NO_LINKS, NO_LINKS)
        self.selector.read(id, id % 3, title, text, "en", self.focus.first_score(id, sight))
        self.read.append(id)

    def url(self, id):
        return f"http://archive{id % 3}.example/record/{id}"

    def sample(self, alone, listed):
        """Notes the truth about every unread result, and what every candidate query would bring."""
        ids, model = self.titles.ids, self.titles.model
        unread = ~np.isin(ids, self.read)
        for name, features in (("title", alone), ("result", listed)):
            chosen = {key: values[unread] for key, values in features.items()}
            self.samples[name + model].append((chosen, np.isin(ids[unread], list(self.wanted)), len(self.wanted)))
        endpoint = len(self.samples["query" + model]) % 2
        history, missing = self.chooser.histories[endpoint], self.wanted.difference(ids.tolist())
        if texts := self.chooser.untried(history):
            finds = [len(missing.intersection(hits(self.web, FormQuery(text), endpoint)[:10])) for text in texts]
            self.samples["query" + model].append((self.chooser.features(texts, history), finds, len(self.wanted)))


def fit(name, samples):
    names = list(samples[0][0])
    matrix = np.vstack([np.column_stack([features[key] for key in names]) for features, _, _ in samples]).astype(float)
    truth = np.concatenate([truth for _, truth, _ in samples])
    # A large topic gives more samples, but counts no more than a small one.
    weights = np.concatenate([np.full(len(truth), 100 / (size + 33)) for _, truth, size in samples])
    centre, scale = matrix.mean(axis=0), np.maximum(matrix.std(axis=0), 1e-3)
    model = PoissonRegressor(alpha=0.003) if name.startswith("query") else LogisticRegression(C=0.02)
    slopes = model.fit((matrix - centre) / scale, truth, sample_weight=weights).coef_.ravel() / scale
    fitted = {"bias": np.ravel(model.intercept_)[0] - slopes @ centre, **dict(zip(names, slopes, strict=True))}
    return {key: round(float(value), 2) for key, value in fitted.items() if abs(value) >= 0.005}


def score(web, topics, encoder, samples):
    found = {
        topic: Simulation(web, topic, on_topic(web, subjects), encoder, samples).run()
        for topic, subjects in topics.items()
    }
    print(" ".join(f"{topic[:9]} {share:.2f}/{listed:.2f}" for topic, (share, listed) in found.items()))
    shares, listed = zip(*found.values(), strict=True)
    print(json.dumps({"found": round(mean(shares), 3), "listed": round(mean(listed), 3)}), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--fit", action="store_true", help="replace the shipped weights; a second run refines them")
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--topics", type=Path, help="score these, and fit nothing")
    args = parser.parse_args()
    samples = defaultdict(list) if args.fit and not args.topics else None
    score(Web(), json.loads(args.topics.read_text()) if args.topics else TOPICS, load_encoder(args.model), samples)
    if samples:
        fitted = linear_models.weights() | {name: fit(name, each) for name, each in samples.items()}
        linear_models.FILE.write_text(json.dumps(fitted, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
