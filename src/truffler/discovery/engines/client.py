"""Chooses a search engine by the name or URL that the user gave, and sends it queries."""

import logging
import re

from truffler.discovery.api_client import ApiClient, ApiError
from truffler.discovery.engines import mediawiki
from truffler.discovery.engines.brave import Brave
from truffler.discovery.engines.engine import Engine, EngineQuery, EngineReply
from truffler.discovery.engines.mediawiki import MediaWiki
from truffler.discovery.engines.opensearch import discover
from truffler.discovery.engines.searxng import SearXNG
from truffler.language.detect import detect_language
from truffler.types.errors import TrufflerError, UsageError
from truffler.types.policy import Policy
from truffler.web import urls
from truffler.web.contact import default_contact
from truffler.web.fetcher import Fetcher

log = logging.getLogger(__name__)

DEFAULT_ENGINE = "wikipedia"

_WIKIPEDIA = re.compile(
    r"wikipedia(?::([a-z-]{2,12}))?|(?:https?://)?(?:www\.|([a-z-]{2,12})\.)?(?:m\.)?wikipedia\.org(?:/.*)?"
)
_DESCRIPTION = re.compile(r"\.(?:xml|osdx?)$|opensearch", re.IGNORECASE)


def given_url(engine: str | None) -> str | None:
    """The URL, if the user gave the engine by one and not by a name."""
    name = (engine or "").strip().lower()
    if not engine or name == "brave" or _WIKIPEDIA.fullmatch(name):
        return None
    if not re.search(r"[.:/]|^localhost$", name):
        raise UsageError(
            f"There is no search engine {engine!r}. Give wikipedia, brave, or the address of a SearXNG instance, "
            "a MediaWiki's api.php or an OpenSearch description."
        )
    if re.match(r"(?:\w+://)?[^/]*@", name):
        raise UsageError("The engine's address holds a login, which would be stored. Use one that needs none.")
    return urls.parse_user_url(engine)


def engine_for(policy: Policy, topic: str = "") -> Engine:
    """A URL that tells nothing else is taken for a SearXNG's, until it answers otherwise."""
    name, has_contact = policy.search_engine or DEFAULT_ENGINE, bool(policy.contact or default_contact())
    if url := given_url(name):
        return MediaWiki(url, has_contact) if url.partition("?")[0].endswith("/api.php") else SearXNG(url)
    if found := _WIKIPEDIA.fullmatch(name.strip().lower()):
        language = found[1] or found[2] or detect_language(topic) or "en"
        return MediaWiki(mediawiki.WIKIPEDIA.format(language=language), has_contact)
    return Brave(detect_language(topic))


def wiki_engine(policy: Policy, topic: str) -> str | None:
    """The URL of the policy's search engine, if that is a wiki."""
    engine = engine_for(policy, topic) if policy.search_engine else None
    return engine.url if isinstance(engine, MediaWiki) else None


class EngineClient:
    """An engine given by a URL is tried as SearXNG, and then by its OpenSearch description."""

    def __init__(self, policy: Policy, topic: str, fetcher: Fetcher) -> None:
        self.engine = engine_for(policy, topic)
        self.api = ApiClient(fetcher, self.engine.url, max(policy.delay, self.engine.pause), policy.max_searches)
        self._untried_url = given_url(policy.search_engine) if isinstance(self.engine, SearXNG) else None
        self._notified_hosts: set[str] = set()

    async def search(self, query: EngineQuery) -> EngineReply:
        """Raises ApiError."""
        if self._untried_url and not _DESCRIPTION.search(self._untried_url.partition("?")[0].rpartition("/")[2]):
            try:
                return await self._ask(query)
            except ApiError as error:
                if error.status not in (200, 400, 404, 405, 410) or self.api.is_spent:
                    raise
        if self._untried_url:
            self.engine, self._untried_url = await discover(self._untried_url, self.api), None
        return await self._ask(query)

    def failure(self, error: ApiError) -> TrufflerError:
        """One line for a job that cannot go on without the engine."""
        remedy = self.engine.remedy(error) or ("Check the network" if error.is_offline else "Try another engine")
        return TrufflerError(f"{self.trouble(error)} {remedy}, or give crawl an address to start from with --seed.")

    def trouble(self, error: ApiError) -> str:
        return f"The search engine at {_host(self.engine)} cannot be used: {error}."

    async def _ask(self, query: EngineQuery) -> EngineReply:
        engine, task = self.engine, self.engine.task(query)
        if not engine.is_api:
            await self.api.require_allowed(task.url)
        if (host := _host(engine)) not in self._notified_hosts:
            self._notified_hosts.add(host)
            log.warning("Sending the topic's words, and queries made from what is found, to %s.", host)
        answer = engine.read(await self.api.get(task, heeds_robots=not engine.is_api), query)
        self.api.rest(answer.rest)
        self._untried_url = None
        return answer


def _host(engine: Engine) -> str:
    return engine.url.split("/")[2]
