"""The table `settings`: each value that a collection stores by name, with its type, default and meaning."""

import json
from copy import deepcopy
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from truffler.types.classification import Method

if TYPE_CHECKING:
    from truffler.store.database import Database

T = TypeVar("T")


class _Values(Generic[T]):
    """Settings of one type, by a key that fills in the template of their names. Values are stored as JSON."""

    def __init__(self, database: "Database", default: T, template: str = "{}") -> None:
        self._database = database
        self._default = default
        self._name = template.format

    def __getitem__(self, key: str) -> T:
        stored = self._database.value("select value from settings where name = ?", self._name(key))
        return deepcopy(self._default) if stored is None else json.loads(stored)

    def __setitem__(self, key: str, value: T) -> None:
        self._database.execute("insert or replace into settings values (?, ?)", self._name(key), json.dumps(value))

    def __delitem__(self, key: str) -> None:
        self._database.execute("delete from settings where name = ?", self._name(key))


class _Setting(Generic[T]):
    """An attribute of `Settings`. It is stored under its own name, unless `stored_as` gives another."""

    def __init__(self, default: T, stored_as: str = "") -> None:
        self._default = default
        self._name = stored_as

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = self._name or name

    def __get__(self, settings: "Settings", owner: type) -> T:
        return _Values(settings.database, self._default)[self._name]

    def __set__(self, settings: "Settings", value: T) -> None:
        _Values(settings.database, self._default)[self._name] = value

    def __delete__(self, settings: "Settings") -> None:
        del _Values(settings.database, self._default)[self._name]


class Settings:
    """Reading an attribute queries the database, assigning to it stores the value, and `del` restores the default."""

    __slots__ = ("database",)

    def __init__(self, database: "Database") -> None:
        self.database = database

    # The topic
    topic = _Setting[dict[str, Any]]({})
    """The fields of `Topic`. Empty while the collection has none."""
    threshold = _Setting[float | None](None)
    """The score from which a page is kept, if the user has set one."""
    examples = _Setting[list[str]]([])
    """The URLs and paths that the topic's examples were read from."""
    example_origins = _Setting[dict[str, str]]({})
    """The digest of each example's source, by the digest of its text."""
    bookmark_examples = _Setting[dict[str, list[str]]]({"urls": [], "texts": []})
    """The topic's examples that were taken from bookmarks."""
    transfer_priors = _Setting[str | None](None, stored_as="lessons")
    """What other collections have learned about links, as `TransferPriors` writes it."""
    topic_concepts = _Setting[list[str]]([])
    """The IRIs of the ontology's concepts that the topic names."""
    expansion_basis = _Setting[list[str | None]]([None, None, None], stored_as="steered_by")
    """The ontology's version, the topic's words and the chosen sense that the topic was last expanded with."""
    expansion_is_stale = _Setting[bool](False, stored_as="steered_by_old_model")
    """Whether the model has changed since the topic was expanded."""
    turned_by_marks = _Setting[dict[str, list[int]] | None](None)
    """The crawled documents that pass ("kept") or fail ("dropped") only because other documents were marked."""
    scored_up_to = _Setting[int](0)
    """The place in the journal up to which the stored scores have followed the marks."""
    left_to_find = _Setting[int | None](None)
    """The latest estimate of how many relevant pages the crawl has not found."""

    # The language model
    model = _Setting[str | None](None)
    """The name of the model that made the vectors. None before anything has needed one."""
    model_fallback = _Setting[dict[str, float] | None](None)
    """Present while the collection lacks the model that fits it, through no choice of the user's.

    It may hold `retry_at`, the time before which no download is tried, and `from_format_1`.
    """

    # Crawling and adding
    policy = _Setting[dict[str, Any]]({})
    """The fields of `Policy`."""
    seeds = _Setting[list[str]]([])
    """The seed URLs that the user has given."""
    seed_networks = _Setting[list[str]]([])
    """The private networks that the names of the user's seeds, examples and search engines opened when given."""
    asks_default_engine = _Setting[bool](False)
    """Whether the crawl began with no seed, and so searches Wikipedia."""
    session_parameters = _Setting[dict[str, list[str]]]({})
    """The query parameters that were found to hold only a session id, by origin."""
    added_roots = _Setting[list[str]]([])
    """The folders that files were added from."""
    added_networks = _Setting[list[str]]([])
    """The private networks that the user's added URLs have opened."""
    linked_up_to = _Setting[int](0)
    """The id of the last added document whose links have been enqueued."""
    reread_up_to = _Setting[int | None](None)
    """Present while documents wait to be read again: the id up to which they have been."""
    kept_before_reread = _Setting[list[int] | None](None)
    """The ids of the documents that were kept when an unfinished `reread` began."""
    bookmarks_matched_up_to = _Setting[list[int]]([-1, -1])
    """The ids of the last URL and the last document that were compared with the bookmarks."""
    archives_with_remains = _Setting[list[int]]([])
    """The archive's files that may still hold a damaged record which has been archived again elsewhere."""
    device_key = _Setting[str]("")
    """The name of the file, outside the collection, with the TLS key that paired devices know."""

    # Plug-ins
    plugins = _Setting[dict[str, str]]({})
    """By kind, the names of the plug-ins and the language model that shaped the collection. None is loaded by this."""
    embedder_probe = _Setting[list[float]]([])
    """The vector that the embedder of `plugin_vectors` gives for a fixed text."""

    # Organising
    ontology_name = _Setting[str]("")
    """The name that the ontology gives itself."""
    ontology_version = _Setting[str | None](None)
    """A digest of the ontology. None while there is none."""
    classify_method = _Setting[Method]("auto")
    """The classifier that the user has chosen."""
    classify_threshold = _Setting[float | None](None)
    """The confidence from which a concept is assigned, if the user has set one."""
    classify_basis = _Setting[list[Any] | None](None, stored_as="classify_manner")
    """The threshold and the topic's concepts that the stored assignments were made with."""
    examples_version = _Setting[str | None](None)
    """A digest of the labels of the classifier's training records."""
    removed_labels = _Setting[list[str]]([])
    """By `label_key`, the names under which training records were given to concepts that have since been removed."""
    cluster_report = _Setting[dict[str, Any] | None](None)
    """How the last peer-to-peer clustering went."""
    services_position = _Setting[list[int]]([0, 0])
    """The position in the change log, and the id of the last imported file, that the service catalogue has reached."""

    @property
    def judge_calls(self) -> _Values[int]:
        """By the kind of run, "crawl" or "refresh": the calls that the latest has made to a language model."""
        return _Values(self.database, 0, "{}_judge_calls")

    @property
    def job_position(self) -> _Values[int | None]:
        """By job, such as "classify": the position in the change log up to which it has dealt with all documents."""
        return _Values(self.database, None, "{}_position")

    @property
    def job_checked(self) -> _Values[int]:
        """By job: the position in the change log up to which no document has been removed since its model's fit."""
        return _Values(self.database, 0, "{}_checked")

    @property
    def site_reservations(self) -> _Values[dict[str, Any]]:
        """By origin: the rules by which a site reserves uses of its pages. See `ingest/reservations.py`."""
        return _Values(self.database, {}, "site_reservations {}")

    @property
    def bookmark_service(self) -> _Values[dict[str, Any]]:
        """By the digest of an account at a bookmarking service: where the last import from it ended."""
        return _Values(self.database, {}, "bookmark_service {}")
