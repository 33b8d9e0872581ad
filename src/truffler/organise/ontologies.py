"""`Collection.ontology`."""

from collections.abc import Callable
from os import PathLike

from truffler.model.concept import Branch, Ontology
from truffler.model.errors import TrufflerError
from truffler.ontology.loading import load_ontology
from truffler.ontology.tree import branches
from truffler.store.concepts import Concepts
from truffler.store.store import Store

Source = str | PathLike[str] | Ontology
"""An ontology, its file, or "default" for the general one."""


class Ontologies:
    def __init__(self, open_store: Callable[..., Store]) -> None:
        self._open = open_store

    def read(self, source: Source, *, language: str = "en") -> Ontology:
        """The ontology in a file. It needs no collection and changes none."""
        return source if isinstance(source, Ontology) else load_ontology(source, language)

    def get(self) -> Ontology | None:
        """The collection's ontology, if it has one."""
        return Concepts(self._open().database).load()

    def add(self, source: Source, *, language: str = "en") -> Ontology:
        """Makes this the collection's ontology. Its labels in `language` are the ones shown."""
        ontology = self.read(source, language=language)
        Concepts(self._open(create=True).database).save(ontology)
        return ontology

    def remove(self) -> None:
        """Removes the ontology. The documents stay."""
        self._required()
        Concepts(self._open().database).save(None)

    def tree(
        self, concept: str | None = None, *, depth: int | None = None, source: Source | None = None
    ) -> list[Branch]:
        """The hierarchy with its counts of documents, whole or under one concept; with `source`, that one's."""
        ontology = self._required() if source is None else self.read(source)
        tops = [found.iri for found in ontology.find(concept)] if concept else []
        if concept and not tops:
            raise TrufflerError(f'The ontology has no concept "{concept}". `truffler ontology show` lists them.')
        counts = Concepts(self._open().database).counts() if source is None else {}
        return list(branches(ontology, counts, tops, depth))

    def _required(self) -> Ontology:
        if (ontology := self.get()) is None:
            raise TrufflerError(
                "The collection has no ontology. Give it one with `truffler ontology add FILE` or `add default`."
            )
        return ontology
