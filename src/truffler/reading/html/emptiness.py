"""Tells the pages that have nothing to read: shells for scripts to fill, and "not found" pages sent as successes."""

import re

from selectolax.lexbor import LexborHTMLParser

from truffler.reading.html.head import Head
from truffler.reading.html.layout import HEADINGS, Line

_LONGEST_SHELL = 200
_LONGEST_ERROR_PAGE = 1000

_MOUNT_POINTS = (
    "#root, #app, #__next, #__nuxt, #___gatsby, #svelte, #q-app, #app-root, #react-root, app-root, [ng-app], [ng-view]"
)
_NEEDS_SCRIPTS = re.compile(
    r"(?:enable|requires?|turn on|activ\w+|habilit\w+|abilit\w+|without)\b.{0,25}javascript"
    r"|javascript.{0,25}(?:required|enabled|disabled|aktivier|を有効)",
    re.I,
)
_LOADING = re.compile(r"(?:loading|please wait|chargement|cargando|wird geladen|lädt)\b.{0,20}$", re.I)
_FILLS_PAGE = re.compile(
    r"fetch\(|XMLHttpRequest|innerHTML|textContent|innerText|document\.write|append(?:Child)?\(|insertAdjacent|\.html\("
)
_ANALYTICS = re.compile("analytics|googletagmanager|gtag|matomo|piwik|plausible|adsbygoogle", re.I)

_THING = r"(?:page|file|article|document|content|product|post|item|resource|record|url|entry|story)"
_MISSING = "|".join(
    [
        rf"(?:(?:the|this|that) )?(?:requested )?{_THING}"
        r"(?: (?:that )?you(?: a?re| were| have| ve)? (?:looking for|requested|asked for))? "
        r"(?:(?:was |is |could |can ?)?(?:not|t|n t) (?:be )?found|(?:does not|doesn t|no longer) exists?"
        r"|is no longer available)(?: on this (?:server|site))?",
        rf"(?:not|nothing) found|no such {_THING}",
        rf"we (?:can t|cannot|couldn t|could not) find (?:that|this|the) {_THING}(?: you(?: a?re| were) looking for)?",
        r"(?:(?:die |diese )?(?:angeforderte |gesuchte )?seite )?"
        r"(?:wurde |konnte )?(?:leider )?nicht gefunden(?: werden)?",
        r"(?:(?:la|cette) )?page (?:demandée )?(?:(?:est )?introuvable|non trouvée|n existe pas)",
        r"(?:(?:la|esta) )?p[áa]gina (?:no (?:encontrada|existe)|não encontrada|non trovata|niet gevonden)",
        r"страница не найдена|сторінку не знайдено|nie znaleziono strony|strona nie (?:istnieje|została znaleziona)",
        r"stránka nenalezena|sayfa bulunamadı|sidan (?:hittades inte|kunde inte hittas)",
        r"siden (?:ble|blev) ikke fun[dn]et",
        r"sivua ei löytynyt|halaman tidak ditemukan|không tìm thấy trang|الصفحة غير موجودة|페이지를 찾을 수 없습니다",
        r"(?:お探しの)?ページ[がは]見つかりません(?:でした)?|(?:您访问的)?[页頁]面(?:不存在|未找到)|找不到(?:网页|網頁|[页頁]面)",
    ]
)
_CODE = r"(?:(?:http |error |fehler |erreur |erro |errore |ошибка )*(?:404|410)(?: error)?|error)"
_SAYS_MISSING = re.compile(rf"(?:(?:oops|whoops|sorry|we re sorry|but|{_CODE}) )*(?:{_MISSING})(?: {_CODE})?")
_ONLY_CODE = re.compile(r"(?:(?:error|fehler|erreur|erro|errore|ошибка) )?404(?: error)?")
_PARTS = re.compile(r" [-–—·•»/] |\||::|[.!。](?: |$)")


def needs_browser(tree: LexborHTMLParser, head: Head, lines: list[Line], text: str) -> bool:
    """`lines` are all of the page's, and `text` is its main text."""
    if len(text) > _LONGEST_SHELL or head.is_wiki():  # Wiki software sends all the text that a page has.
        return False
    scripts = [script for script in head.scripts if "json" not in (script.attrs.get("type") or "")]
    if not scripts:
        return False
    if any(not node.text(strip=True) for node in tree.css(_MOUNT_POINTS)[:5]):
        return True
    own = [line for line in text.splitlines() if not (_NEEDS_SCRIPTS.search(line) or _LOADING.match(line))]
    if any(line not in head.title for line in own):
        return False
    if len(own) < len(text.splitlines()) or any(_NEEDS_SCRIPTS.search(line.text[:300]) for line in lines[:50]):
        return True
    return any(
        not _ANALYTICS.search(source) if (source := script.attrs.get("src")) else _FILLS_PAGE.search(script.text())
        for script in scripts
    )


def is_error_page(title: str, main: list[Line], text: str) -> bool:
    """Only a short page whose title or opening says nothing but that the page is missing."""
    if len(text) > _LONGEST_ERROR_PAGE:
        return False
    claims = [title, *(line.text for line in main[:3] if line.box.tag in HEADINGS)]
    if len(text) <= _LONGEST_SHELL:
        claims += [line.text for line in main[:2] if line.box.tag in ("body", "div", "main", "p")]
    if any(map(_SAYS_MISSING.fullmatch, phrases_of(claims))):
        return True
    # "404" alone also names a year, a road and a room.
    return len(text) <= 80 and any(_ONLY_CODE.fullmatch(_words(claim)) for claim in claims[:2])


def phrases_of(claims: list[str]) -> list[str]:
    """The parts and sentences of titles or headings, in lower case and without punctuation."""
    return [_words(part) for claim in claims for part in _PARTS.split(claim[:200])]


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.lower()))
