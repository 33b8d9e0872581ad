"""The work on one item that needs the processor. It runs in a worker, and holds nothing but caches."""

import asyncio
import hashlib
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from truffler.focus.features.extractor import FeatureExtractor
from truffler.focus.features.page import PageFeatures
from truffler.ingest import vectors
from truffler.ingest.outlinks import Outlink, Outlinks
from truffler.ingest.payloads import original_of, read_payload
from truffler.language.encoder import load_encoder
from truffler.language.keyphrases import describe, keyphrases
from truffler.language.words import count_words
from truffler.plugins.judging import is_for_judges, page_of, verdict_on
from truffler.plugins.loading import load
from truffler.reading.fingerprint import Fingerprint, fingerprint_of, line_prints
from truffler.reading.html.fields import read_fields
from truffler.store import warc
from truffler.types.errors import UnreadableError
from truffler.types.outcome import Fetched
from truffler.types.plugins import FieldValue, Verdict
from truffler.types.policy import Policy
from truffler.types.reading import NOFOLLOW, Link, Markdown, Original, Reading, ReadOptions
from truffler.types.topic import Topic
from truffler.web import urls
from truffler.web.secrets import without_secrets

_POLITE_DELAY = 0.1
_LARGE_WHEN_FAST, _LARGE_WHEN_POLITE = 2000, 50_000


def has_time_for_care(policy: Policy) -> bool:
    """Whether a crawl is short of requests, not of processor time. The settings decide, so load changes nothing."""
    if policy.delay >= _POLITE_DELAY:
        return (policy.max_pages or 0) <= _LARGE_WHEN_POLITE
    return policy.max_pages is not None and policy.max_pages <= _LARGE_WHEN_FAST


@dataclass(frozen=True, slots=True)
class Enrichment:
    """What only kept documents get."""

    description: str
    keywords: list[str]
    vector: bytes | None


@dataclass(frozen=True)  # With slots it would take several times as long to unpickle.
class ParsedPage:
    reading: Reading
    """Without its links, which cost much to send between processes: see `links`."""
    word_count: int
    fingerprint: Fingerprint
    hash: str
    record: bytes
    """Its WARC record."""
    packed_links: bytes
    links: Outlinks = field(default_factory=Outlinks)
    sight: bytes | None = None
    """What the lens saw of the page and of each of `links`. None without a topic."""
    finish: Enrichment | None = None
    lines: dict[int, int] = field(default_factory=dict)
    """The `line_prints` of a crawled page."""
    fields: dict[str, FieldValue] = field(default_factory=dict)
    verdict: Verdict | None = None


@dataclass(frozen=True)
class PageParser:
    model: str
    options: ReadOptions = field(default_factory=ReadOptions)
    topic: Topic | None = None
    likely: float = 0.0
    """A crawled page with less chance than this of being on the topic gets its Markdown only if it is kept."""
    careful: bool = True
    """Whether the transformer reads the openings of pages and the best of their anchors."""
    selectors: dict[str, str] = field(default_factory=dict)
    """Those of the named fields."""
    judge: str | None = None
    """The entry point of a plug-in judge, which each worker loads for itself."""

    def prepare(self) -> None:
        """Loads the model and the topic, so that the first page need not wait for that."""
        if self.topic:
            self._extractor.extract_links([])

    def examine(self, fetched: Fetched) -> ParsedPage:
        """What every crawled page gets."""
        return next(filter(None, self._examine_in_steps(fetched)))

    def examine_all(self, replies: Sequence[Fetched]) -> list[ParsedPage | None]:
        """`examine` for each reply, or None where that fails.

        Each step is taken for all pages before the next, so that its code stays in the processor's cache.
        """
        pages: list[ParsedPage | None] = [None] * len(replies)
        under_way = dict(enumerate(map(self._examine_in_steps, replies)))
        while under_way:
            for number, steps in list(under_way.items()):
                try:
                    pages[number] = next(steps)
                except (StopIteration, UnreadableError):
                    del under_way[number]
        return pages

    def _examine_in_steps(self, fetched: Fetched) -> Iterator[ParsedPage | None]:
        """Gives None after each step but the last."""
        original = original_of(fetched)
        reading = read_payload(fetched, original, self.options, careful=True, put_off=True)
        yield None
        keyed = _keyed_links(reading)
        barred = "nofollow" in reading.robots
        links = [
            Outlink(key, link.url, link.anchor[:200], NOFOLLOW if barred or link.nofollow else link.kind)
            for key, link in keyed.items()
        ]
        outlinks = Outlinks.of(links, [link.url for link in keyed.values() if link.is_wiki_redirect])
        yield None
        sight = self._sight(fetched.url, reading) if self.topic else None
        yield None
        if reading.write_markdown and (sight is None or self._extractor.chance_of(sight) >= self.likely):
            reading.set_markdown(reading.write_markdown())
        yield None
        record = warc.pack(fetched, fetched.url)
        yield None
        parsed = _parsed(original, reading, record)
        if self.selectors and reading.type == "html":
            parsed = replace(parsed, fields=read_fields(original, self.selectors))
        if self.judge and is_for_judges(reading):
            judging = verdict_on(page_of(fetched.url, reading), load("judge", self.judge))
            parsed = replace(parsed, verdict=asyncio.run(judging))
        yield replace(
            parsed, links=outlinks, sight=sight.to_bytes() if sight else None, lines=line_prints(reading.text)
        )

    def markdown(self, record: bytes, options: ReadOptions) -> Markdown:
        """That of a stored page which was kept against the odds."""
        payload = warc.unpack(record).payload
        reading = read_payload(payload, original_of(payload), options, careful=True, put_off=True)
        return reading.write_markdown() if reading.write_markdown else Markdown(reading.markdown, [])

    def read_again(self, record: bytes, options: ReadOptions, with_markdown: bool) -> ParsedPage:
        """A stored original as it is read today. Without Markdown, a page gets that only when it is kept."""
        payload = warc.unpack(record).payload
        original = original_of(payload)
        reading = read_payload(payload, original, options, careful=True, put_off=not with_markdown)
        _keyed_links(reading)
        return _parsed(original, reading, b"")

    def take_in(
        self, payload: warc.Payload, uri: str, date: str | None, options: ReadOptions | None = None
    ) -> ParsedPage:
        """What something that the user adds gets. It will be kept, so it is finished at once."""
        original = original_of(payload)
        reading = read_payload(payload, original, options or self.options, careful=True)
        parsed = _parsed(original, reading, warc.pack(payload, uri, date))
        fields = read_fields(original, self.selectors) if self.selectors and reading.type == "html" else {}
        return replace(parsed, finish=self.finish(reading, is_added=True), fields=fields)

    def read_fields(self, record: bytes, selectors: Mapping[str, str]) -> dict[str, FieldValue]:
        """Those of a stored page."""
        return read_fields(original_of(warc.unpack(record).payload), selectors)

    def finish(self, reading: Reading, is_added: bool) -> Enrichment:
        encoder = load_encoder(self.model)
        title, text, language = without_secrets(reading.title), without_secrets(reading.text), reading.language
        keywords = keyphrases(title, text, language, encoder, stated=reading.metadata.get("keywords", ()))
        vector = None
        if encoder:
            made = (
                vectors.of_added(encoder, title, text)
                if is_added
                else vectors.of_crawled(encoder, title, text, keywords)
            )
            vector = made.astype(np.float16).tobytes()
        return Enrichment(reading.description or describe(title, text, language), keywords, vector)

    def reexamine(self, record: bytes) -> tuple[list[int], bytes]:
        """The keys of a stored page's links, and what the lens now sees of it and of them."""
        payload = warc.unpack(record).payload
        reading = read_payload(payload, original_of(payload), self.options, careful=False)
        return list(_keyed_links(reading)), self.look(payload.url, reading)

    def read(self, payload: warc.Payload) -> Reading:
        return read_payload(payload, original_of(payload), self.options, careful=False)

    def look(self, url: str, reading: Reading) -> bytes:
        return self._sight(url, reading).to_bytes()

    def _sight(self, url: str, reading: Reading) -> PageFeatures:
        is_listing = reading.type in ("sitemap", "feed")
        return self._extractor.extract_links(reading.links) if is_listing else self._extractor.extract(url, reading)

    @cached_property
    def _extractor(self) -> FeatureExtractor:
        assert self.topic is not None
        return FeatureExtractor(self.topic, load_encoder(self.model), careful=self.careful)


def _keyed_links(reading: Reading) -> dict[int, Link]:
    """The reading's links by key. It is left with just these: one spelling of each address."""
    keyed: dict[int, Link] = {}
    for link in reading.links:
        if keyed.setdefault(key := urls.key(link.url), link).nofollow:
            keyed[key] = link
    reading.links = list(keyed.values())
    return keyed


def _parsed(original: Original, reading: Reading, record: bytes) -> ParsedPage:
    return ParsedPage(
        replace(reading, links=[], write_markdown=None),
        count_words(reading.text),
        fingerprint_of(reading),
        hashlib.sha256(original.body).hexdigest(),
        record,
        zlib.compress("\n".join(link.url for link in reading.links).encode(), 1) if reading.links else b"",
    )
