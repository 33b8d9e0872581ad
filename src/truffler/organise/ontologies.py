"""`Collection.ontology`."""

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from os import PathLike

from truffler.export.destination import Output, checked, opened
from truffler.language.encoder import NO_MODEL, load_encoder
from truffler.language.models import choose_model
from truffler.ontology import editing
from truffler.ontology.loading import load_ontology
from truffler.ontology.mapping.matching import map_ontologies
from truffler.ontology.merging import merge_ontologies
from truffler.ontology.tree import branches
from truffler.store.concepts import ConceptTable
from truffler.store.store import Store
from truffler.types.arguments import require_at_least, require_unpacked, texts_of
from truffler.types.concept import Branch, Correspondence, Ontology
from truffler.types.errors import TrufflerError
from truffler.types.progress import Progress, silent

Source = str | PathLike[str] | Ontology
"""An ontology, its file, or "default" for the general one."""

log = logging.getLogger(__name__)


class Ontologies:
    """`read`, `map` and `merge` need no collection, and nor does any method that is given a `source`."""

    def __init__(self, open_store: Callable[..., Store]) -> None:
        self._open = open_store

    def read(self, source: Source, *, language: str = "en") -> Ontology:
        """The ontology in a file. Its labels in `language` are the ones shown."""
        return source if isinstance(source, Ontology) else load_ontology(source, language)

    def get(self) -> Ontology | None:
        """The collection's ontology, if it has one."""
        return ConceptTable(self._open().database).load()

    def add(
        self, source: Source, *, language: str = "en", merge: bool = False, progress: Progress = silent
    ) -> Ontology:
        """Files the documents under this ontology. With `merge`, it joins the present one and does not replace it."""
        at_start = None
        with suppress(TrufflerError):  # There may be no collection yet, and a bad file must not make one.
            at_start = self.get()
        given = self.read(source, language=language)
        store = self._open(create=True)
        ontology = self._merge_in(store, given, progress) if merge else self._replace(store, given, at_start)
        _refile(store, progress)
        return ontology

    def remove(self) -> None:
        """Removes the ontology. The documents stay."""
        self._required()
        store = self._open()
        ConceptTable(store.database).save(None)
        _refile(store, silent)

    def add_concept(self, label: str, *, broader: Sequence[str] | str = ()) -> None:
        """Adds a concept under those named by label or IRI. After edits, `classify()` files the documents anew."""
        self._edit(lambda ontology: editing.add(ontology, label, texts_of(broader)))

    def change_concept(
        self,
        concept: str,
        *,
        label: str | None = None,
        broader: Sequence[str] | str | None = None,
        synonyms: Sequence[str] | str | None = None,
        definition: str | None = None,
        former_synonyms: Sequence[str] | str | None = None,
    ) -> None:
        """Renames, moves or describes a concept. With `broader=[]` it becomes a top concept.

        If `former_synonyms` gives the list that was edited, what others have added to it or removed meanwhile holds.
        """
        lists = broader, synonyms, former_synonyms
        parents, names, former = (None if texts is None else texts_of(texts) for texts in lists)
        self._edit(lambda ontology: editing.change(ontology, concept, label, parents, names, definition, former))

    def remove_concept(self, concept: str) -> None:
        """Its narrower concepts move up to its parents. Its examples and corrections count no more."""
        self._edit(lambda ontology: editing.remove(ontology, concept))

    def tree(
        self, concept: str | None = None, *, depth: int | None = None, source: Source | None = None
    ) -> list[Branch]:
        """The hierarchy with its counts of documents, whole or under one concept; with `source`, that one's."""
        require_at_least(1, depth=depth)
        ontology = self._required() if source is None else self.read(source)
        tops = [found.iri for found in ontology.find(concept)] if concept else []
        if concept and not tops:
            raise TrufflerError(f'The ontology has no concept "{concept}". `truffler ontology show` lists them.')
        counts = ConceptTable(self._open().database).counts() if source is None else {}
        return list(branches(ontology, counts, tops, depth))

    def export(self, output: Output, *, format: str | None = None, source: Source | None = None) -> None:
        """Writes the collection's ontology, or `source`, as "skos", "owl" or "outline", or as a file's name implies."""
        from truffler.ontology.writing import serialise

        ontology = self._required() if source is None else self.read(source)
        self._write(serialise(ontology, format, str(output) if isinstance(output, str | PathLike) else ""), output)

    def learn(self, *, size: int = 200, extend: bool = False, progress: Progress = silent) -> Ontology:
        """At most `size` concepts drawn from the kept documents. Nothing is stored until the result is added.

        With `extend`, the result proposes additions to the collection's ontology, under the concepts they belong to.
        """
        from truffler.organise.learning.learner import learn

        store = self._open()
        existing = self._required() if extend else None
        return learn(store, load_encoder(store.model or NO_MODEL), size, existing, progress)

    def map(
        self,
        source: Source,
        target: Source,
        *,
        sssom: Output | None = None,
        model: str | None = None,
        progress: Progress = silent,
    ) -> list[Correspondence]:
        """What the concepts and properties of `source` are to those of `target`. It is also written to `sssom`."""
        found = map_ontologies(self.read(source), self.read(target), load_encoder(choose_model(model)), progress)
        if sssom is not None:
            from truffler.ontology.mapping.sssom import to_sssom

            self._write(to_sssom(found), sssom)
        return found

    def merge(self, first: Source, *others: Source, model: str | None = None, progress: Progress = silent) -> Ontology:
        """One ontology with every label of all these, and no cycle. Where they disagree, the earlier one holds."""
        require_unpacked("merge", [first, *others])
        merged = self.read(first)
        for other in [*map(self.read, others)]:
            merged = merge_ontologies(merged, other, self.map(merged, other, model=model, progress=progress))
        return merged

    def _edit(self, change: Callable[[Ontology], Ontology]) -> None:
        from truffler.organise.classify.examples import Examples
        from truffler.organise.classify.labels import LabelResolver

        store = self._open(create=True)
        with store.database.transaction():
            before = self.get() or Ontology((), name="own")
            after = change(before)
            for concept in before:
                if concept.iri not in after:
                    Examples(store).retire(LabelResolver(before), concept.iri)
            _save(store, before, after)

    def _merge_in(self, store: Store, given: Ontology, progress: Progress) -> Ontology:
        """Merging is too slow to hold the database for, so it is done again if someone has edited meanwhile."""
        concepts = ConceptTable(store.database)
        while True:
            version, earlier = concepts.version, concepts.load()
            merged = self.merge(earlier, given, model=store.model, progress=progress) if earlier else given
            with store.database.transaction():
                if concepts.version == version:
                    _save(store, earlier, merged)
                    return merged

    def _replace(self, store: Store, given: Ontology, at_start: Ontology | None) -> Ontology:
        """Only what was there when the user asked is replaced. Concepts that were added since then stay."""
        with store.database.transaction():
            earlier = self.get()
            ontology = editing.with_additions(given, at_start, earlier)
            ConceptTable(store.database).save(ontology)
        if earlier and (lost := sum(concept.iri not in ontology for concept in earlier)):
            log.warning("This replaces the ontology %s, and drops %s of its concepts.", earlier.name, f"{lost:,}")
        return ontology

    def _write(self, text: str, output: Output) -> None:
        with opened(checked(output)) as stream:
            stream.write(text.encode())

    def _required(self) -> Ontology:
        if (ontology := self.get()) is None:
            raise TrufflerError(
                "The collection has no ontology. Give it one with `truffler ontology add FILE`, or take the general "
                "one with `truffler ontology add default`."
            )
        return ontology


def _save(store: Store, before: Ontology | None, after: Ontology) -> None:
    """Stores a changed ontology, and keeps the examples on the concepts that they meant."""
    from truffler.organise.classify.examples import Examples
    from truffler.organise.classify.labels import LabelResolver

    ConceptTable(store.database).save(after or None)
    Examples(store).follow(LabelResolver(before), LabelResolver(after))


def _refile(store: Store, progress: Progress) -> None:
    from truffler.organise.classify.assignments import AssignmentUpdater
    from truffler.search.index import catch_up

    AssignmentUpdater(store, progress).update()
    catch_up(store)
