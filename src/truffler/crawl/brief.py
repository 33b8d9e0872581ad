"""What the user asks of a crawl: checked, and then squared with what the collection already holds."""

import logging
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

from truffler.ingest.adding import is_address
from truffler.ingest.examiner import Examiner
from truffler.ingest.items import Item, Unpacker
from truffler.ingest.judging import store_topic, stored_topic
from truffler.ingest.pool import Pool
from truffler.model.concept import Ontology
from truffler.model.errors import TrufflerError, UnreadableError, UsageError
from truffler.model.outcome import Fetched
from truffler.model.policy import Policy
from truffler.model.reading import ReadOptions
from truffler.model.topic import Topic
from truffler.reading.address_lists import addresses
from truffler.reading.encoding import decode_text
from truffler.reading.html import check_options
from truffler.sources.engines.client import engine_for
from truffler.store import warc
from truffler.store.store import Store
from truffler.web import urls
from truffler.web.credentials import Credentials
from truffler.web.polite import PoliteFetcher

log = logging.getLogger(__name__)

MAX_EXAMPLES = 100
_EXAMPLE_CHARACTERS = 3000
_POLICY_BYTES = 1_000_000
_LIST_SUFFIXES = (".txt", ".csv", ".tsv", ".xlsx", ".xls", ".ods", ".json", ".jsonl", ".list")


@dataclass(frozen=True)
class Brief:
    words: str | None = None
    seeds: Sequence[str] = ()
    examples: Sequence[str] = ()
    unwanted: Sequence[str] = ()
    threshold: float | None = None
    ontology: Ontology | None = None
    sense: str | None = None
    learn_from: Path | None = None
    changes: Mapping[str, Any] = field(default_factory=dict)
    """To the stored policy."""
    headers: Sequence[str] = ()
    cookies: Path | None = None
    model: str | None = None

    def __post_init__(self) -> None:
        if self.words is not None:
            Topic(self.words)
        check_threshold(self.threshold)
        if self.seeds:
            Credentials.load(self.headers, self.cookies, self.seeds)
        policy = Policy().changed(self.changes)
        check_options(policy.read_options)
        if policy.search_engine:
            engine_for(policy)


def check_threshold(threshold: float | None) -> None:
    if threshold is not None and not 0 <= threshold <= 1:
        raise UsageError(f"The threshold cannot be {threshold}. It must be from 0 (keep all) to 1.")


def seed_addresses(seeds: Sequence[str | Path]) -> list[str]:
    """Each seed is an address, or a file of addresses."""
    found = []
    for seed in seeds:
        if not is_address(seed) and _is_file(seed):
            found += addresses(Path(seed))
        elif isinstance(seed, Path) or ("://" not in seed and seed.lower().endswith(_LIST_SUFFIXES)):
            raise UsageError(f"There is no file {seed}. A seed is a file of addresses, or starts with https://.")
        else:
            found.append(urls.parse_user_url(seed))
    return list(dict.fromkeys(found))


def example_sources(examples: Sequence[str | Path]) -> list[str]:
    for example in examples:
        if not is_address(example) and not Path(example).exists():
            raise UsageError(f"There is no file {example}. An example is a file, a folder, or starts with https://.")
    return [urls.parse_user_url(str(e)) if is_address(e) else str(Path(e).resolve()) for e in examples]


def read_policy_file(path: Path) -> dict[str, Any]:
    """The settings in a TOML file, at its top or in tables of any name."""
    try:
        if path.stat().st_size > _POLICY_BYTES:
            raise UsageError(f"{path} is over 1 MB, which is too large for a policy. Check the path.")
        document = tomllib.loads(decode_text(path.read_bytes()).replace("\r\n", "\n").replace("\r", "\n"))
    except OSError as error:
        raise UsageError(f"Cannot read the policy {path} ({error.strerror}). Check the path.") from None
    except UsageError:
        raise
    except (ValueError, RecursionError) as error:
        raise UsageError(f'{path} is not valid TOML: {error}. Write lines such as scope = "domain".') from None
    settings: dict[str, Any] = {}
    for name, value in document.items():
        settings |= value if isinstance(value, dict) else {name: value}
    return settings


def stored_policy(store: Store) -> Policy:
    return Policy().changed(store.database.setting("policy", {}))


def stored_seeds(store: Store) -> list[str]:
    seeds: list[str] = store.database.setting("seeds", [])
    return seeds


def settle_words(store: Store, brief: Brief) -> Topic:
    """The topic to crawl for, but for new examples. Another topic than the collection's is refused."""
    stored = stored_topic(store)
    if brief.words is None and stored is None:
        raise UsageError('Say what to look for, as in: truffler crawl "coral reefs" --seed URL')
    if stored and brief.words and brief.words.casefold().split() != stored.words.casefold().split():
        if store.database.value("select 1 from documents where address not null"):
            raise TrufflerError(
                f'{store.folder} is a collection about "{stored.words}". Give another folder with -c, or turn this one '
                f'to the new topic with: truffler topic "{brief.words}" -c {store.folder}'
            )
        store.database.set_setting("examples", [])
        stored = None
    topic = stored or Topic(" ".join((brief.words or "").split()))
    return replace(topic, unwanted=tuple(brief.unwanted)) if brief.unwanted else topic


async def read_examples(
    store: Store, brief: Brief, topic: Topic, web: PoliteFetcher
) -> tuple[Topic, dict[str, Fetched]]:
    """`topic` with the brief's examples, and the pages that were fetched for them."""
    if not brief.examples or list(brief.examples) == store.database.setting("examples"):
        return topic, {}
    texts, pages = await example_texts(store, brief.examples, web)
    if not texts:
        raise TrufflerError("None of the examples can be read. Check them, or leave --example out.")
    return replace(topic, examples=tuple(texts[:MAX_EXAMPLES])), pages


async def example_texts(
    store: Store, sources: Sequence[str], web: PoliteFetcher
) -> tuple[list[str], dict[str, Fetched]]:
    """The opening of each example that can be read, and the pages that were fetched."""
    texts, pages = list[str](), dict[str, Fetched]()
    examiner = Examiner("none", ReadOptions())
    async with Pool(examiner, 1) as pool:
        for source in sources:
            try:
                for payload in await _payloads(store, source, web):
                    reading = await pool.run(examiner.read, payload)
                    if reading.block and isinstance(payload, Fetched):
                        raise UnreadableError(reading.block)
                    texts.append(f"{reading.title}\n{reading.text}"[:_EXAMPLE_CHARACTERS])
                    pages |= {payload.url: payload} if isinstance(payload, Fetched) else {}
            except UnreadableError as error:
                log.warning("The example %s cannot be read (%s).", source, error)
    return texts, pages


def save(store: Store, brief: Brief, topic: Topic, policy: Policy, seeds: Sequence[str]) -> None:
    database = store.database
    with database.transaction():
        store_topic(store, topic)
        database.set_setting("policy", policy.to_dict())
        database.set_setting("seeds", list(seeds))
        if brief.examples:
            database.set_setting("examples", list(brief.examples))
        if brief.threshold is not None:
            database.set_setting("threshold", brief.threshold)
            store.documents.forget_uncrawled_scores()


async def _payloads(store: Store, source: str, web: PoliteFetcher) -> list[warc.Payload]:
    if is_address(source):
        return [await web.get(source)]
    items = islice(Unpacker(store, rows=False).items(Path(source)), MAX_EXAMPLES)
    return [item.payload for item in items if isinstance(item, Item)]


def _is_file(name: str | Path) -> bool:
    try:
        return Path(name).exists() and not Path(name).is_dir()
    except (OSError, ValueError):
        return False
