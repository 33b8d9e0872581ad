"""Takes keys, tokens, signatures, passwords and session ids out of the addresses in a text."""

import re
from collections.abc import Callable
from urllib.parse import unquote

Selects = Callable[[str, str, str], bool]
"""Given a URL and the name and value of one of its parameters, whether that is known to choose the content."""

# Names are compared in lower case, with their letters and digits alone.
_SECRET_NAME = re.compile(
    r"\w*(?:api|access|app|application|auth|client|consumer|developer|feed|licen[cs]e|private|rss|secret|sess|session"
    r"|subscription|user|ws|functions)key(?:id)?|\w*(?:password|passwd|passphrase|secret|credentials?)|pwd|passcode"
    r"|passkey|rlkey|resourcekey|keypairid|googleaccessid|authorization|bearer|jwt|hmac|hdnt[sl]|samlre(?:quest|sponse)"
    r"|(?:xamz|xgoog|oauth|api)sig(?:nature)?|\w*[cx]srf\w*|wpnonce"
    r"|jsessionid|phpsessid|aspsessionid\w*|aspnetsessionid|cfid|oscsid|zenid|sessid"
    r"|(?!\w*(?:page|paging|pagination|next|continuation|resumption|skip|cursor))\w+token"
)
# These names also have harmless uses: a sort key, a word in a concordance, a shelf mark, a session of a conference.
_CREDENTIAL_NAME = re.compile(r"token|auth|sig|signature|pass|pw")
_IDENTIFIER_NAME = re.compile(r"key|sid|sess|session|sessionid")
_USER_PARAMETER = re.compile(r"[?&;](?:u|uid|usr|user\w*|login|e?mail)=", re.IGNORECASE)
_GENERAL_NAME = re.compile(r"s|code|ticket|appid")
_PLAIN_VALUE = re.compile(r"[A-Z]?[a-z_]{0,15}(?:\d{4}[a-z]?)?|[\d.-]{1,10}|[A-Za-z]{1,10}[-_]\d{1,8}|.{1,5}")
_RANDOM_VALUE = re.compile(r"(?=.*\d)(?=.*[A-Za-z])(?=.*[A-Za-z\d]{12})[\w%+/=.~-]{20,}")
# A JSON Web Token, and keys whose issuers (AWS, Google, GitHub, GitLab, Slack, Stripe) give them a prefix.
_SECRET_VALUE = re.compile(
    r"eyJ[\w-]+\.eyJ|(?:AKIA|ASIA)[A-Z\d]{16}|AIza[\w-]{30}|(?:gh[pousr]_|github_pat_|glpat-|xox[abp]-|sk_live_)[\w-]{16}"
)
_PLACEHOLDER = re.compile(r"\{\w+\??\}|%7B\w+%7D|\$\{?[A-Z_]+\}?|YOUR[_-][A-Z_-]+|")

# Addresses nested in a parameter are percent-encoded. HTML and Markdown escape some characters in their own ways.
_AND = r"&amp;|\\?&"
_ENCODED = r"%(?:25)?"
_PARAMETER = re.compile(
    rf"(\?|{_AND}|[;#]|{_ENCODED}(?:3F|26|3B))((?:[\w.\[\]-]|\\_|%5[BDF]){{1,60}})(=|{_ENCODED}3D)", re.IGNORECASE
)
_NEXT = re.compile(rf"{_AND}|{_ENCODED}26")
_LOGIN = re.compile(r"(?<=://)[^/?#\s]{1,500}@|(?<=%3A%2F%2F)(?:(?!%2F)[^/&#\s]){1,500}%40", re.IGNORECASE)
_COOKIELESS_SESSION = re.compile(r"/\((?:[a-z]\(\w+\))*s\(\w{24}\)(?:[a-z]\(\w+\))*\)(?=/)", re.IGNORECASE)
_WHOLE_URL = re.compile(r"(?:[a-z]{2,10}://|[/?])\S*", re.IGNORECASE)
# A URL is known by its scheme, or else from its first parameter on: www.example.org/a?key=… or /a?key=….
_URL_IN_TEXT = re.compile(
    r"(?:(?:https?|ftps?|wss?)://|[?&](?=[\w.\\-]{1,60}=))"
    r"""(?:[^\s<>"()\[\]]|\((?:[^\s<>"()]|\(\w*\))*\)|\[\w*\]|\[[\w:]+\])+"""
)


def without_secrets(text: str, selects: Selects | None = None, *, keep_length: bool = False) -> str:
    """`text`, which is an address or has some in it. The rest of each address stays as it is spelled.

    `keep_length` pads each shortened address with spaces, so that offsets into the text still hold.
    """
    if "=" not in text and "@" not in text and "/(" not in text:
        return text

    def cleaned(url: str) -> str:
        bare = _without_parameters(_COOKIELESS_SESSION.sub("", _LOGIN.sub("", url)), selects)
        return bare.ljust(len(url)) if keep_length else bare

    def within_sentence(match: re.Match[str]) -> str:
        url = match[0].rstrip(".,:;!'*`")
        return cleaned(url) + match[0][len(url) :]

    return cleaned(text) if _WHOLE_URL.fullmatch(text) else _URL_IN_TEXT.sub(within_sentence, text)


def is_plain(value: str) -> bool:
    """Whether a parameter's value is a word, a number or a short code, and so no generated secret."""
    return _PLAIN_VALUE.fullmatch(value) is not None


def _without_parameters(url: str, selects: Selects | None) -> str:
    whole, at = url, 0
    while found := _PARAMETER.search(url, at):
        separator, name, equals = found.groups()
        ends = "[&#;/?]" if separator == ";" else r"\\?&|#" if equals == "=" else f"[&#]|{_ENCODED}26"
        end = re.compile(ends).search(url, found.end())
        stop = end.start() if end else len(url)
        if not _is_secret(whole, name, url[found.end() : stop].replace("\\", ""), selects):
            at = found.end()
            continue
        at, rest = found.start(), url[stop:]
        if not _NEXT.fullmatch(separator) and (following := _NEXT.match(rest)):
            rest = separator + rest[following.end() :]
        url = url[:at] + rest
    return url


def _is_secret(url: str, name: str, value: str, selects: Selects | None) -> bool:
    folded = "".join(filter(str.isalnum, unquote(name).lower()))
    if _PLACEHOLDER.fullmatch(value):
        return False
    if _SECRET_NAME.fullmatch(folded) or _SECRET_VALUE.match(value):
        return True
    if _CREDENTIAL_NAME.fullmatch(folded):
        # A link that opens one private file selects content too, and is still a secret.
        return not is_plain(value) or _USER_PARAMETER.search(url) is not None
    if _IDENTIFIER_NAME.fullmatch(folded):
        is_doubtful = not is_plain(value)
    else:
        is_doubtful = bool(_GENERAL_NAME.fullmatch(folded) and _RANDOM_VALUE.fullmatch(value[:500]))
    return is_doubtful and not (selects and selects(url, name, value))
