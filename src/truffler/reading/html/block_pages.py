"""Recognises a block page from the page alone: a bot check, a login, a consent wall, a maintenance or a parked page.

Markup comes first, since it is the same in every language. Words count only as a whole title or heading of a short
page. What neither shows is left to `ingest/block_detector.py`, which compares a site's replies.
"""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from truffler.reading.html.emptiness import phrases_of
from truffler.reading.html.head import Head
from truffler.reading.html.layout import HEADINGS, Line
from truffler.types.block import BOT_CHECK, CONSENT, LOGIN, MAINTENANCE, PARKED
from truffler.web.challenges import has_challenge_markup

# In characters of main text.
_LONGEST = 3000
_LONGEST_BY_WORDS = 1000
_LONGEST_BESIDE_CAPTCHA = 500
_LONGEST_BESIDE_FORM = 200

_CAPTCHAS = ".g-recaptcha, .h-captcha, .cf-turnstile, .frc-captcha, altcha-widget, input[name*=captcha i]"
_FIELDS = "textarea, select, input:not([type=hidden i], [type=submit i], [type=button i], [name*=captcha i])"
_CONSENT_FORMS = "form[action*=consent i], form[id*=consent i], form[class*=consent i], form[action*=cookiewall i]"
_CONSENT_BOXES = "[id*=consent i], [class*=consent i], [id*=cookiewall i], [class*=cookie-wall i]"
_PARKING_SCRIPTS = re.compile(r"sedoparking\.com|parkingcrew\.net|\bbodis\.com|/parking-lander/|adsense/domains/caf")
_SIDE_TAGS = frozenset({"aside", "nav", "header", "footer", "dialog"})
_SIDE_NAMES = re.compile(r"side-?bar|widget|modal|popup|dropdown|comment|navbar", re.I)

_SITE = r"(?:(?:this |the |our )?(?:web ?site|site|service|server|system) (?:is )?|we (?:a?re) )?(?:currently )?"
_SAYINGS = {
    BOT_CHECK: r"just a moment|checking (?:your browser|if the site connection is secure)(?: before accessing .*)?"
    r"|(?:please )?(?:verify(?:ing)?|confirm|prove|making sure) (?:that )?you a?re (?:a |not a )?(?:human|(?:ro)?bot)"
    r"|are you a (?:human|robot)|pardon our interruption|(?:human|bot) verification|robot check"
    r"|access to this page has been denied|sorry you have been blocked",
    LOGIN: r"(?:please |you must |you need to )?(?:log|sign) ?in to (?:continue|view this page)",
    CONSENT: r"before you continue(?: to \w+)?|bevor (?:sie|du) zu \w+ weitergeh(?:en|st)",
    MAINTENANCE: rf"{_SITE}(?:temporarily )?(?:(?:down|offline|closed|unavailable) for|under(?:going)?) "
    rf"(?:scheduled |planned )?maintenance|(?:503 )?{_SITE}temporarily (?:unavailable|offline|down)"
    r"|(?:503 )?service unavailable|we ll be (?:right back|back (?:soon|shortly))|maintenance in progress"
    r"|error establishing a database connection|site (?:web )?en maintenance|sitio (?:web )?en mantenimiento"
    r"|sito in manutenzione|site em manutenção|(?:seite |website )?(?:wegen wartungsarbeiten .*|im wartungsmodus)"
    r"|сайт (?:временно недоступен|на техническом обслуживании)"
    r"|(?:ただいま)?メンテナンス中(?:です)?|(?:网站|系统)维护中",
    PARKED: r"(?:(?:this|the) domain(?: name)?(?: [\w ]{1,60})?|[\w ]{1,60} (?:com|net|org)) (?:is|may be) for sale"
    r"|buy this domain|this domain (?:name )?(?:is parked|has expired)|(?:this )?account (?:has been )?suspended"
    r"|diese domain (?:steht zum verkauf|kaufen)|ce (?:nom de )?domaine est à vendre"
    r"|este dominio está (?:a la|en) venta",
}
_SAYS = {kind: re.compile(pattern) for kind, pattern in _SAYINGS.items()}
# These also head real pages, on the upkeep of bicycles, say. They count only beside noindex or a promise to return.
_MAINTENANCE_WORD = re.compile(
    r"(?:site |scheduled )?maintenance(?: mode)?|wartung(?:sarbeiten|smodus)?|mantenimiento|manutenzione|manutenção"
    r"|onderhoud|przerwa techniczna|технические работы"
)
_BACK_SOON = re.compile(r"\bback (?:soon|shortly|in a)|try again (?:later|soon)", re.I)


def block_kind(body: bytes, tree: LexborHTMLParser, head: Head, lines: list[Line], main: list[Line], text: str) -> str:
    """The kind of block page that this is, or "". `lines` are all of the page's, and `main` those of its `text`."""
    if len(text) > _LONGEST:
        return ""
    if len(text) > _LONGEST_BY_WORDS:
        return CONSENT if "cookie" in text.lower() and _is_consent_wall(tree, lines) else ""
    if has_challenge_markup(body):
        return BOT_CHECK
    if "data-adblockkey" in (tree.root.attrs if tree.root else ()) or any(
        _PARKING_SCRIPTS.search(script.attrs.get("src") or "") for script in head.scripts
    ):
        return PARKED
    return _by_form(tree, lines, main) or _by_words(head, main, text)


def _by_form(tree: LexborHTMLParser, lines: list[Line], main: list[Line]) -> str:
    """A form and little else. A form at the side, or one that also takes a comment, leaves the page what it is."""
    if not tree.css_first("form, input, button, [data-sitekey]"):
        return ""
    if any(_is_useful(form) for form in tree.css("form")[:20]):
        return ""
    for field in tree.css("input[type=password i]")[:3]:
        form = _form_of(field)
        if not _is_aside(field) and _length_outside(form, main) <= _LONGEST_BESIDE_FORM and _leads(form, main):
            return LOGIN
    for widget in tree.css(_CAPTCHAS)[:3]:
        form = _form_of(widget)
        if not (_is_aside(widget) or form.css_first(_FIELDS) or tree.css_first("textarea")):
            return BOT_CHECK if _length_outside(form, main) <= _LONGEST_BESIDE_CAPTCHA else ""
    return CONSENT if _is_consent_wall(tree, lines) else ""


def _is_useful(form: LexborNode) -> bool:
    """Whether it is a form that the page exists for, such as a catalogue's search."""
    fields = form.css(_FIELDS)
    kinds = {(field.attrs.get("type") or "").lower() for field in fields}
    return "password" not in kinds and bool(kinds - {"email", "checkbox", "radio"}) and not _is_aside(fields[0])


def _is_consent_wall(tree: LexborHTMLParser, lines: list[Line]) -> bool:
    """Whether the request for consent is all that the page holds, where a banner would lie over something."""
    if len(lines) > 200 or not any("cookie" in line.text.lower() for line in lines):
        return False
    box = tree.css_first(_CONSENT_BOXES) or tree.css_first(_CONSENT_FORMS)
    if box is None or box.tag in ("html", "body") or not box.css_first("button, input[type=submit i]"):
        return False
    if box.css_first("textarea") or tree.css_first("article, video, #root, #app, #__next"):
        return False
    return _length_outside(box, lines) <= 40 and len(tree.css("img")) <= len(box.css("img")) + 1


def _by_words(head: Head, main: list[Line], text: str) -> str:
    claims = [head.title, *(line.text for line in main[:3] if line.box.tag in HEADINGS)]
    for phrase in phrases_of(claims):
        if kind := next((kind for kind, saying in _SAYS.items() if saying.fullmatch(phrase)), ""):
            return kind
        if _MAINTENANCE_WORD.fullmatch(phrase) and ("noindex" in head.robots() or _BACK_SOON.search(text)):
            return MAINTENANCE
    return ""


def _ancestors(node: LexborNode | None) -> Iterator[LexborNode]:
    """The node itself, and those that hold it."""
    while node is not None and node.tag not in ("body", "html"):
        yield node
        node = node.parent


def _form_of(field: LexborNode) -> LexborNode:
    return next((node for node in _ancestors(field) if node.tag == "form"), field)


def _is_aside(field: LexborNode) -> bool:
    return any(
        node.tag in _SIDE_TAGS
        or "hidden" in node.attrs
        or _SIDE_NAMES.search(f"{node.attrs.get('id')} {node.attrs.get('class')}")
        for node in _ancestors(field.parent)
    )


def _is_within(line: Line, box: LexborNode) -> bool:
    return any(node.mem_id == box.mem_id for node in _ancestors(line.box.node))


def _length_outside(box: LexborNode, lines: list[Line]) -> int:
    """Some frameworks wrap a whole page in one form, whose lines then count as outside it."""
    is_wrapper = box.tag == "form" and box.css_first("input[name=__VIEWSTATE]") is not None
    return sum(len(line.text) for line in lines[:200] if is_wrapper or not _is_within(line, box))


def _leads(form: LexborNode, main: list[Line]) -> bool:
    """Whether at most a sentence stands before the form, apart from headings."""
    before = 0
    for line in main:
        if _is_within(line, form):
            break
        before += 0 if line.box.tag in HEADINGS or line.linked else len(line.text)
    return before <= 100
