"""The pages and files that the user gave as examples of the topic: reading them, and taking them back."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Self

from xxhash import xxh3_64_hexdigest

from truffler.ingest.add import is_url
from truffler.ingest.parse import PageParser
from truffler.ingest.unpack import Item, Unpacker
from truffler.store import warc
from truffler.store.store import Store
from truffler.types.errors import TrufflerError, UnreadableError
from truffler.types.outcome import Fetched
from truffler.types.reading import ReadOptions
from truffler.types.topic import Topic
from truffler.web import urls
from truffler.web.polite import PoliteFetcher
from truffler.workers.pool import ProcessPool

log = logging.getLogger(__name__)

MAX_EXAMPLES = 100
_EXAMPLE_CHARACTERS = 3000


@dataclass(frozen=True, slots=True)
class Examples:
    """The texts of a topic's examples, and where each came from."""

    texts: tuple[str, ...]
    """As in `Topic.examples`."""
    sources: tuple[str, ...]
    """The URLs and paths that have been read."""
    origins: dict[str, str]
    """The digest of each text's source, by the text's digest. Format 1 did not record it."""

    @classmethod
    def of(cls, store: Store, topic: Topic | None) -> Self:
        texts = topic.examples if topic else ()
        sources = store.database.settings.examples if texts else []
        return cls(texts, tuple(sources), store.database.settings.example_origins)

    def save(self, store: Store) -> None:
        held = set(map(_digest, self.texts))
        store.database.settings.examples = list(self.sources)
        store.database.settings.example_origins = {text: of for text, of in self.origins.items() if text in held}

    def without(self, names: Sequence[str]) -> Self:
        """These examples without those that `names` give by title, URL or path."""
        titles = {name.strip().casefold() for name in names}
        sources = {_digest(source) for name in names for source in _spellings(name) if source in self.sources}
        texts = tuple(
            text
            for text in self.texts
            if title_of(text).strip().casefold() not in titles and self.origins.get(_digest(text)) not in sources
        )
        if texts == self.texts:
            return self
        # A source with no text left is forgotten, so that it is read if it is given again.
        left = {self.origins.get(_digest(text)) for text in texts}
        return replace(self, texts=texts, sources=tuple(source for source in self.sources if _digest(source) in left))

    async def extended(self, store: Store, given: Sequence[str], web: PoliteFetcher) -> tuple[Self, dict[str, Fetched]]:
        """These examples plus the new ones among `given`, and the pages that were fetched for those."""
        new = [source for source in dict.fromkeys(given) if source not in self.sources]
        if not new:
            return self, {}
        read, pages = await read_examples(store, new, web)
        if not read and len(new) == len(set(given)):
            raise TrufflerError("None of the examples can be read. Check them, or leave --example out.")
        texts = tuple(dict.fromkeys((*self.texts, *read)))
        if len(texts) > (most := max(MAX_EXAMPLES, len(self.texts))):
            log.warning("A topic has %s examples at most, so the last %s are left out.", most, len(texts) - most)
        sources = dict.fromkeys(read[text] for text in texts[:most] if text in read)
        origins = {_digest(text): _digest(source) for text, source in read.items()} | self.origins
        return replace(self, texts=texts[:most], sources=(*self.sources, *sources), origins=origins), pages


def title_of(example: str) -> str:
    return example.partition("\n")[0]


async def read_examples(
    store: Store, sources: Sequence[str], web: PoliteFetcher
) -> tuple[dict[str, str], dict[str, Fetched]]:
    """The opening of each example that can be read, with its source; and the pages that were fetched."""
    texts, pages = dict[str, str](), dict[str, Fetched]()
    parser = PageParser("none", ReadOptions())
    async with ProcessPool(parser, 1) as pool:
        for source in sources:
            try:
                for payload in await _payloads(store, source, web):
                    reading = await pool.run(parser.read, payload)
                    if reading.block and isinstance(payload, Fetched):
                        raise UnreadableError(reading.block)
                    texts[f"{reading.title}\n{reading.text}"[:_EXAMPLE_CHARACTERS]] = source
                    pages |= {payload.url: payload} if isinstance(payload, Fetched) else {}
            except UnreadableError as error:
                log.warning("The example %s cannot be read (%s).", source, error)
    return texts, pages


async def _payloads(store: Store, source: str, web: PoliteFetcher) -> list[warc.Payload]:
    if is_url(source):
        return [await web.get(source)]
    items = islice(Unpacker(store, rows=False).items(Path(source)), MAX_EXAMPLES)
    return [item.payload for item in items if isinstance(item, Item)]


def _spellings(name: str) -> list[str]:
    spellings = [urls.resolve(name) or name]
    with suppress(OSError, ValueError, RuntimeError):
        spellings.append(str(Path(name).expanduser().resolve()))
    return spellings


def _digest(text: str) -> str:
    return xxh3_64_hexdigest(text.encode(errors="replace"))
