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
    ARTICLE_EXTRAS = 3
    """Goes with an article without being its text: a byline, a caption, tags."""
    COMMENTS = 4
    BOILERPLATE = 5
    """Belongs to the site: menus, footers, advertisements."""
    HIDDEN = 6


TAG_HINTS = {
    "main": Hint.MAIN,
    **dict.fromkeys(["figcaption", "header"], Hint.ARTICLE_EXTRAS),
    **dict.fromkeys(["aside", "dialog", "footer", "menu", "nav", "noscript"], Hint.BOILERPLATE),
}
_ROLES = {
    "main": Hint.MAIN,
    **dict.fromkeys(["doc-footnote", "note"], Hint.NONE),
    **dict.fromkeys(
        [
            "alertdialog", "banner", "complementary", "contentinfo", "dialog", "menu", "menubar", "navigation",
            "search", "tablist", "toolbar",
        ],
        Hint.BOILERPLATE,
    ),
}  # fmt: skip
_WORDS = {
    Hint.BOILERPLATE: """ad addthis ads adsense advert advertisement advertising adverts banner breadcrumb breadcrumbs
        consent cookie cookies dfp dropdown editsection footer gdpr login masthead menu modal nav navbar navbox
        navfooter navheader navigation newsletter newsletters nocontent noprint outbrain pager pagination paywall popup
        promo rail share sharebar sharedaddy shares sharing sidebar signup skip social socials sponsor sponsored
        subscribe subscription taboola toolbar topbar""",
    Hint.COMMENTS: "comment commentlist comments disqus replies respond",
    Hint.ARTICLE_EXTRAS: """attribution author authors bio byline caption carousel contributor copyright credit credits
        cta date dateline disclaimer disclosure excerpt follow gallery like likes meta metadata more next popular prev
        previous print promoted rating recirc recommendations recommended related relatedposts slider slideshow tagline
        tags teaser timestamp tools trending widget yarpp""",
}
_HINT_OF_WORD = {word: hint for hint, words in _WORDS.items() for word in words.split()}
_SECTIONS = frozenset(["appendix", "chapter", "example", "figure", "refentry", "refsect", "sect", "section", "table"])
_POSTS = frozenset({"facebook", "instagram", "social", "tweet", "twitter"})
_NOTES = frozenset({"admonition", "callout", "footnote", "footnotes", "note", "tip", "topic", "warning"})
_PROPERTIES = frozenset(["author", "dateModified", "datePublished", "headline", "image", "keywords", "publisher"])
_HIDING = frozenset({
    "d-none", "element-invisible", "hidden", "hide", "invisible", "offscreen", "screen-reader-text", "sr-only",
    "visually-hidden", "visuallyhidden",
})  # fmt: skip
_BODY = re.compile(r"(?:article|blog|entry|news|post|story)[-_]*(?:body|content|text)$", re.I)
# These describe the element's state or subject ("has-sidebar", "tag-social"), not what it is.
_STATE = re.compile(r"(?:^|[-_])(?:has|no|not|with|without|is)[-_]|^(?:category|tag|topic|term|format|type)-")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_INVISIBLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)


def hint_of(tag: str, attributes: dict[str, str | None]) -> Hint:
    get = attributes.get
    if len(attributes) == 1 and (classes := get("class")):
        return _named(tag, None, classes, None)
    if _is_hidden(tag, attributes):
        return Hint.HIDDEN
    # The id of a section or heading spells its subject ("cookie-objects"), so only that of a plain box counts.
    hint = _named(tag, get("role"), get("class"), get("id") if tag in ("div", "ul", "ol", "table") else None)
    if stated := get("itemprop"):
        return (
            Hint.BODY if "articleBody" in stated else max(hint, Hint.ARTICLE_EXTRAS) if stated in _PROPERTIES else hint
        )
    return hint


def _is_hidden(tag: str, attributes: dict[str, str | None]) -> bool:
    if "hidden" not in attributes and not ((style := attributes.get("style")) and _INVISIBLE.search(style)):
        return False
    # A body waits for its scripts, and a tab or a folded section for a click.
    return tag != "body" and attributes.get("role") != "tabpanel" and attributes.get("hidden") != "until-found"


@lru_cache(maxsize=8192)
def _named(tag: str, role: str | None, classes: str | None, identifier: str | None) -> Hint:
    if tag == "body":
        return Hint.NONE
    if role in _ROLES:
        return _ROLES[role]
    names = (classes or "").split()
    if tag == "main":
        return Hint.MAIN
    if _HIDING.intersection(names) and not any(":" in name or name.endswith(("-block", "-flex")) for name in names):
        return Hint.HIDDEN
    if identifier and _SECTIONS.isdisjoint(name.rstrip("12345") for name in names):
        names.append(identifier)
    names = [name for name in names if not _STATE.search(name)]
    words = {word.lower() for name in names for word in _WORD.findall(name)}
    if ("embed" in words and words & _POSTS) or (tag == "aside" and words & _NOTES):
        return Hint.NONE
    hint = max([TAG_HINTS.get(tag, Hint.NONE), *(_HINT_OF_WORD.get(word, Hint.NONE) for word in words)])
    # "post-body" beside "with-sidebar" is the text, while "related-post-body" is not.
    is_body = any(_BODY.search(name) and not _HINT_OF_WORD.keys() & _WORD.findall(name.lower()) for name in names)
    return Hint.BODY if is_body and tag not in TAG_HINTS and hint != Hint.COMMENTS else hint
