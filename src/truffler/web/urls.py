"""URLs: resolved as a browser resolves them, and tidied to spot duplicates.

Apart from `resolve` and `parse_user_url`, these functions expect a URL that one of those two returned. That lets
them cut strings instead of parsing again, which matters at a hundred links a page.
"""

import re
from collections.abc import Collection

from ada_url import join_url, normalize_url
from xxhash import xxh3_64_intdigest

from truffler.types.errors import UsageError

# RFC 9110 asks servers to accept 8,000 octets, and common ones accept little more.
MAX_URL_LENGTH = 8000

# Whole names, since utm_zone is a map's and pk_content=7 may be a primary key.
_CAMPAIGN = r"campaign|source|medium|term|content|kwd|keyword|cid"
_TRACKING = (
    rf"(?:utm|mtm)_(?:{_CAMPAIGN}|id|name|group|placement|reader|referrer|brand|social\w*|source_platform"
    rf"|creative\w*|marketing_tactic)|pk_(?:{_CAMPAIGN}|vid)(?!=\d+$)|hsa_(?:acc|cam|grp|ad|src|tgt|kw|mt|net|ver|la|ol)"
    r"|[gd]clid|gclsrc|gad_source|[gw]braid"
    r"|fbclid|msclkid|yclid|twclid|ttclid|igshid|srsltid|mc_[ce]id|mkt_tok|_ga|_gl|_hsenc|_hsmi|__hs(?:tc|sc|fp)"
    r"|li_fat_id|s_kwcid|vero_id|oly_(?:anon|enc)_id|wt\.mc_id|ref_src"
)
# The names that web frameworks give to session ids and to tokens against forged requests, and nothing else.
_SESSION = r"jsessionid|phpsessid|aspsessionid\w*|cfid|cftoken|oscsid|zenid"
_FORM_TOKEN = (
    r"[\w.-]*[cx]srf[\w.-]*|authenticity_token|__requestverificationtoken|_wpnonce|form_(?:token|build_id)"
    r"|__viewstate\w*|__eventvalidation"
)
_NOISE_PARAMETER = re.compile(rf"(?:{_TRACKING}|{_SESSION})(?:=.*)?|(?:{_FORM_TOKEN})=.+", re.IGNORECASE)
_SESSION_PARAMETER = re.compile(rf"(?:{_SESSION})=|(?:{_FORM_TOKEN})=.", re.IGNORECASE)
_PATH_SESSION = re.compile(
    rf";(?:{_SESSION})=[^/;]*|/\((?:[a-z]\(\w+\))*s\(\w{{24}}\)(?:[a-z]\(\w+\))*\)(?=/)", re.IGNORECASE
)
_PATH_PARAMETER = re.compile(r";([^/;]*)")
_POSSIBLE_SESSION = re.compile(
    r"(?<=[?&;])(s|sid|sess|sessid|session|session[_-]?id)=([\w.,-]{8,})(?=[&;/?]|$)", re.IGNORECASE
)
_SESSION_SIGNS = (
    "sess",
    "sid=",
    "cfid=",
    "zenid=",
    "s(",
    "srf",
    "token=",
    "nonce=",
    "build_id=",
    "?__",
    "&__",
    "?s=",
    "&s=",
)
_ENCODABLE = re.compile(r"%[0-9a-fA-F]{2}|[|^\[\]{}`'()*!]")
# Sites write these both ways and mean the same by them. Other reserved characters separate things.
_PLAIN = frozenset("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~'()*!,:@")
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))", re.IGNORECASE)
_LOCAL_HOST = re.compile(r"[^.]+|[\d.]+|.+\.(?:localhost|local)")


def resolve(href: str, base: str | None = None) -> str | None:
    """The http(s) URL that a browser would request for `href`, or None if there is none."""
    if len(href) > 2 * MAX_URL_LENGTH:
        return None
    try:
        url = join_url(base, href) if base else normalize_url(href)
    except ValueError:
        return None
    if not url.startswith(("https://", "http://")):
        return None
    url = url.partition("#")[0]
    if "@" in url:
        scheme, _, authority, rest = url.split("/", 3)
        url = f"{scheme}//{authority.rpartition('@')[2]}/{rest}"
    return url if len(url) <= MAX_URL_LENGTH else None


def parse_user_url(text: str) -> str:
    """The URL that someone means by `text`. With no scheme it is https, or http for a local name or a port."""
    typed = text.strip().strip("\ufeff\u200b")
    if typed[:1] + typed[-1:] in ("<>", '""', "''", "“”"):
        typed = typed[1:-1]
    url = resolve(typed) if _SCHEME.match(typed) else _with_scheme(typed)
    if url is None:
        shown = re.sub(r"[^/]*@", "", text)[:80]
        raise UsageError(f"{shown!r} is not a web address. Give one such as https://example.org/page.")
    return url


def _with_scheme(typed: str) -> str | None:
    typed = typed.removeprefix("//")
    if typed.startswith(("/", ".", "\\", "~")) or re.match(r"[^/]*@|https?//", typed):
        return None
    url = resolve(f"https://{typed}")
    if url is None:
        return None
    host = host_of(url)
    has_other_port = not origin(url).endswith(host)
    if has_other_port or (_LOCAL_HOST.fullmatch(host) and ":443" not in typed):
        return resolve(f"http://{typed}")
    return url


def origin(url: str) -> str:
    """scheme://host[:port]"""
    end = url.find("/", 8)
    return url if end < 0 else url[:end]


def host_of(url: str) -> str:
    """The host without its port. An IPv6 address keeps its brackets."""
    authority = url.split("/", 3)[2]
    return authority if authority.endswith("]") else authority.rsplit(":", 1)[0]


def site_of(url: str) -> str:
    return host_of(url).removeprefix("www.")


def canonical(url: str) -> str:
    """One spelling for the URLs that name the same page. It is for comparing, and is never requested."""
    address, _, query = _ENCODABLE.sub(_respell, url).partition("?")
    if ";" in address or "/(" in address:
        address = _PATH_SESSION.sub("", address)
    if not query:
        return address
    fields = [field for field in query.replace("%20", "+").split("&") if field and not is_noise(field)]
    # By name alone, since the order of a repeated name's values can matter.
    fields.sort(key=lambda field: field.partition("=")[0])
    return f"{address}?{'&'.join(fields)}" if fields else address


def without_session(url: str, known: Collection[str] = ()) -> str:
    """Without the session ids and form tokens of web frameworks. The rest stays as it is spelled.

    `known` are further ones of this site: names in lower case, or whole `name=value` fields.
    """

    def is_known(field: str) -> bool:
        return field in known or field.partition("=")[0].lower() in known

    address, mark, query = url.partition("?")
    address = _PATH_SESSION.sub("", address)
    if known:
        address = _PATH_PARAMETER.sub(lambda match: "" if is_known(match[1]) else match[0], address)
    fields = [field for field in query.split("&") if not (_SESSION_PARAMETER.match(field) or is_known(field))]
    return address + (f"{mark}{'&'.join(fields)}" if fields else "")


def possible_sessions(url: str) -> dict[str, str]:
    """The parameters, such as `sid`, that hold a session id on some sites and select a page on others."""
    return {name.lower(): value for name, value in _POSSIBLE_SESSION.findall(url)}


def may_hold_session(text: str) -> bool:
    """A quick test, for many URLs at once, that spares most of them `without_session`."""
    text = text.lower()
    return any(sign in text for sign in _SESSION_SIGNS)


def is_noise(field: str) -> bool:
    """Whether a query's `name=value` tracks a visitor and has no bearing on the page."""
    return _NOISE_PARAMETER.fullmatch(field) is not None


def _respell(match: re.Match[str]) -> str:
    text = match[0]
    if text in "[]" and match.start() < len(origin(match.string)):
        return text
    code = int(text[1:], 16) if len(text) == 3 else ord(text)
    return chr(code) if chr(code) in _PLAIN else f"%{code:02X}"


def key(url: str, method: str = "GET", body: str = "") -> int:
    """A request's identity, as a signed 64-bit number that SQLite can hold."""
    text = canonical(url) if method == "GET" and not body else f"{method} {canonical(url)} {body}"
    number = xxh3_64_intdigest(text.encode("utf-8", "surrogatepass"))
    return number - (1 << 64) if number >> 63 else number
