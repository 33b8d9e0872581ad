"""What an element's tag, role and class names say about its part in the page."""

import re
from enum import Enum, IntEnum, auto
from functools import lru_cache


class Hint(IntEnum):
    NONE = 0
    REFERENCES = 1
    """A list of notes or of cited works."""
    MAIN = 2
    """The page's main landmark."""
    BODY = 3
    """Named as the text of an article."""
    ARTICLE_EXTRAS = 4
    """Goes with an article without being its text: a byline, a caption, tags."""
    COMMENTS = 5
    BOILERPLATE = 6
    """Belongs to the site: menus, footers, advertisements."""
    OVERLAY = 7
    """Lies over the page: a dialog, a request for consent, or an offer to subscribe."""
    HIDDEN = 8


class InlineHint(Enum):
    NONE = auto()
    FURNITURE = auto()
    """An edit link, a permalink, a link back from a note, or the drawn copy of a formula."""
    HIDDEN = auto()
    CAPTION = auto()
    SUPERSCRIPT = auto()
    SUBSCRIPT = auto()
    DENOMINATOR = auto()
    TEX = auto()
    LINE_NUMBER = auto()


TAG_HINTS = {
    "main": Hint.MAIN,
    **dict.fromkeys(["figcaption", "header"], Hint.ARTICLE_EXTRAS),
    **dict.fromkeys(["aside", "footer", "menu", "nav", "noscript"], Hint.BOILERPLATE),
    "dialog": Hint.OVERLAY,
}
_ROLES = {
    "main": Hint.MAIN,
    **dict.fromkeys(["doc-footnote", "note"], Hint.NONE),
    **dict.fromkeys(["doc-bibliography", "doc-endnotes"], Hint.REFERENCES),
    **dict.fromkeys(["alertdialog", "dialog"], Hint.OVERLAY),
    **dict.fromkeys(
        ["banner", "complementary", "contentinfo", "menu", "menubar", "navigation", "search", "tablist", "toolbar"],
        Hint.BOILERPLATE,
    ),
}
# Whole names, in lower case, that widely used software gives: MediaWiki and its templates, DokuWiki, WordPress, JATS.
_NAMES = {
    Hint.BOILERPLATE: """ambox catlinks cmbox commentform comment-form contentsub contentsub2 dablink docinfo dw__toc
        fmbox hatnote imbox jump-to-nav mw-indicators ombox pageid printfooter rellink respond shortdescription
        sistersitebox sitenotice sitesub tmbox toc""",
    Hint.REFERENCES: """bibliography csl-bib-body endnotes footnote-list footnotes ltx_bibliography ref-list refbegin
        references reflist wp-block-footnotes""",
}
_HINT_OF_NAME = {name: hint for hint, names in _NAMES.items() for name in names.split()}
_INLINE_NAMES = {
    InlineHint.FURNITURE: """anchorjs-link backrefs editsection footnote-back footnote-backref headerlink katex-html
        mathjax_preview mw-cite-backlink mw-editsection mw-jump-link noprint reversefootnote skip-link""",
    InlineHint.SUPERSCRIPT: "sup superscript",
    InlineHint.SUBSCRIPT: "subscript",
    InlineHint.DENOMINATOR: "den denominator",
    InlineHint.TEX: "arithmatex latex math mwe-math-fallback-image-display mwe-math-fallback-image-inline tex",
}
_INLINE_HINT_OF_NAME = {name: hint for hint, names in _INLINE_NAMES.items() for name in names.split()}
_LINE_NUMBER = re.compile(r"line[-_]?(?:no|num|number)s?\b|\blnt?\b|gutter", re.I)
_INLINE_STYLE = re.compile(r"vertical-align\s*:\s*(?:super|sub)|user-select\s*:\s*none", re.I)
_WORDS = {
    Hint.OVERLAY: "consent cookie cookiebot cookies didomi gdpr onetrust paywall usercentrics",
    Hint.BOILERPLATE: """ad addthis ads adsense advert advertisement advertising adverts banner breadcrumb breadcrumbs
        dfp dropdown editsection footer login masthead menu modal nav navbar navbox
        navfooter navheader navigation newsletter newsletters nocontent noprint outbrain pager pagination popup
        promo rail share sharebar sharedaddy shares sharing sidebar signup skip social socials sponsor sponsored
        subscribe subscription taboola toolbar topbar""",
    Hint.COMMENTS: "comment commentlist comments disqus replies",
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
    "visualhide", "visually-hidden", "visuallyhidden",
})  # fmt: skip
_BODY = re.compile(r"(?:article|blog|entry|news|post|story)[-_]*(?:body|content|text)$", re.I)
# These describe the element's state or subject ("has-sidebar", "tag-social"), not what it is.
_STATE = re.compile(r"(?:^|[-_])(?:has|no|not|with|without|is)[-_]|^(?:category|tag|topic|term|format|type)-")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_INVISIBLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)


def hint_of(tag: str, attributes: dict[str, str | None]) -> Hint:
    if len(attributes) == 1 and "class" in attributes:
        return _named(tag, None, attributes["class"], None)
    get = attributes.get
    if _is_hidden(tag, attributes):
        return Hint.HIDDEN
    if get("aria-modal") == "true":
        return Hint.OVERLAY
    # The id of a section or heading spells its subject ("cookie-objects"), so only that of a plain box counts.
    hint = _named(tag, get("role"), get("class"), get("id") if tag in ("div", "ul", "ol", "table") else None)
    if stated := get("itemprop"):
        return (
            Hint.BODY if "articleBody" in stated else max(hint, Hint.ARTICLE_EXTRAS) if stated in _PROPERTIES else hint
        )
    return hint


def hint_when_shown(tag: str, attributes: dict[str, str | None]) -> Hint:
    """The hint of a hidden element, once a click has unfolded it."""
    classes = " ".join(name for name in (attributes.get("class") or "").split() if name not in _HIDING)
    return hint_of(tag, {name: attributes.get(name) for name in ("role", "id", "aria-modal")} | {"class": classes})


def inline_hint_of(attributes: dict[str, str | None]) -> InlineHint:
    if "hidden" in attributes or "style" in attributes:
        if _is_hidden("span", attributes):
            return InlineHint.HIDDEN
        if found := _INLINE_STYLE.search(attributes.get("style") or ""):
            styles = {"r": InlineHint.SUPERSCRIPT, "b": InlineHint.SUBSCRIPT, "e": InlineHint.LINE_NUMBER}
            return styles[found[0][-1].lower()]
    return _named_inline(attributes.get("class") or "")


@lru_cache(maxsize=4096)
def _named_inline(classes: str) -> InlineHint:
    lower = classes.lower()
    for name in lower.split():
        if name in _INLINE_HINT_OF_NAME:
            return _INLINE_HINT_OF_NAME[name]
    if _named("span", None, classes, None) == Hint.HIDDEN:
        return InlineHint.HIDDEN
    if not {"caption", "credit", "credits"}.isdisjoint(word.lower() for word in _WORD.findall(classes)):
        return InlineHint.CAPTION
    return InlineHint.LINE_NUMBER if _LINE_NUMBER.search(classes) else InlineHint.NONE


def _is_hidden(tag: str, attributes: dict[str, str | None]) -> bool:
    if "hidden" not in attributes and not ((style := attributes.get("style")) and _INVISIBLE.search(style)):
        return False
    # A body waits for its scripts, and a tab or a folded section for a click.
    return tag != "body" and attributes.get("role") != "tabpanel" and attributes.get("hidden") != "until-found"


@lru_cache(maxsize=8192)
def _named(tag: str, role: str | None, classes: str | None, identifier: str | None) -> Hint:
    if tag == "body":
        return Hint.NONE
    names = (classes or "").split()
    known = max([_HINT_OF_NAME.get(name.lower(), Hint.NONE) for name in [*names, identifier or ""]])
    if known == Hint.BOILERPLATE:
        return known
    if role in _ROLES:
        return _ROLES[role]
    if tag == "main":
        return Hint.MAIN
    if _HIDING.intersection(names) and not any(":" in name or name.endswith(("-block", "-flex")) for name in names):
        return Hint.HIDDEN
    if identifier and _SECTIONS.isdisjoint(name.rstrip("12345") for name in names):
        names.append(identifier)
    names = [name for name in names if not _STATE.search(name)]
    words = {word.lower() for name in names for word in _WORD.findall(name)}
    if ("embed" in words and words & _POSTS) or (tag == "aside" and words & _NOTES):
        return known
    hint = max([known, TAG_HINTS.get(tag, Hint.NONE), *(_HINT_OF_WORD.get(word, Hint.NONE) for word in words)])
    # A column may be named "date" or "author", and a paid article's own paragraphs "paywall".
    if (tag in ("td", "th") and hint == Hint.ARTICLE_EXTRAS) or (tag == "p" and "paywall" in names):
        return Hint.NONE
    # "post-body" beside "with-sidebar" is the text, while "related-post-body" is not.
    is_body = any(_BODY.search(name) and not _HINT_OF_WORD.keys() & _WORD.findall(name.lower()) for name in names)
    return Hint.BODY if is_body and tag not in TAG_HINTS and hint != Hint.COMMENTS else hint
