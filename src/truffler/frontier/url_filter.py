"""The URL filter: scope, --include and --exclude, a plug-in, depth, and traps that show in the URL alone."""

import logging
import re
from collections.abc import Mapping, Sequence

from truffler.plugins.loading import Plugin
from truffler.store.database import Database
from truffler.store.urls import REMOVED_IDS
from truffler.types import plugins
from truffler.types.plugins import PLUGIN_FAILED
from truffler.types.policy import Policy, compile_pattern
from truffler.web import identifiers, url_patterns
from truffler.web.domains import registrable_domain
from truffler.web.secrets import without_secrets

log = logging.getLogger(__name__)

SEED, SITEMAP_FILE, FEED_FILE = "seed", "sitemap file", "feed file"
OAI_RECORD, ATTACHMENT = "oai-pmh", "attachment"
OUT_OF_SCOPE, EXCLUDED, NOT_INCLUDED, TOO_DEEP = "out of scope", "excluded", "not included", "too deep"
HOST_LIMIT, NO_SITEMAPS = "host limit reached", "sitemaps turned off"
NO_SITEMAP, FORMER_SEED = "no sitemap", "no longer a seed"
COPIES, MAZE, DEAD_END = "pattern gives only copies", "endless pattern", "behind useless pages"
FILTERED = "refused by a plug-in"
POLICY_REASONS = (OUT_OF_SCOPE, EXCLUDED, NOT_INCLUDED, TOO_DEEP, HOST_LIMIT, NO_SITEMAPS, FILTERED, PLUGIN_FAILED)

_DOCUMENTS = "pdf|docx?|pptx?|xlsx?|od[tps]|rtf|epub"
DOCUMENT_URL = re.compile(rf"[^?]*\.(?:{_DOCUMENTS})(?:\?|$)", re.IGNORECASE)
# Not every dot starts a suffix: /wiki/Node.js is no file in /wiki/.
_FILE_NAME = re.compile(
    rf"^index\.|\.(?:[sxp]?html?|php\d?|aspx?|js[pf]|cfm|cgi|do|action|md|txt|xml|rss|atom|json|gz|{_DOCUMENTS})$",
    re.IGNORECASE,
)


def folder_of(url: str) -> str:
    """What the scope `path` takes a seed to stand for: /docs/index.html lies in /docs/, and /docs means /docs/."""
    folder, _, name = (path := url.partition("?")[0]).rpartition("/")
    return f"{folder}/" if not name or _FILE_NAME.search(name) else f"{path}/"


class UrlFilter:
    """Its verdict on a URL is the reason to skip it, or None. Seeds always pass."""

    def __init__(self, policy: Policy, plugin: Plugin[plugins.UrlFilter] | None = None) -> None:
        self._policy = policy
        self._keep_rules = policy.keep_rules
        self.skips_traps = policy.skip_traps
        self.limits_depth = policy.max_depth is not None
        self.uses_depth = self.limits_depth or policy.strategy != "focused"
        self._plugin = plugin
        self._has_plugin_failed = False
        self._page_filters = {NOT_INCLUDED: _matching(policy.include)} if policy.include else {}
        """Those that a page's URL must pass, by the reason for which they skip it."""
        if plugin:
            self._page_filters[FILTERED] = plugin.target
        self._exclude = _matching(policy.exclude)
        self._reads_urls = bool(self._page_filters or policy.exclude) or policy.scope != "web"
        self._folders: dict[str, set[str]] = {}
        self._domains: set[tuple[str, str]] = set()
        """Each seed's host without www, and its registrable domain."""
        self._widened: set[str] = set()
        self._removed: set[str] = set()

    def load_roots(self, database: Database) -> None:
        for url in database.column("select url from addresses where via = ?", SEED):
            self.add_root(url)
        self.take_widened()
        self._removed = _removed_without_secrets(database)

    def add_root(self, url: str) -> None:
        """Widens the scope by a seed, or by where a seed redirects."""
        site, prefix = _split(folder_of(url))
        if self._policy.scope == "domain" and (site, _domain(url)) not in self._domains:
            self._domains.add((site, _domain(url)))
            self._widened.add(site)
        elif self._policy.scope == "path" and prefix not in self._folders.get(site, ()):
            self._widened.add(site)
        self._folders.setdefault(site, set()).add(prefix)

    def take_widened(self) -> list[str]:
        """The sites of which more has come into scope since the last call."""
        sites, self._widened = sorted(self._widened), set()
        return sites

    def refusals(
        self, urls: Sequence[str], via: str, depth: int, pattern_refusals: Mapping[str, str]
    ) -> list[str | None]:
        """The `refusal` of each of `urls`, given their `url_patterns.refusals_of`."""
        if pattern_refusals or self._reads_urls or self._removed:
            return [self._refusal(url, via, depth, pattern_refusals.get(url)) for url in urls]
        return [self._refusal("", via, depth, None)] * len(urls)

    def refusal(self, url: str, via: str, depth: int) -> str | None:
        """Why `url` may not be requested, or None."""
        return self._refusal(url, via, depth, url_patterns.refusal_of(url))

    def bars_revisit(self, url: str, via: str) -> bool:
        """Whether the user has since ruled out a URL that was let in. Depth and traps only bound a search."""
        if via == FEED_FILE and not self._policy.sitemaps:
            return True
        return self._refusal(url, via, 0, None) is not None

    def _refusal(self, url: str, via: str, depth: int, pattern_refusal: str | None) -> str | None:
        if via == SEED:
            return None
        if self._removed and without_secrets(url) in self._removed:
            return "removed"
        if self._policy.exclude and self._exclude(url):
            return EXCLUDED
        if self._policy.max_depth is not None and depth + (via == SITEMAP_FILE) > self._policy.max_depth:
            return TOO_DEEP
        if via == SITEMAP_FILE:
            return None if self._policy.sitemaps else NO_SITEMAPS
        if via == OAI_RECORD and identifiers.is_persistent(url):
            return None  # Where it redirects to is filtered in its turn.
        if self._policy.scope != "web" and not (self._in_scope(url) or (via == ATTACHMENT and DOCUMENT_URL.match(url))):
            return OUT_OF_SCOPE
        if self._page_filters and (reason := self._failed_filter(url)):
            return reason
        if pattern_refusal == url_patterns.MACHINERY:
            return pattern_refusal if self._keep_rules.skips("machinery", url) else None
        return pattern_refusal if self.skips_traps or pattern_refusal == url_patterns.LOGS_OUT else None

    def _failed_filter(self, url: str) -> str | None:
        try:
            return next((reason for reason, allows in self._page_filters.items() if not allows(url)), None)
        except Exception as error:
            if self._plugin and not self._has_plugin_failed:
                log.warning("%s is skipped, as any like it will be: %s", url, self._plugin.failure(error))
            self._has_plugin_failed = True
            return PLUGIN_FAILED

    def _in_scope(self, url: str) -> bool:
        site, path = _split(url)
        if self._policy.scope == "path":
            folders, path = self._folders.get(site, set()), f"{path}/"
            return any(path[: slash.end()] in folders for slash in re.finditer("/", path))
        if site in self._folders:
            return True
        # A subdomain must have the seed's owner too: camden.gov.uk is no part of www.gov.uk.
        labels = site.split(".")
        parents = (".".join(labels[start:]) for start in range(1, len(labels)))
        return any(parent in self._folders and (parent, _domain(url)) in self._domains for parent in parents)


def _matching(patterns: Sequence[str]) -> plugins.UrlFilter:
    compiled = [compile_pattern(pattern) for pattern in patterns]
    return lambda url: any(pattern.search(url) for pattern in compiled)


def _domain(url: str) -> str:
    return registrable_domain(url.split("/", 3)[2])


def _removed_without_secrets(database: Database) -> set[str]:
    """The removed URLs that held a key or token, without it, so that they stay barred when it changes.

    One that a stored document shares is left out, since there the secret chooses the page.
    """
    query = f"select url from addresses where id in {REMOVED_IDS} and instr(url, '=')"
    removed = {bare for url in database.column(query) if (bare := without_secrets(url)) != url}
    query = "select url from documents where url = ?1 or (url >= ?1 || ';' and url < ?1 || '@')"
    return {
        bare for bare in removed if bare not in map(without_secrets, database.column(query, bare.partition("?")[0]))
    }


def _split(url: str) -> tuple[str, str]:
    _, _, host, path = url.partition("?")[0].split("/", 3)
    return host.removeprefix("www."), f"/{path}"
