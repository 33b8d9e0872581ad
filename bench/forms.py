"""Scores the search-form classifier, cross-validated by site, and trains the weights that ship.

    python bench/forms.py [--write] [FORMS]

FORMS is `forms.jsonl`, from the Formasaurus project's labelled forms. It has no split, so it is development data.
It holds few forms that browse by menu alone, so made-up forms of that kind and their look-alikes are added to every
training set. They are never scored.
"""

import argparse
import json
import random
from pathlib import Path

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_curve
from sklearn.model_selection import GroupKFold

from truffler.discovery.forms import classifier
from truffler.discovery.forms.markup import FormPage, find_forms
from truffler.types.reading import Original
from truffler.web.urls import site_of

CREDIT = "Trained on the labelled forms of Formasaurus, https://github.com/scrapinghub/Formasaurus (MIT licence)."
FOLDS = 10
KEPT_WEIGHTS = 4000

# For each kind: whether it is a search, then actions, names, labels, lists of options (or none) and buttons.
MADE_UP = [
    (
        True,
        "/browse|/list.php|/catalog|/index|/records|/collections/results|/db/query.cgi|/archive|",
        "subject|year|category|initial|collection|author|type|region|series|starts_with",
        "Browse by|Subject|Filter by|Select a collection|Titles beginning with|List records in|Browse the index|Year",
        "All,History,Law,Science|Any,1990,1991,1992,1993,1994|A,B,C,D,E,F,G,H,I,J,K,L|Select,Maps,Letters,Reports",
        "Browse|Show|Go|List|View records|Display|Filter|Show results|Find",
    ),
    (
        False,
        "/settings|/poll|/cart/add|/prefs.php|/rate|/set-language|/account/update|/booking|",
        "lang|currency|answer|quantity|rating|theme|size|plan|country|status",
        "Language|Currency|How did we do?|Quantity|Rate this page|Theme|Choose a size|Your plan|Change status",
        "English,Deutsch,Español|USD,EUR,GBP|Good,Fair,Poor|1,2,3,4,5|Light,Dark|Choose,Small,Medium,Large",
        "Save|Change|Go|Submit|Order|Apply|Set|Update|Send|Confirm",
    ),
    (
        True,
        "/results|/catalog|/cgi-bin/opac|/lookup|/find|/discover|/query|",
        "q|query|term|keywords|words|title|kw|text",
        "Keywords|Title or author|Look up|Search the collection|Find records|Words in the title|Suchbegriff|Mots-clés",
        "",
        "Find|Go|Look up|Submit|Search|Suchen|Rechercher|Buscar",
    ),
    (
        False,
        "/alerts|/join|/notify|/ask|/feedback|/saved-searches|/redeem|/guestbook|/lists/add|",
        "address|contact|who|question|code|comment|q|text|name",
        "Get new results by mail|Keep me posted|Ask a librarian|Did you find what you were searching for?|"
        "Name this search|Voucher code|Your address|Research news, weekly|Leave a note",
        "",
        "Join|Notify me|Send|Ask|Save|Submit|Create alert|Go|Post",
    ),
]


def made_up(each=40):
    chance = random.Random(0)
    for is_search, *lists in MADE_UP:
        for _ in range(each):
            action, name, label, options, button = (chance.choice(text.split("|")) for text in lists)
            menu = "".join(f"<option>{option}" for option in options.split(","))
            field = f'<select name="{name}">{menu}</select>' if options else f'<input name="{name}">'
            extra = chance.choice(["", "", '<input type="hidden" name="csrf_token" value="1">'])
            if is_search and chance.random() < 0.3:
                extra += '<select name="order"><option>Title<option>Date</select>'
            method = chance.choice(["get", "get", "post"])
            inside = f"<label>{label} {field}</label>{extra}<button>{button}</button>"
            yield parsed(f'<form action="{action}" method="{method}">{inside}</form>'), is_search


def parsed(html, url="https://example.org/"):
    return find_forms(FormPage.of(Original(html.encode(errors="replace"), url, "", "text/html; charset=utf-8")))[0]


def fit(matrix, labels):
    """Fitted twice: the second time on the features that mattered, so that the shipped file is small."""
    model = LogisticRegression(C=10, fit_intercept=False, solver="liblinear", random_state=0)
    kept = np.argsort(-np.abs(model.fit(matrix, labels).coef_[0]))[:KEPT_WEIGHTS]
    weights = np.zeros(matrix.shape[1])
    weights[kept] = model.fit(matrix[:, kept], labels).coef_[0].round(2)
    return weights


def report(labels, chances, forms):
    precisions, recalls, _ = precision_recall_curve(labels, chances)
    accepted = chances >= classifier.THRESHOLD
    figures = {f"precision_at_recall_{r}": precisions[recalls >= r].max() for r in (0.9, 0.95)}
    figures |= {"precision_as_shipped": labels[accepted].mean(), "recall_as_shipped": accepted[labels].mean()}
    passwords = sum('type="password"' in forms[n]["html"].lower() for n in np.flatnonzero(accepted))
    wrong = sorted(forms[n]["label"] for n in np.flatnonzero(accepted & ~labels))
    figures = {name: round(float(value), 3) for name, value in figures.items()}
    print(json.dumps(figures | {"with_password_accepted": passwords, "wrongly_accepted": wrong}))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("forms", nargs="?", type=Path, default=Path("../shared/formats/forms/forms.jsonl"))
    parser.add_argument("--write", action="store_true", help="train on everything, and replace the shipped weights")
    args = parser.parse_args()

    rows = [json.loads(line) for line in args.forms.read_text(encoding="utf-8").split("\n") if line]
    examples = [(parsed(row["html"], row["url"]), row["label"] == "search") for row in rows] + list(made_up())
    vectorizer = DictVectorizer()
    matrix = vectorizer.fit_transform(classifier.features(form) for form, _ in examples)
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    labels, extra = np.array([label for _, label in examples]), np.arange(len(rows), len(examples))
    chances = np.zeros(len(rows))
    sites = [site_of(row["url"] + "/") for row in rows]
    for train, test in GroupKFold(FOLDS).split(rows, groups=sites):
        train = np.concatenate([train, extra])
        chances[test] = 1 / (1 + np.exp(-matrix[test] @ fit(matrix[train], labels[train])))
    chances *= [classifier.ruled_out(form) is None for form, _ in examples[: len(rows)]]
    report(labels[: len(rows)], chances, rows)
    if args.write:
        weights = {name: w for name, w in zip(vectorizer.feature_names_, fit(matrix, labels), strict=True) if w}
        text = json.dumps({"credit": CREDIT, "weights": weights}, ensure_ascii=False, separators=(",", ":"))
        classifier.WEIGHTS.write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
