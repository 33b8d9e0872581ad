"""A small made-up library on three subjects."""

import json
import random

SUBJECTS = {
    "Birds": "bird feathers nest eggs beak wings sparrow owl chicks plumage flock songbird",
    "Volcanoes": "volcano lava magma eruption crater ash basalt caldera vent pumice tremor geologist",
    "Baking": "baking bread dough flour oven yeast pastry butter sugar loaf cake recipe",
}
OUTLINE = """
Nature
  Animals
    Birds | fowl
    Insects
      Cricket
  Volcanoes
Leisure
  Baking
  Sports
    Cricket
"""
EACH = 8


def record(subject, number):
    chance = random.Random(f"{subject}{number}")
    words = SUBJECTS[subject].split()
    sentences = ("The {} and the {} of a {}.".format(*chance.sample(words, 3)) for _ in range(5))
    name = f"{subject.lower()}-{number}"
    url = f"https://{'kitchen' if subject == 'Baking' else 'field'}.example/{name}"
    return {"id": name, "url": url, "title": f"On {chance.choice(words)}", "text": " ".join(sentences)}


def document_writer():
    return [record(subject, number) for number in range(EACH) for subject in SUBJECTS]


def examples(names=None):
    """Training records that are not on the shelf. `names` gives the subjects other labels."""
    return [record(s, n) | {"label": (names or {}).get(s, s)} for s in SUBJECTS for n in range(100, 104)]


def subject_of(document):
    return document.source_id.partition("-")[0].capitalize()


def write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def best_labels(collection):
    return {d.source_id: d.concepts[0].label if d.concepts else None for d in collection.documents()}


def true_labels(collection, names=None):
    return {d.source_id: (names or {}).get(subject_of(d), subject_of(d)) for d in collection.documents()}
