"""Pages that describe an API in words alone."""

import re
from urllib.parse import unquote

from truffler.reading.services.json_yaml import as_line
from truffler.types.service import Operation, Parameter, ServiceDescription

_METHOD = r"GET|POST|PUT|PATCH|DELETE"
_TARGET = r"(?:https?://[\w.:{}-]+)?/[\w{:<][^\s\"'`|),;]*"
_REQUEST = re.compile(
    rf"\b(?P<method>{_METHOD})\b(?:[\s|:`]{{0,4}}|\s(?:[\w,]+\s){{0,4}}(?:to|at|on|from)\s(?:the\s)?[`\"']?)"
    rf"(?P<target>{_TARGET})"
    rf"|\bcurl\s(?:[^\n]{{0,40}}?-X\s?(?P<verb>{_METHOD}))?[^\n]{{0,200}}?(?P<url>https?://[^\s\"'`|)]+)"
)
_API_URL = re.compile(r"https?://(?:api[.-][^\s/]+|[^\s/]+(?=/(?:api|rest|v\d+)\b))[^\s\"'`|),;]*")
_API = re.compile(r"\bAPIs?\b|(?i:\b(?:web ?service|endpoints?)\b)")
_FILE = re.compile(r"\.(?:html?|css|js|png|gif|jpe?g|ico|txt|sh|gz|zip|pdf)$|/(?:docs?|documentation)\b", re.I)
_CUES = [
    re.compile(pattern, re.I)
    for pattern in (
        r"\bparameters?\b|query string",
        r"\brequests?\b",
        r"\breturns?\b|\brespon[sd]|\banswers?\b",
        r"\bJSON\b|\bXML\b",
        r"API[ _-]?key|access token|bearer|OAuth|authenticat",
        r"\bendpoints?\b|base UR[LI]",
        r"rate limit|per (?:second|minute|hour|day)|status code|quota",
    )
]
_OF_THE_WEB = 3
"""The cues from here on do not also fit a programming library."""
_GENERAL = re.compile(
    r"\b(?:what|why|how|an|best|top|tutorial|design(?:ing)?|vs|versus|APIs)\b|^(?:web |REST(?:ful)? )?(?:API|service)$",
    re.I,
)
_TYPED = re.compile(r"\b([a-z_][\w.-]{0,40})`? \((?:string|integer|int|number|float|boolean|required|optional)\b")
_AUTHENTICATION = {"API key": r"api[ _-]?key", "OAuth 2": "oauth", "HTTP bearer": "bearer", "HTTP basic": "basic auth"}
_NAMED = re.compile(r"\b(?:the|an?) [`\"']?([a-zA-Z_][\w.-]*)[`\"']? (?:query )?parameter\b")
_ROW = re.compile(r"^([a-z_][\w.\[\]-]{0,40})(?:\t| \| |: | [-–—] | \()(.{3,300})$", re.M)
_KEY = re.compile(r'"([A-Za-z_][\w-]{0,40})"\s*:')
_ANSWER = re.compile(r"^.{0,20}\b(?:response|returns|output|result)s?\b.{0,20}$", re.I | re.M)
_RETURNS = re.compile(r"\b(?:returns|responds with|answers with|response (?:contains|has|holds)) ([^.\n]{3,160})")
_MAX_CHARACTERS = 300_000
_MAX_OPERATIONS = 500


def read_prose(title: str, summary: str, text: str) -> ServiceDescription | None:
    """A page counts if it shows requests or names one API, and speaks as documentation does."""
    text = text[:_MAX_CHARACTERS]
    if not any(
        word in text or word in title for word in ("API", "ndpoint", "eb service", "eb Service", "GET /", "POST /")
    ):
        return None
    is_titled = bool(_API.search(title))
    requests = [
        (found.start(), found["method"] or found["verb"] or "GET", found["target"] or found["url"])
        for found in _REQUEST.finditer(text)
    ]
    is_explicit = bool(requests := [request for request in requests if not _FILE.search(_path(request[2]))])
    if not requests and (is_titled or _API.search(text[:300])):
        locations = (found for found in _API_URL.finditer(text) if not _FILE.search(_path(found[0])))
        requests = [(found.start(), "GET", found[0]) for found in locations]
    if not _is_documentation(title, text, len(requests), is_explicit):
        return None
    origins = (found[0] for _, _, target in requests if (found := re.match(r"https?://[^/?]+", target)))
    base = re.search(r"(?i:base UR[LI]|root UR[LI])\W{1,4}(?:is\W{1,3})?(https?://[^\s\"'`|),;]+)", text)
    return ServiceDescription(
        "prose",
        name=as_line(title),
        description=as_line(summary) or as_line(text.removeprefix(title))[:300],
        endpoints=tuple(dict.fromkeys([*origins] or ([base[1].rstrip(".")] if base else [])))[:5],
        authentication=tuple(name for name, sign in _AUTHENTICATION.items() if re.search(sign, text, re.I)),
        operations=_operations(text, requests[:_MAX_OPERATIONS]),
    )


def _is_documentation(title: str, text: str, requests: int, is_explicit: bool) -> bool:
    is_titled = bool(_API.search(title)) and not _GENERAL.search(title)
    # An aside in a long article is no documentation.
    if not is_titled and requests * 3000 < len(text):
        return False
    cues = [bool(cue.search(text)) for cue in _CUES]
    if not requests:
        return sum(cues) >= 4 and sum(cues[_OF_THE_WEB:]) >= 2 and len(text) < 20_000
    return sum(cues) + 3 * is_titled + is_explicit + (requests > 1) >= 5


def _operations(text: str, requests: list[tuple[int, str, str]]) -> tuple[Operation, ...]:
    """Each request owns the text from its own line to that of the next."""
    if not requests:
        return ()
    starts = [text.rfind("\n", 0, at) + 1 for at, _, _ in requests]
    sections: dict[tuple[str, str], str] = {}
    for (at, method, target), start, end in zip(requests, starts, [*starts[1:], len(text)], strict=True):
        section = text[max(start, at - 300) : max(end, text.find("\n", at))][:3000]
        key = method, _path(target)
        sections[key] = f"{sections.get(key, '')}\n{section}"[:6000]
    return tuple(_operation(method, path, section) for (method, path), section in sections.items())


def _operation(method: str, path: str, section: str) -> Operation:
    heading = _ANSWER.search(section)
    asking, answer = (section[: heading.start()], section[heading.end() :]) if heading else (section, "")
    names = re.findall(r"[{:<](\w+)", path) + re.findall(r"[?&]([\w.-]+)=", section) + _NAMED.findall(section)
    inputs = dict.fromkeys(names + _TYPED.findall(asking), "") | dict(_ROW.findall(asking))
    outputs = dict.fromkeys(_KEY.findall(answer or (section if method == "GET" else "")), "") | dict(
        _ROW.findall(answer)
    )
    if not outputs and (returned := _RETURNS.search(section)):
        outputs = {"response": returned[1]}
    sentences = (sentence for sentence in section.split("\n") if len(sentence.split()) > 3 and '":' not in sentence)
    return Operation(
        f"{method} {path}", as_line(next(sentences, ""))[:300], method, path, _parameters(inputs), _parameters(outputs)
    )


def _parameters(described: dict[str, str]) -> tuple[Parameter, ...]:
    return tuple(Parameter(name, description=as_line(about)) for name, about in list(described.items())[:50])


def _path(target: str) -> str:
    return as_line(unquote(re.sub(r"^https?://[^/?]+", "", target).partition("?")[0].rstrip(".:"))) or "/"
