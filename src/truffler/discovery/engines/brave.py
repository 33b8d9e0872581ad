"""The Brave Search API."""

import re
from urllib.parse import urlencode

from truffler.discovery.api_client import ApiError, dig, json_of, objects, secret, without_markup
from truffler.discovery.engines.engine import Engine, EngineQuery, EngineReply, results
from truffler.types.errors import UsageError
from truffler.types.outcome import Fetched
from truffler.types.task import Task

ENDPOINT = "https://api.search.brave.com/res/v1/web/search"
KEY = "BRAVE_API_KEY"

_MOST_WORDS, _MOST_CHARACTERS, _LAST_PAGE = 50, 400, 9
_ISO_CODES = """ar bg bn ca cs da de es et eu fi fr gl gu he hi hr hu is it kn ko lt lv ml mr ms nb nl pa pl ro ru sk sl
    sr sv ta te th tr uk vi"""
# Brave refuses a query with a code that it does not know.
_LANGUAGES = {code: code for code in _ISO_CODES.split()} | {"ja": "jp", "no": "nb", "pt": "pt-br", "zh": "zh-hans"}


class Brave(Engine):
    name = "Brave"
    allows_storing = False
    takes_site = True

    def __init__(self, language: str = "") -> None:
        """`language` is the topic's, if known. Left to itself, Brave searches English pages for the United States."""
        self.url = ENDPOINT
        self._locale = {"search_lang": _LANGUAGES[language], "country": "ALL"} if language in _LANGUAGES else {}
        self._key = secret(KEY)
        if not self._key:
            raise UsageError(f"Brave needs a key. Put yours in the environment as {KEY}, or give --seed.")

    def task(self, query: EngineQuery) -> Task:
        words = " ".join(query.words.split()[:_MOST_WORDS])[:_MOST_CHARACTERS]
        fields = urlencode({"q": words, "count": 20, "offset": query.page, "text_decorations": "false"} | self._locale)
        headers = (("X-Subscription-Token", self._key), ("Accept", "application/json"))
        return Task(f"{self.url}?{fields}", headers=headers)

    def read(self, fetched: Fetched, query: EngineQuery) -> EngineReply:
        reply = json_of(fetched)
        found = results(
            (hit.get("url"), without_markup(hit.get("title")), without_markup(hit.get("description")))
            for hit in objects(dig(reply, "web", "results"))
        )
        has_more = bool(found and dig(reply, "query", "more_results_available")) and query.page < _LAST_PAGE
        return EngineReply(found, has_more, _rest(fetched))

    def remedy(self, error: ApiError) -> str | None:
        if error.status in (401, 403, 422):
            return f"Check the key in {KEY}"
        return "Your plan's quota may be spent" if error.status == 429 else None


def _rest(fetched: Fetched) -> float:
    """Each header has a value for the second and one for the month. A limit of zero stands for no limit."""
    limits, left, resets = (
        [int(number) for number in re.findall(r"\d{1,12}", fetched.header(f"X-RateLimit-{name}") or "")]
        for name in ("Limit", "Remaining", "Reset")
    )
    windows = zip([*limits, 1, 1], left, resets, strict=False)
    return max((reset for limit, remaining, reset in windows if limit and not remaining), default=0)
