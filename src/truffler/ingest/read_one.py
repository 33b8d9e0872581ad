"""`read`: one page or file as Markdown, in this process, with no collection and no model."""

import logging
from collections.abc import Sequence
from pathlib import Path

from truffler.ingest.payloads import MAX_BYTES, original_of, read_payload
from truffler.reading.escaping import escape
from truffler.reading.html import check_options
from truffler.types.block import blocked
from truffler.types.errors import UnreadableError, UsageError
from truffler.types.reading import Original, Reading, ReadOptions
from truffler.types.results import ReadResult

log = logging.getLogger(__name__)

_META_REFRESHES = 3
# As in a crawl, a page that says this much is the page, even though it sends its reader on.
_ARTICLE_WORDS = 100


def read_one(
    source: str | Path, options: ReadOptions, contact: str | None, headers: Sequence[str], cookies: Path | None
) -> ReadResult:
    check_options(options)
    try:
        if isinstance(source, str) and "://" in source:
            from truffler.web import urls
            from truffler.workers import event_loop

            source = urls.parse_user_url(source)
            url, reading = event_loop.run(_from_web(source, options, contact, headers, cookies))
        else:
            url, reading = _from_file(Path(source).expanduser(), options)
        _require_text(reading)
    except UnreadableError as error:
        raise UnreadableError(f"{source} cannot be read: {error.reason}", error.detail) from None
    if reading.is_error_page:
        log.warning("This looks like the site's page for an address that does not exist.")
    facts = reading.type, reading.kind, reading.language, reading.metadata
    return ReadResult(url, reading.title, _markdown(reading, options), reading.text, *facts)


def _from_file(path: Path, options: ReadOptions) -> tuple[str, Reading]:
    try:
        with path.open("rb") as file:
            original = Original(file.read(MAX_BYTES + 1), name=path.name.encode(errors="replace").decode())
    except FileNotFoundError:
        raise UsageError(f"There is no file {path}. A web address starts with https://.") from None
    except IsADirectoryError:
        raise UsageError(f"{path} is a folder. Name one file, or give the folder to `truffler add`.") from None
    except OSError as error:
        raise UnreadableError("cannot be opened", error.strerror or str(error)) from None
    return path.resolve().as_uri(), read_payload(original, original_of(original), options, careful=True)


async def _from_web(
    url: str, options: ReadOptions, contact: str | None, headers: Sequence[str], cookies: Path | None
) -> tuple[str, Reading]:
    """Follows redirects and meta refreshes, and renders an empty shell if there is a browser."""
    from truffler.types.outcome import Fetched
    from truffler.types.task import Task
    from truffler.web import browser, urls
    from truffler.web.credentials import Credentials
    from truffler.web.fetcher import Fetcher, FetchSettings
    from truffler.web.guard import Guard
    from truffler.web.polite import PoliteFetcher

    settings = FetchSettings(Guard.for_user_urls([url]), contact, credentials=Credentials.load(headers, cookies, [url]))
    async with Fetcher(settings) as fetcher:
        # One page is no more than a browser asks for. A site's Crawl-delay still holds.
        web = PoliteFetcher(fetcher, delay=0)
        for _ in range(_META_REFRESHES + 1):
            page = await web.get(url)
            reading = read_payload(page, original_of(page), options, careful=True)
            url = reading.redirect or page.url
            if urls.key(url) == urls.key(page.url) or len(reading.text.split()) >= _ARTICLE_WORDS:
                break
        else:
            raise UnreadableError("too many redirects")
        if reading.needs_browser and not reading.block:
            rendered = None if (missing := browser.unavailable()) else await web.follow(url, Task(url, render=True))
            if isinstance(rendered, Fetched):
                reading = read_payload(rendered, original_of(rendered), options, careful=True)
            else:
                log.warning("The page needs JavaScript to show its text. %s", missing or "It could not be rendered.")
    if reading.block:
        raise UnreadableError(reading.block, blocked(reading.block).detail)
    if reading.is_alias and reading.canonical and urls.origin(reading.canonical) == urls.origin(page.url):
        return reading.canonical, reading
    return page.url, reading


def _require_text(reading: Reading) -> None:
    if reading.type in ("sitemap", "feed"):
        raise UnreadableError(f"it is a {reading.type}", "give it to `truffler crawl` as a --seed")
    if not reading.text.strip():
        unmatched = "--select or --between matches no text; compare it with the page's source"
        raise UnreadableError("empty", unmatched if "unmatched" in reading.metadata else "there is no text in it")


def _markdown(reading: Reading, options: ReadOptions) -> str:
    """A whole page gets its title as a heading, if its main text has left that out."""
    markdown = reading.markdown or "\n\n".join(map(escape, reading.text.splitlines()))
    first_line = reading.text.partition("\n")[0]
    is_whole_page = reading.type == "html" and not (options.select or options.between)
    if is_whole_page and reading.title and not markdown.startswith("#") and first_line != reading.title:
        return f"# {escape(reading.title)}\n\n{markdown}"
    return markdown
