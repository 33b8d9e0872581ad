"""Session ids and form tokens. They may stand for a login, so they are sent from memory and never stored."""

from collections import OrderedDict

from truffler.store.addresses import Address
from truffler.web import urls

# Past this the oldest are forgotten, and their requests go without, as they would in the next run.
_REMEMBERED = 50_000


class Sessions:
    def __init__(self) -> None:
        self._requests: OrderedDict[int, tuple[str, str | None]] = OrderedDict()

    def hide(self, key: int, url: str, body: str | None = None) -> str:
        """The address to store in place of `url`."""
        bare = urls.without_session(url)
        if bare != url:
            self.remember(key, url, body)
        return bare

    def remember(self, key: int, url: str, body: str | None) -> None:
        self._requests[key] = url, body
        if len(self._requests) > _REMEMBERED:
            self._requests.popitem(last=False)

    def forget(self, key: int) -> None:
        self._requests.pop(key, None)

    def request_for(self, address: Address) -> tuple[str, str | None]:
        """The address and the body to send."""
        return self._requests.get(address.key, (address.url, address.body))
