"""How added documents are judged, in folders of different make-up."""

import numpy as np
import pytest

from tests.focus.pages import BIRDS, BREAD, ENGINES, OWLS, PENGUINS, TAXES
from truffler.focus.features.extractor import FeatureExtractor
from truffler.focus.uncrawled_classifier import UncrawledClassifier
from truffler.types.reading import Reading
from truffler.types.topic import Topic

OTHERS = [TAXES, ENGINES, BREAD]
ANIMALS = [
    ("Otters", "Otters are mammals that live by rivers. They hunt fish, and raise their young in dens in the bank."),
    ("Foxes", "Foxes are wild animals with red fur and a bushy tail. They hunt mice and rabbits at night."),
    ("Lizards", "Lizards are reptiles with scaly skin. Most species lay eggs, and feed on insects."),
    ("Frogs", "Frogs are amphibians. They breed in ponds in spring, and their eggs hatch into tadpoles."),
]


def classifier_of(encoder, documents, topic="birds"):
    extractor = FeatureExtractor(Topic(topic), encoder)
    classifier = UncrawledClassifier(extractor)
    features = [extractor.extract("file:///f.txt", Reading("text", title, text=text)) for title, text in documents]
    for row, found in enumerate(features):
        classifier.observe(row, found)
    return classifier, features


def passes(encoder, documents):
    return (classifier_of(encoder, documents)[0].scores() >= 0.5).tolist()


@pytest.mark.parametrize(
    ("on", "off"), [([], []), ([OWLS], []), ([], [TAXES]), ([BIRDS, OWLS], []), ([], OTHERS), ([BIRDS, OWLS], OTHERS)]
)
def test_a_small_folder_with_any_share_on_the_topic(any_encoder, on, off):
    assert passes(any_encoder, on + off) == [True] * len(on) + [False] * len(off)


def test_a_document_on_the_topic_need_not_name_it(encoder):
    assert passes(encoder, [PENGUINS, *OTHERS]) == [True, False, False, False]


def test_many_near_misses_do_not_pass_beside_the_sure_finds(encoder):
    assert passes(encoder, 10 * [BIRDS, OWLS] + 10 * ANIMALS[::2]) == [True] * 20 + [False] * 20


def test_what_a_device_holds_back_changes_no_score(encoder):
    sent = [BIRDS, OWLS, PENGUINS, *ANIMALS]
    alone, among_all = (classifier_of(encoder, some)[0].scores() for some in (sent, sent + 20 * OTHERS))
    assert np.allclose(alone, among_all[: len(sent)], atol=0.01)


def test_a_mark_outranks_a_verdict_moves_similar_documents_and_can_be_withdrawn(encoder):
    classifier, features = classifier_of(encoder, [BIRDS, OWLS, *ANIMALS, *OTHERS])
    before = classifier.scores()
    classifier.observe(2, features[2], mark=True, verdict=0.25)
    assert classifier.scores()[2] == 1
    assert classifier.scores()[3] > before[3]
    classifier.observe(2, features[2], verdict=0.25)
    assert classifier.scores()[2] == 0.25
    classifier.observe(2, features[2])
    assert np.array_equal(classifier.scores(), before)
