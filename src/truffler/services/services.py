"""`Collection.services`."""

from collections.abc import Callable, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path

from truffler.language.words import terms
from truffler.services import needs
from truffler.services.catalogue import catch_up
from truffler.services.entries import CatalogueEntries
from truffler.services.matching import ServiceMatcher
from truffler.services.ontology_expansion import OntologyExpansion
from truffler.services.vectors import TextVectors
from truffler.store.concepts import ConceptTable
from truffler.store.store import Store
from truffler.types.arguments import texts_of
from truffler.types.errors import UsageError
from truffler.types.service import OperationChange, Service, ServiceGroup, ServiceHit
from truffler.types.signal import total

_LEAST_SCORE = 0.2
"""Below this, a hit for words or a signature has nothing to do with them, unless it has all the words."""


class Services:
    """The collection's web services. `all` takes in those that a crawl read and found to be off its topic."""

    def __init__(self, open_store: Callable[..., Store]) -> None:
        self._open = open_store
        self._last: _View | None = None

    def __call__(
        self,
        query: str = "",
        *,
        like: str | PathLike[str] | None = None,
        inputs: str | Sequence[str] = (),
        outputs: str | Sequence[str] = (),
        limit: int = 10,
        all: bool = False,
    ) -> list[ServiceHit]:
        """The services that do what `query` says, take `inputs` and give `outputs`, or are `like` a file's."""
        if limit < 1:
            raise UsageError("The limit must be at least 1.")
        need = _need(query, like, texts_of(inputs), texts_of(outputs))
        view = self._view(all)
        if not view.listed:
            return []
        if like is None:
            named = () if inputs or outputs else view.with_words(query)
            matches = view.matcher.rank(need, limit, _LEAST_SCORE, named)
        else:
            matches = view.matcher.rank(need, limit)
        services = view.entries.services([match.entry for match in matches])
        return [
            ServiceHit(service, total(why), service.operations[at] if service.operations else None, why)
            for entry, at, why in matches
            if (service := services.get(entry.id))
        ]

    def catalogue(self, *, all: bool = False) -> list[Service]:
        """Every service, with the copies and versions of one side by side."""
        view = self._view(all)
        return sorted(view.entries.services(view.listed).values(), key=lambda service: service.family)

    def count(self, *, all: bool = False) -> int:
        return len(self._view(all).listed)

    def groups(self, *, all: bool = False) -> list[ServiceGroup]:
        """Every service among those that do the same, largest group first. Each is named for its most typical."""
        from truffler.services.grouping import groups

        view = self._view(all)
        services = view.entries.services(view.listed)
        if not view.listed:
            return []
        gists = TextVectors(self._open()).of([entry.gist for entry in view.listed])
        found = groups(view.listed, view.matcher.features(slice(None)), gists)
        return [
            ServiceGroup(group[0].name, tuple(services[entry.id] for entry in group if entry.id in services))
            for group in found
        ]

    def changes(self, since: str) -> list[OperationChange]:
        """The operations added, removed and changed from a moment on, given as a date, a time or an age."""
        from truffler.export.since import moment
        from truffler.services import changes

        return changes.since(self._open(), moment(since))

    def export(self, output: str | PathLike[str], *, all: bool = False) -> int:
        """Writes the catalogue in the format that the name ends in, and returns the number of services."""
        from truffler.export.destination import checked, opened
        from truffler.export.redaction import Redactor
        from truffler.services.writers import writer_for

        write, path = writer_for(Path(output)), checked(output)
        services = Redactor(self._open().database).value(self.catalogue(all=all))
        with opened(path) as stream:
            write(services, stream)
        return len(services)

    def _view(self, all: bool) -> "_View":
        store = self._open()
        catch_up(store)
        newest = store.database.value("select max(id) from services")
        state = all, newest, store.documents.position(), ConceptTable(store.database).version
        view = self._last
        if view is None or view.state != state:
            view = self._last = _View(store, state, all)
        return view


class _View:
    """The catalogue in memory, which serves until the collection changes."""

    def __init__(self, store: Store, state: object, all: bool) -> None:
        self._store = store
        self.state = state
        self.entries = CatalogueEntries(store)
        self.listed = [entry for entry in self.entries.all if all or entry.kept]

    def with_words(self, query: str) -> set[int]:
        """The ids of the entries whose descriptions have every word of the query, in any inflection."""
        wanted = set(terms(query))
        return {id for id, own in self._terms.items() if wanted and wanted <= own}

    @cached_property
    def _terms(self) -> dict[int, frozenset[str]]:
        return {
            entry.id: frozenset(terms(description)).union(*(profile.terms for profile in entry.profiles))
            for entry, description in self.entries.descriptions(self.listed)
        }

    @cached_property
    def matcher(self) -> ServiceMatcher:
        ontology = ConceptTable(self._store.database).load()
        return ServiceMatcher(self.listed, TextVectors(self._store), OntologyExpansion(ontology) if ontology else None)


def _need(words: str, like: str | PathLike[str] | None, inputs: list[str], outputs: list[str]) -> needs.Need:
    if like is None:
        if not any(map(str.isalnum, "".join([words, *inputs, *outputs]))):
            raise UsageError("Say what the service should do: give words, --input and --output, or --like FILE.")
        return needs.asked(words, inputs, outputs)
    if words or inputs or outputs:
        raise UsageError("--like goes alone. Leave out the words, --input and --output.")
    from truffler.services.resolving import describe_file

    return needs.like(describe_file(Path(like).expanduser()))
