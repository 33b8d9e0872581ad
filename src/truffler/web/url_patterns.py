"""URL templates, and the crawler traps that show in a URL alone."""

import re
import time
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from truffler.web.urls import canonical, origin

MAX_PATH_DEPTH = 20
MAX_PARAMETERS = 16
MAX_FACETS = 3
YEARS_AHEAD = 2
LOGS_OUT = "logs out"
MACHINERY = "machinery"

_MEDIA = re.compile(
    r"\.(?:jpe?g|png|gif|webp|avif|bmp|ico|svg|tiff?|mp[34]|m4[av]|og[gv]|wav|flac|webm|avi|mov|mkv|woff2?|ttf"
    r"|zip|rar|7z|tgz|tar(?:\.\w+)?|exe|msi|dmg|iso|apk|deb|rpm|jar|whl)$",
    re.IGNORECASE,
)
# Following one would end the session of a user who crawls with their cookies.
_LOG_OUT = re.compile(
    r"[/=:](?:[Uu]ser)?(?:[Ll]og|[Ss]ign)[-_]?(?:[Oo]ut|[Oo]ff)(?:\.(?:php|aspx?|jsp|do))?/?(?:[?&]|$)"
)
# The forms, histories and print views of MediaWiki, DokuWiki, WordPress, phpBB, vBulletin, cgit and Sphinx.
_MACHINERY = re.compile(
    r"[?&](?:(?:ve)?action=edit|redlink=1|printable=yes|(?:oldid|replytocom)=\d+"
    r"|do=(?:edit|revisions|backlink|diff|export_\w+))(?:&|$)"
    r"|(?:/wiki/[^?]*\?|\?title=[^&]*&)(?:.*&)?(?:action=(?:history|info|purge|watch|credits)(?:&|$)|diff=)"
    r"|(?:/wiki/[^?]*\?|\?title=[^&]*&)redirect=no(?:&|$)"
    r"|/(?:posting|newreply|newthread|printthread)\.php\?|/viewtopic\.php\?.*view=print"
    r"|/(?:commit|diff|patch|log|blame)/[^?]*\?(?:.*&)?id=[0-9a-f]{40}|/_sources/[^?]*\.txt$"
)
_NAMESPACE = re.compile(r"[^?:]*?(?:/|\?\w+=)[^/?&=:]+?(?=(?::|%3[Aa])[^_&][^?&]*$)")
_FACET = re.compile(
    r"(?:f|fq|filters?|facets?|refine|refinementlist|selected_facets|attributes?)(?:$|[._\d-]|%5B)"
    r"|.*(?:filter|facet)|(?:colou?r|size|brand|price|material|rating|style|tags?)(?:$|%5B)",
    re.IGNORECASE,
)
_DATE_FIELD = re.compile(
    r"(?:^|&)(?:[\w-]*[_-])?(?:cal)?(?:year|yr|date|month|day|week)=((?:1[6-9]|[2-9]\d)\d\d)(?:-\d\d?|\d\d)*(?=&|$)",
    re.IGNORECASE,
)
_CALENDAR_WORD = re.compile(r"(?<![a-z])(?:[ck]alend[ae]r\w*|calendrier|agenda|events?)(?![a-z])", re.IGNORECASE)
_PATH_DATE = re.compile(r"/(2\d\d\d)[/-](?:0?[1-9]|1[0-2])(?:[/-]\d\d?)?/?$")
_ID = re.compile(
    r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
    r"|(?<![a-z0-9])(?:(?=[a-f]*\d)[0-9a-f]{8,}|(?=(?:[a-z]*\d){3})[a-z0-9]{16,})(?![a-z0-9])"
    r"|(%[0-9a-f]{2})|\d+(?:-\d+)*",
    re.IGNORECASE,
)


@lru_cache(maxsize=8192)
def refusal_of(url: str) -> str | None:
    """Why `url` is not worth a request on any site, or None. The pages of a site repeat each other's links."""
    if _LOG_OUT.search(url):
        return LOGS_OUT
    if is_machinery(url):
        return MACHINERY
    return "media or software" if "?" not in url and _MEDIA.search(url[-10:]) else trap_in(url)


def is_machinery(url: str) -> bool:
    """Whether widely used site software would serve a form, a history or another view of a page at `url`."""
    return ("?" in url or url.endswith(".txt")) and _MACHINERY.search(url) is not None


def refusals_of(urls: Iterable[str]) -> dict[str, str]:
    """`refusal_of` for those of `urls` that it has something against."""
    return {url: reason for url in urls if (reason := refusal_of(url))}


def trap_in(url: str) -> str | None:
    """Why `url` should not be followed, or None. Subtler traps show only in their pages: see `shape`."""
    path, _, query = url[len(origin(url)) :].partition("?")
    if path.count("/") > 2:
        segments = [segment for segment in path.split("/") if segment]
        if _repeats(segments) or "////" in path:
            return "repeating path"
        if len(segments) > MAX_PATH_DEPTH:
            return "path too deep"
    if _is_far_off(path, query):
        return "far-off date"
    return _query_trap(canonical(url).partition("?")[2]) if query else None


def _repeats(segments: list[str]) -> bool:
    # Dates, versions and hashed folders (/a/a/a/, /01/01/01/) repeat their short parts innocently.
    words = [segment for segment in segments if len(segment) > 2 and not segment.isdigit()]
    if len(set(segments)) > len(segments) - 2:
        return False
    if words and max(Counter(words).values()) > 3:
        return True
    for size in range(1, min(len(segments) // 3, MAX_PATH_DEPTH) + 1):
        for start in range(min(len(segments) - 3 * size + 1, MAX_PATH_DEPTH)):
            run = segments[start : start + size]
            innocent = all(part.isdigit() for part in run) or (size == 1 and run[0] not in words)
            times = 6 if innocent else 3
            if segments[start : start + size * times] == run * times:
                return True
    return False


def _is_far_off(path: str, query: str) -> bool:
    """Only the future counts, and only in a calendar: archives go far back, and forecasts far ahead."""
    dated = _DATE_FIELD.search(query) if query else None
    dated = dated or _PATH_DATE.search(path)
    if not dated or int(dated[1]) <= time.gmtime().tm_year + YEARS_AHEAD:
        return False
    return _CALENDAR_WORD.search(f"{path}?{query}") is not None


def _query_trap(query: str) -> str | None:
    fields = [field.partition("=") for field in query.split("&")]
    chosen = [(name, value) for name, _, value in fields if value]
    if len(chosen) > MAX_PARAMETERS:
        return "too many parameters"
    if sum(1 for name, _ in chosen if _FACET.match(name)) > MAX_FACETS:
        return "too many facets"
    # A "return to" URL that holds another, and so on, is encoded once more at each step.
    if "%252525" in query or query.count("amp;") + query.count("amp%3B") > 8 or len(chosen) - len(set(chosen)) > 1:
        return "repeating query"
    return None


@lru_cache(maxsize=2048)
def shape(url: str) -> str:
    """The template of a URL: numbers, dates and ids are masked, and parameters keep only their names."""
    root = origin(url)
    path, _, query = canonical(url)[len(root) :].partition("?")
    template = root + _masked(path)
    if not query:
        return template
    names = {_masked(field.partition("=")[0]) for field in query.split("&")}
    return f"{template}?{'&'.join(sorted(names))}"


def section_of(url: str) -> str:
    """The pattern of the URLs that are likely to be of one kind with `url`.

    It is their wiki namespace (`/wiki/Talk:*`), or else their path and parameters, or else their folder.
    """
    root = origin(url)
    if namespace := _NAMESPACE.match(url, len(root)):
        return f"{root}{namespace[0]}:*"
    if "?" in url:
        return shape(url)
    return f"{root}{_masked(url[len(root) :].rstrip('/').rpartition('/')[0])}/*"


def _masked(text: str) -> str:
    return _ID.sub(lambda match: match[1] or "#", text)
