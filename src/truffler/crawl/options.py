"""What the user asks of a crawl: checked, and then squared with what the collection already holds."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from truffler.discovery.engines.client import engine_for
from truffler.ingest.add import is_url
from truffler.plugins.run_plugins import RunPlugins
from truffler.reading.html import check_options
from truffler.reading.html.fields import check_selectors
from truffler.reading.url_lists import read_urls
from truffler.steering.topic_edits import check_threshold, edited, is_other, reworded, topic_to_change
from truffler.store.store import Store
from truffler.types.concept import Ontology
from truffler.types.errors import TrufflerError, UsageError, require_text
from truffler.types.policy import Policy
from truffler.types.topic import Topic
from truffler.web import urls
from truffler.web.charset import decode_text
from truffler.web.credentials import Credentials

_POLICY_BYTES = 1_000_000
_LIST_SUFFIXES = (".txt", ".csv", ".tsv", ".xlsx", ".xls", ".ods", ".json", ".jsonl", ".list")


@dataclass(frozen=True)
class CrawlOptions:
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
    allow: Sequence[str] = ()
    """Unwanted phrases, vetoes and examples to take back."""
    changes_topic: bool = False
    """Whether a crawled collection may be turned to other words."""
    this_run: Mapping[str, Any] = field(default_factory=dict)
    """Changes to the policy that are not stored."""
    literal: bool | None = None
    """Whether to take the topic's words as they stand. None leaves that as the collection has it."""
    remove_seeds: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.words is not None:
            Topic(self.words)
        require_text(*self.unwanted)
        check_threshold(self.threshold)
        if self.seeds:
            Credentials.load(self.headers, self.cookies, self.seeds)
        policy = Policy().changed(self.changes)
        check_options(policy.read_options)
        check_selectors(policy.selectors)
        if policy.search_engine:
            engine_for(policy)


def seed_addresses(seeds: Sequence[str | Path]) -> list[str]:
    """Each seed is an address, or a file of addresses."""
    found = []
    for seed in seeds:
        if not is_url(seed) and _is_file(seed):
            found += read_urls(Path(seed))
        elif isinstance(seed, Path) or ("://" not in seed and seed.lower().endswith(_LIST_SUFFIXES)):
            raise UsageError(f"There is no file {seed}. A seed is a file of addresses, or starts with https://.")
        else:
            found.append(urls.parse_user_url(seed))
    return list(dict.fromkeys(found))


def example_sources(examples: Sequence[str | Path]) -> list[str]:
    for example in examples:
        if not is_url(example) and not Path(example).exists():
            raise UsageError(f"There is no file {example}. An example is a file, a folder, or starts with https://.")
    return [urls.parse_user_url(str(e)) if is_url(e) else str(Path(e).resolve()) for e in examples]


def read_policy_file(path: Path) -> dict[str, Any]:
    """The settings in a TOML file, at its top or in tables of any name. The table `fields` is one setting."""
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
        settings |= value if isinstance(value, dict) and name.lower() != "fields" else {name: value}
    return settings


def asked_topic(store: Store, request: CrawlOptions) -> Topic | None:
    """The topic to crawl for, but for new examples. Another topic than a crawled collection's is refused."""
    topic = topic_to_change(store)
    if request.words is not None and (topic is None or is_other(topic, request.words)):
        if not request.changes_topic and _has_crawled(store):
            about = f'about "{topic.words}"' if topic else "of whole sites, without a topic"
            raise TrufflerError(
                f"{store.folder} is a collection {about}. Give another folder with -c, or turn this one "
                f'to the new topic with: truffler topic "{request.words}" -c {store.folder}'
            )
        # A first crawl that stored nothing was a false start, and what was said of its topic goes with it.
        stays = request.changes_topic or store.database.value("select 1 from documents")
        topic = reworded(topic if stays else None, request.words)
    return topic and edited(topic, unwanted=request.unwanted, allow=request.allow, literal=request.literal)


def asked_policy(store: Store, request: CrawlOptions, topic: Topic | None) -> Policy:
    """The policy to store. Until a page is stored, a crawl without a topic brings the scope `path` as its default."""
    policy = store.policy
    if not _has_crawled(store):
        if topic is None and policy.scope == "web":
            policy = replace(policy, scope="path")
        elif topic and not store.topic and policy.scope == "path":
            policy = replace(policy, scope="web")
    return policy.changed(request.changes)


def check_without_topic(
    request: CrawlOptions, policy: Policy, seeds: Sequence[str], *, listens: bool, plugins: RunPlugins
) -> None:
    """Refuses what only a topic gives a meaning to, and a crawl that nothing would end."""
    if not seeds:
        raise UsageError(
            'Say what to look for, as in: truffler crawl "coral reefs". Or give --seed URL for all the pages under it.'
        )
    given = {
        "--example": request.examples,
        "--not": request.unwanted,
        "--threshold": request.threshold is not None,
        "--sense": request.sense,
        "--learn-from": request.learn_from,
        "--search-engine": policy.search_engine,
        "--bookmarks": policy.bookmarks,
        "--deep": policy.deep,
        "--query": policy.queries,
        "--services": policy.services,
        "--devices": listens,
        "--judge-url": plugins.endpoint and not policy.questions,
    }
    if option := next((name for name, value in given.items() if value), None):
        raise UsageError(f'{option} needs a topic. Leave it out, or say what to look for: truffler crawl "coral reefs"')
    limits = policy.max_pages, policy.max_depth, policy.max_time, policy.max_storage
    if policy.scope == "web" and not policy.include and all(limit is None for limit in limits):
        raise UsageError("With no topic, --scope web would never end. Give a limit, such as --max-depth 1.")


def _has_crawled(store: Store) -> bool:
    return bool(store.database.value("select 1 from documents where address not null"))


def _is_file(name: str | Path) -> bool:
    try:
        return Path(name).exists() and not Path(name).is_dir()
    except (OSError, ValueError):
        return False
