"""A digest in words, for the terminal, feeds and messages."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from truffler.types.digest import Digest, News


@dataclass(frozen=True, slots=True)
class Sender:
    """The collection that a digest is about."""

    name: str
    url: str | None = None
    """Its address in the web interface, if a server shows it."""

    def digest_url(self, digest: Digest) -> str | None:
        return self.url and f"{self.url}/watch/{digest.id}"

    def history_url(self, news: News) -> str | None:
        return self.url and f"{self.url}/documents/{news.id}?view=history"


def sections(digest: Digest) -> list[tuple[str, list[News]]]:
    """The lists that are not empty, each after its heading."""
    alerts = [(f"New matches for {query}", found) for query, found in digest.matches.items()]
    lists = {"New": digest.new, "Changed": digest.changed, "Gone": digest.gone, "Left the topic": digest.off_topic}
    return [(heading, found) for heading, found in (*alerts, *lists.items()) if found]


def headline(digest: Digest) -> str:
    matches, sites = sum(map(len, digest.matches.values())), len(digest.unreadable)
    counts = {
        "new": len(digest.new),
        "changed": len(digest.changed),
        "gone": len(digest.gone),
        "left the topic": len(digest.off_topic),
        "new match" if matches == 1 else "new matches": matches,
        "site unreadable" if sites == 1 else "sites unreadable": sites,
    }
    return ", ".join(f"{number:,} {what}" for what, number in counts.items() if number) or "nothing new"


def lines(digest: Digest, history: Callable[[News], str | None], most: int | None = None) -> Iterator[str]:
    """Plain text with `most` documents to a list. `history` says where the history of one is found."""
    for heading, found in sections(digest):
        yield f"{heading}:"
        for news in found[:most]:
            score = "" if news.score is None else f" ({news.score:.2f})"
            yield f"- {news.title or news.url}{score}"
            details = [news.url if news.title else "", news.sentence]
            details += [f"Added: {text}" for text in news.added] + [f"Removed: {text}" for text in news.removed]
            yield from (f"  {detail}" for detail in (*details, history(news)) if detail)
        if most and len(found) > most:
            yield f"- and {len(found) - most:,} more"
    if digest.unreadable:
        yield "Could not be read:"
        yield from (f"- {site}: {reason}" for site, reason in list(digest.unreadable.items())[:most])
