"""Session ids and form tokens. They may stand for a login, so they are sent from memory and never stored."""

from collections import OrderedDict

import numpy as np

from truffler.frontier.candidates import CandidateBatch
from truffler.frontier.url_filter import SEED
from truffler.store.urls import UrlRecord
from truffler.web import urls

# Past this the oldest are forgotten, and their requests go without, as they would in the next run.
_REMEMBERED = 50_000


class SessionIds:
    """Strips them from the URLs to store, and remembers the whole requests by key."""

    def __init__(self) -> None:
        self._requests: OrderedDict[int, tuple[str, str | None]] = OrderedDict()
        self.known: dict[str, set[str]] = {}
        """By origin, the names of parameters shown to be session ids, and the `name=value` of forms' tokens."""

    def bare(self, url: str) -> str:
        """`url` without its session ids."""
        return urls.without_session(url, self.known.get(urls.origin(url), ()))

    def hide(self, key: int, url: str, body: str | None = None) -> str:
        """The URL to store in place of `url`."""
        bare = self.bare(url)
        if bare != url:
            self.remember(key, url, body)
        return bare

    def hide_all(self, candidates: CandidateBatch) -> CandidateBatch:
        """`candidates` with the URLs to store, and with one key for those that differ only in a session id."""
        text = " ".join(candidates.urls) if self.known or candidates.pattern_refusals is None else ""
        if not (urls.may_hold_session(text) or not self.known.keys().isdisjoint(map(urls.origin, text.split()))):
            return candidates
        # A redirect that only adds a session id must not lead back to its own row, and seeds are looked up as given.
        keeps_keys = candidates.path.hops > 0 or candidates.via == SEED or candidates.body is not None
        keys, addresses = candidates.keys.tolist(), list(candidates.urls)
        for at, url in enumerate(candidates.urls):
            if (bare := self.bare(url)) != url:
                if not keeps_keys and keys[at] == urls.key(url):
                    keys[at] = urls.key(bare)
                addresses[at] = bare
                self.remember(keys[at], url, candidates.body)
        return candidates._replace(keys=np.array(keys, np.int64), urls=addresses, pattern_refusals=None)

    def remember(self, key: int, url: str, body: str | None) -> None:
        self._requests[key] = url, body
        if len(self._requests) > _REMEMBERED:
            self._requests.popitem(last=False)

    def forget(self, key: int) -> None:
        self._requests.pop(key, None)

    def request_for(self, address: UrlRecord) -> tuple[str, str | None]:
        """The URL and the body to send."""
        return self._requests.get(address.key, (address.url, address.body))
