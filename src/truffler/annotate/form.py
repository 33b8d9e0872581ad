"""The adaptive form: which attributes to ask for first.

The two signals are those of Ruiz, Hristidis and Ipeirotis, "Facilitating document annotation using content and
querying value". Their product is the number of searches that an answer is expected to serve.
"""

from collections.abc import Iterable, Mapping

from truffler.annotate.predictor import AttributePrediction
from truffler.store.annotations import value_key
from truffler.store.querylog import attribute_key
from truffler.types.annotation import Proposal, Question
from truffler.types.document import Document

_UNSEEN_SEARCHES = 0.5
"""Added to every count, since an attribute that nobody has searched by yet is still worth something."""
_MOST_GUESSED_VALUES = 3


def unsettled(
    predictions: Mapping[str, AttributePrediction], document: Document, rejected: Iterable[tuple[str, str]]
) -> list[AttributePrediction]:
    """Leaves out whatever a user has already settled for this document."""
    refused = {(attribute_key(name), value_key(value)) for name, value in rejected}
    settled = {attribute_key(name) for name in document.attributes} | {key for key, value in refused if not value}
    return [
        prediction._replace(
            proposals=_few([p for p in prediction.proposals if (key, value_key(p.value)) not in refused])
        )
        for key, prediction in predictions.items()
        if key not in settled
    ]


def _few(proposals: list[Proposal]) -> list[Proposal]:
    return [p for place, p in enumerate(proposals) if place < _MOST_GUESSED_VALUES or not p.source.endswith("value")]


def questions(predictions: Iterable[AttributePrediction], searches: Mapping[str, int]) -> list[Question]:
    total = sum(searches.values()) or 1
    counted = [(prediction, searches.get(attribute_key(prediction.name), 0)) for prediction in predictions]
    counted.sort(key=lambda pair: -pair[0].chance * (pair[1] + _UNSEEN_SEARCHES))
    return [
        Question(
            prediction.name,
            next(iter(prediction.proposals), None),
            round(prediction.chance, 4),
            round(times / total, 4),
        )
        for prediction, times in counted
    ]
