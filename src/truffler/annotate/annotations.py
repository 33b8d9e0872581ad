"""`Collection.annotate`: shows the attributes that are proposed for a document, and edits its annotations."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from truffler.annotate import form
from truffler.annotate.cues import CueText
from truffler.annotate.predictor import AttributeExample, AttributePrediction, AttributePredictor
from truffler.language.words import term_frequencies
from truffler.store.annotations import AnnotationWriter, checked
from truffler.store.querylog import QueryLog, attribute_key
from truffler.store.store import Store
from truffler.types.annotation import Sheet
from truffler.types.arguments import require_at_least
from truffler.types.document import Document
from truffler.types.errors import TrufflerError, UsageError

# Learning takes two or three seconds at these limits, however large the collection.
MOST_SAMPLES = 300
MOST_EXAMPLES = 10_000
SAMPLE_CHARACTERS = 10_000
DOCUMENT_CHARACTERS = 100_000

_DESCRIPTIONS = ("description", "dc.description", "dcterms.abstract", "abstract", "subject")

Values = str | float | Sequence[str | float]


class Annotations:
    """A document is named by its address, its file's path or name, its record's id, or its own id."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._samples: dict[tuple[int, str], CueText] = {}
        self._learnt: tuple[object, AttributePredictor] | None = None

    def __call__(self, name: str | int, *, questions: int | None = 5, terms: int | None = 20) -> Sheet:
        """The document's term frequencies, its proposed attributes, and the first `questions` of its form."""
        require_at_least(0, questions=questions, terms=terms)
        document = self._store.documents.get(self._store.documents.find(name))
        searches = self._searches()
        rejected = self._rejected(document.id)
        predictions = form.unsettled(self._predictions(document, searches), document, rejected)
        return Sheet(
            document,
            term_frequencies(document.text, document.language or "en", terms),
            _meta_terms(document, terms),
            sorted(
                (proposal for prediction in predictions for proposal in prediction.proposals),
                key=lambda p: -p.confidence,
            ),
            form.questions(predictions, searches)[:questions],
            rejected,
        )

    def edit(
        self,
        name: str | int,
        *,
        set: Mapping[str, Values] | None = None,
        add: Mapping[str, Values] | None = None,
        remove: Mapping[str, Values] | None = None,
        accept: str | Iterable[str] = (),
        reject: str | Iterable[str | tuple[str, str]] = (),
        unreject: str | Iterable[str | tuple[str, str]] = (),
        unset: str | Iterable[str] = (),
        tag: str | Iterable[str] = (),
        untag: str | Iterable[str] = (),
        note: str | Iterable[str] = (),
        unnote: str | int | Iterable[str | int] = (),
    ) -> Document:
        """Makes all of these changes or none, and returns the document as it then is.

        `set` replaces attributes' values. `add` and `remove` change only the values named, and so keep what others
        have written meanwhile. `accept` adds the likeliest proposal for each name. `reject` and `unreject` take names,
        or (name, value) pairs. `unset` takes back all that was given or rejected. `unnote` takes a note's text, or its
        number as an integer.
        """
        documents, database = self._store.documents, self._store.database
        document = documents.get(documents.find(name))
        replaced, added = _by_name(set), _by_name(add)
        accepted = [checked("name", label) for label in _several(accept)]
        proposed = self._proposed(document) if accepted or replaced or added else {}
        for label in accepted:
            if attribute_key(label) not in replaced:
                spelling, values = _accepted(label, proposed, document)
                added.setdefault(attribute_key(label), (spelling, []))[1].extend(values)
        with database.transaction():
            writer = AnnotationWriter(database, documents.find(document.id))
            writer.unnote(_several(unnote))
            for label, values in _by_name(remove).values():
                _remove(writer, document, label, values)
            for refusal in _several(unreject):
                writer.unreject(*_several(refusal))
            for change, texts in ((writer.unset, unset), (writer.untag, untag), (writer.tag, tag), (writer.note, note)):
                for text in _several(texts):
                    change(text)
            for write, given in ((writer.give, replaced), (writer.add, added)):
                for label, values in given.values():
                    write(label, values)
            # Another answer also says that the proposal was wrong, unless somebody has given that one too.
            for key in replaced | added:
                if key in proposed and not writer.has(*proposed[key]):
                    writer.reject(*proposed[key])
            for refusal in _several(reject):
                writer.reject(*_several(refusal))
        return documents.get(document.id)

    def _proposed(self, document: Document) -> dict[str, tuple[str, str]]:
        predictions = form.unsettled(
            self._predictions(document, self._searches()), document, self._rejected(document.id)
        )
        return {attribute_key(name): (name, proposals[0].value) for name, _, proposals in predictions if proposals}

    def _predictions(self, document: Document, searches: Mapping[str, int]) -> dict[str, AttributePrediction]:
        state = (self._store.documents.position(), frozenset(searches))
        if self._learnt is None or self._learnt[0] != state:
            self._learnt = (state, self._learn(searches))
        return self._learnt[1].predictions(document.id, CueText(document, DOCUMENT_CHARACTERS))

    def _learn(self, searches: Mapping[str, int]) -> AttributePredictor:
        rows = self._store.database.execute(
            "select document, language, name, value, a.kind = 'attribute', hash || exact as version from annotations a "
            "join documents d on d.id = document where a.kind in ('attribute', 'rejected') order by a.id desc limit ?",
            MOST_EXAMPLES,
        ).fetchall()
        latest = dict(list({row["document"]: row["version"] for row in rows}.items())[:MOST_SAMPLES])
        samples = {key: self._samples[key] for key in latest.items() if key in self._samples}
        for document in self._store.documents.load([key[0] for key in latest.items() if key not in samples]):
            samples[document.id, latest[document.id]] = CueText(document, SAMPLE_CHARACTERS)
        self._samples = samples
        examples = (AttributeExample(*row[:5]) for row in reversed(rows))
        return AttributePredictor(examples, {id: sample for (id, _), sample in samples.items()}, searches)

    def _searches(self) -> dict[str, int]:
        try:
            return QueryLog(self._store.folder).attributes()
        except TrufflerError as error:
            logging.getLogger(__name__).warning("%s", error)
            return {}

    def _rejected(self, id: int) -> list[tuple[str, str]]:
        query = "select name, value from annotations where document = ? and kind = 'rejected' order by id"
        return [(name, value) for name, value in self._store.database.execute(query, id)]


def _meta_terms(document: Document, limit: int | None) -> dict[str, int]:
    """Frequencies in the title, stated keywords and descriptions. A text given in several tags counts once."""
    metadata = document.metadata
    stated = [metadata.get("meta", {}).get(name, "") for name in _DESCRIPTIONS]
    stated += [metadata.get("open_graph", {}).get(name, "") for name in ("title", "description")]
    stated += [document.title, metadata.get("keywords", [])]
    texts = dict.fromkeys(text for value in stated for text in (value if isinstance(value, list) else [value]))
    return term_frequencies("\n".join(texts), document.language or "en", limit)


def _several(given: object) -> list[Any]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _by_name(given: Mapping[str, Values] | None) -> dict[str, tuple[str, list[str]]]:
    """Each attribute's name as it was typed and its values, by `attribute_key`."""
    found: dict[str, tuple[str, list[str]]] = {}
    for label, values in (given or {}).items():
        entry = found.setdefault(attribute_key(checked("name", label)), (label, []))
        entry[1].extend(checked("value", value) for value in _several(values))
    return found


def _remove(writer: AnnotationWriter, document: Document, name: str, values: list[str]) -> None:
    """What a named field found is no annotation. It goes by being rejected, or it would be found again."""
    shown = {attribute_key(label): own for label, own in document.attributes.items()}.get(attribute_key(name), [])
    found = [value for value in values if value in shown and not writer.has(name, value)]
    writer.remove(name, [value for value in values if value not in found])
    for value in found:
        writer.reject(name, value)


def _accepted(name: str, proposed: Mapping[str, tuple[str, str]], document: Document) -> tuple[str, list[str]]:
    """The values to add: none for an attribute that is already given."""
    answers: dict[str, tuple[str, list[str]]] = {attribute_key(label): (label, []) for label in document.attributes}
    answers |= {key: (label, [value]) for key, (label, value) in proposed.items()}
    if attribute_key(name) not in answers:
        raise UsageError(f"No value is proposed for {name!r}. Give one with --set '{name}=VALUE'.")
    return answers[attribute_key(name)]
