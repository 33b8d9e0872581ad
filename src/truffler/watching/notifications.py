"""Mail and chat, through Apprise. It makes its own connections, which the address guard cannot check."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from truffler.types.digest import Digest
from truffler.types.errors import UsageError, missing_extra
from truffler.watching.delivery import DeliveryError
from truffler.watching.wording import Sender, headline, lines

_LISTED = 10


@dataclass(frozen=True, slots=True)
class Notification:
    name: str
    """Its URL's scheme, and a number from the second of a scheme on."""
    apprise: Any

    def send(self, sender: Sender, digest: Digest) -> None:
        body = "\n".join([*lines(digest, sender.history_url, _LISTED), *filter(None, [sender.digest_url(digest)])])
        if not self.apprise.notify(body, f"{sender.name}: {headline(digest)}", body_format="text"):
            raise DeliveryError("the service refused it or did not answer")


def notifications(urls: Iterable[str]) -> list[Notification]:
    """One for each Apprise URL, so that a failure of one has no other sent twice."""
    found, seen = list[Notification](), Counter[str]()
    for place, url in enumerate(dict.fromkeys(map(str.strip, urls)), 1):
        try:
            from apprise import Apprise
        except ImportError:
            raise missing_extra("Sending mail or chat", "notify") from None
        apprise, scheme = Apprise(), url.partition("://")[0].lower()
        if not apprise.add(url) or len(apprise) != 1:
            raise UsageError(f"Apprise cannot use address number {place}. Give one such as mailtos://NAME:KEY@HOST.")
        seen[scheme] += 1
        found.append(Notification(scheme if seen[scheme] == 1 else f"{scheme} {seen[scheme]}", apprise))
    return found
