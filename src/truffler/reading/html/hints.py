"""What an element's tag, role and class names say about its part in the page."""

import re
from enum import IntEnum
from functools import lru_cache


class Hint(IntEnum):
    NONE = 0
    MAIN = 1
    """The page's main landmark."""
    BODY = 2
    """Named as the text of an article."""
    TRIMMING = 3
    """Goes with an article without being its text: a byline, a caption, tags."""
    COMMENTS = 4
    CHROME = 5
    """Belongs to the site: menus, footers, advertisements."""
    HIDDEN = 6


_TAGS = {
    "main": Hint.MAIN,
    **dict.fromkeys(["figcaption", "header"], Hint.TRIMMING),
    **dict.fromkeys(["aside", "dialog", "footer", "menu", "nav", "noscript"], Hint.CHROME),
}
_ROLES = {
    "main": Hint.MAIN,
    **dict.fromkeys(["doc-footnote", "note"], Hint.NONE),
    **dict.fromkeys(
        "alertdialog banner complementary contentinfo dialog menu menubar navigation search tablist toolbar".split(),
        Hint.CHROME,
    ),
}
_WORDS = {
    Hint.CHROME: "ad ads adsense advert adverts advertisement advertising banner breadcrumb breadcrumbs consent cookie "
    "cookies dropdown editsection footer gdpr headerlink login masthead menu modal nav navbar navbox navfooter navheader "
    "navigation newsletter outbrain pager pagination paywall popup promo share sharedaddy shares sharing sidebar signup "
    "skip social sponsor sponsored subscribe subscription taboola toolbar topbar",
    Hint.COMMENTS: "comment commentlist comments disqus replies respond",
    Hint.TRIMMING: "attribution author authors bio byline caption carousel copyright credit credits cta date dateline "
    "disclaimer excerpt gallery meta metadata more next popular prev previous print rating recirc recommended "
    "recommendations related relatedposts slideshow tags teaser timestamp tools trending widget",
}
_HINT_OF_WORD = {word: hint for hint, words in _WORDS.items() for word in words.split()}
_HIDING = frozenset(
    "d-none element-invisible hidden hide invisible offscreen screen-reader-text sr-only visually-hidden "
    "visuallyhidden".split()
)
_BODY = re.compile(r"(?:article|blog|entry|news|post|story)[-_]*(?:body|content|text)(?:$|\s)", re.I)
# These describe the element's state or subject ("has-sidebar", "tag-social"), not what it is.
_STATE = re.compile(r"(?:^|[-_])(?:has|no|not|with|without|is)[-_]|^(?:category|tag|topic|term|format|type)-")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_INVISIBLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)


def hint_of(tag: str, attributes: dict[str, str | None]) -> Hint:
    if not attributes:
        return _TAGS.get(tag, Hint.NONE)
    get = attributes.get
    if "hidden" in attributes or ((style := get("style")) and _INVISIBLE.search(style)):
        return Hint.HIDDEN
    if get("itemprop") == "articleBody":
        return Hint.BODY
    # The id of a section or heading spells its subject ("cookie-objects"), so only that of a plain box counts.
    return _named(tag, get("role"), get("class"), get("id") if tag in ("div", "ul", "ol", "table") else None)


@lru_cache(maxsize=8192)
def _named(tag: str, role: str | None, classes: str | None, identifier: str | None) -> Hint:
    if role in _ROLES:
        return _ROLES[role]
    names = (classes or "").split()
    if tag == "main":
        return Hint.MAIN
    if _HIDING.intersection(names) and not any(":" in name or name.endswith(("-block", "-flex")) for name in names):
        return Hint.HIDDEN
    if identifier and not any(name.startswith(("sect", "refsect", "chapter")) for name in names):
        names.append(identifier)
    if tag not in _TAGS and _BODY.search(" ".join(names)):
        return Hint.BODY
    words = (word.lower() for name in names if not _STATE.search(name) for word in _WORD.findall(name))
    return max([_TAGS.get(tag, Hint.NONE), *(_HINT_OF_WORD.get(word, Hint.NONE) for word in words)])
