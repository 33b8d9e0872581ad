"""Reads a page of results: the records that it lists, the way to the next page, or that nothing was found."""

import re
from collections.abc import Iterator
from urllib.parse import parse_qsl, urlsplit

from selectolax.lexbor import LexborNode

from truffler.discovery.forms.endpoint import FormQuery, FormRequest, ResultPage
from truffler.discovery.forms.filling import FormFiller
from truffler.discovery.forms.form_actions import is_action_link
from truffler.discovery.forms.markup import FormPage, attribute, find_forms, text_of
from truffler.types.reading import Link
from truffler.web.urls import canonical, resolve

MAX_RESULTS = 1000

_FRAME = (
    "nav, aside, body > header, body > footer, [role=navigation], [role=banner], [role=contentinfo], "
    "[role=complementary], #header, #footer, #sidebar, .facets, #facets, .pagination, .pager"
)
_NEXT = re.compile(
    r"\W*(?:next|older|(?:show |load )?more results|weiter|nächste|suivante?|page suivante|siguiente|próxima|"
    r"successiva|avanti|volgende|nästa|następna|далее|следующая|下一页|次へ|다음)"
    r"(?: \d+)?(?: (?:page|results?|records?|seite))?\W*|\s*[>›»→]\s*",
    re.IGNORECASE,
)
_PAGER = re.compile(r"\W*(?:\d{1,4}|(?:prev(?:ious)?|first|last|newer)(?: page)?)?\W*", re.IGNORECASE)
_NOTHING = re.compile(
    r"\b(?:no|0|zero) (?:\w+ )?(?:results?|records?|match(?:es)?|hits|items|documents|entries)\b"
    r"|\bnothing (?:was )?(?:found|matche[sd])|\b(?:did not|didn.t) (?:match|return|find|yield) any"
    r"|keine (?:treffer|ergebnisse)|aucun (?:résultat|document)|(?:sin|ningún|nenhum) resultado"
    r"|no se (?:han? )?encontr|nessun risultato|geen resultaten|ничего не найдено|没有找到|見つかりません",
    re.IGNORECASE,
)
# These count a visitor's basket or a record's copies, and not the results.
_OTHER_COUNT = re.compile(
    r"^\W*(?:\w+ ){0,2}(?:cart|basket|bag|selection)\W+\d|^\W*0 items\W*$|\b(?:items?|records?) (?:selected|marked)"
    r"|\bin (?:your|the|my) (?:\w+ )?(?:cart|basket|bag|list|folder)|\bitems? (?:available|attached|on (?:loan|order))",
    re.IGNORECASE,
)
_RECORD_FIELD = re.compile(
    r"(?:id|record|doc|item)$|^(?:rec|ppn|bib|handle|(?:biblio|doc|rec|record)_?(?:number|no)|set_entry)$",
    re.IGNORECASE,
)
_SOMETHING = re.compile(r"\b[1-9][\d,.]* (?:\w+ )?(?:results?|records?|match(?:es)?|hits)\b|\b\d+ of \d", re.IGNORECASE)
PAGING_FIELD = re.compile(r"page|start|offset|sort\w*|order\w*|view|per_?page|rpp", re.IGNORECASE)
_LIST = re.compile(r"(?<!re)search|result|browse|query|such|recherche|busca", re.IGNORECASE)
_ENDED = re.compile(
    r"\b(?:session|token|page|form) (?:has |is )?(?:expired|ended|timed out|invalid)"
    r"|\b(?:invalid|expired) (?:\w+ )?(?:session|token)",
    re.IGNORECASE,
)
_RECORD_WORDS = 40
_ITEMS = ("li", "tr", "article", "dd", "p", "div")


def read_results(page: FormPage, query: FormQuery, pages: int, site_links: frozenset[str] = frozenset()) -> ResultPage:
    """`pages` came before this one. `site_links` are URLs that the site shows whatever was asked."""
    anchors = list(anchors_of(page))
    following = _next_link(page, anchors, pages) or _next_button(page)
    framing = {node.mem_id for frame in page.tree.css(_FRAME) for node in frame.css("a[href]")}
    best: dict[str, Link] = {}
    for node, link in anchors:
        is_pager = _NEXT.fullmatch(link.anchor) or _PAGER.fullmatch(link.anchor)
        if (
            node.mem_id in framing
            or link.url in site_links
            or is_action_link(link.anchor)
            or _is_same_search(link.url, page.url, query, bool(is_pager))
        ):
            continue
        if link.anchor and len(best) < MAX_RESULTS and len(link.anchor) > len(best.get(link.url, Link("")).anchor):
            best[link.url] = link._replace(context=_snippet(node, link.anchor))
    if following and following.body is None:
        best.pop(following.url, None)
    if not best or (not following and _says_nothing_found(page)):
        return ResultPage()
    return ResultPage(list(best.values()), following)


def is_record(page: FormPage, query: FormQuery, word_count: int) -> bool:
    """Whether the page to which a query was redirected is its one match rather than a list."""
    heading = " ".join(text_of(node) for node in page.tree.css("title, h1")[:3])
    address = urlsplit(page.url)
    echoes = {query.words, query.value} & {value for _, value in parse_qsl(address.query)}
    is_list = echoes or _LIST.search(f"{heading} {address.path} {address.query}") or _says_nothing_found(page)
    return word_count >= _RECORD_WORDS and not is_list


def says_session_ended(page: FormPage) -> bool:
    return _ENDED.search(_notices(page)) is not None


def anchors_of(page: FormPage) -> Iterator[tuple[LexborNode, Link]]:
    for node in page.tree.css("a[href]")[: 10 * MAX_RESULTS]:
        href = attribute(node, "href")
        if href.partition("#")[0].strip() and (url := resolve(href, page.base)):
            image = node.css_first("img[alt]")
            anchor = (
                text_of(node) or attribute(node, "aria-label", "title") or (attribute(image, "alt") if image else "")
            )
            yield node, Link(url, anchor[:200], nofollow="nofollow" in attribute(node, "rel").lower())


def _next_link(page: FormPage, anchors: list[tuple[LexborNode, Link]], pages: int) -> FormRequest | None:
    here = urlsplit(page.url)
    near = [(node, link) for node, link in anchors if urlsplit(link.url).netloc == here.netloc and not link.nofollow]
    stated = [link.url for node, link in near if "next" in attribute(node, "rel").lower().split()]
    stated += filter(None, (resolve(attribute(n, "href"), page.base) for n in page.tree.css("link[rel=next][href]")))
    worded = [
        link.url
        for node, link in near
        if _NEXT.fullmatch(link.anchor) or _NEXT.fullmatch(attribute(node, "aria-label") or attribute(node, "title"))
    ]
    numbered = [link.url for _, link in near if link.anchor.strip("[] ") == str(pages + 2)]
    # A record may be called "Next" or "2", so the link must also stay where the list is.
    stays = [url for url in worded + numbered if _stem(urlsplit(url).path) == _stem(here.path)]
    url = next((url for url in stated + stays if canonical(url) != canonical(page.url)), None)
    return FormRequest(url) if url else None


def _stem(path: str) -> str:
    return re.sub(r"(?:/page)?[/_-]?\d*/?(?:\.\w+)?$", "", path[:500].partition(";")[0])


def _next_button(page: FormPage) -> FormRequest | None:
    """Lists that are asked for by POST often page by a form that posts back to the same place."""
    for form in find_forms(page):
        is_plain = all(control.type in ("hidden", "submit", "image") for control in form.controls)
        if is_plain and form.action and form.action.partition("?")[0] == page.url.partition("?")[0]:
            for control in form.controls:
                if control.type != "hidden" and _NEXT.fullmatch(control.label):
                    return FormFiller(form, None).request(FormQuery(), control)
    return None


def _is_same_search(url: str, here: str, query: FormQuery, is_pager: bool) -> bool:
    """Whether a link only sorts, narrows or pages the list. A record may share the list's path, as index.php."""
    there, own = urlsplit(url), urlsplit(here)
    if there.netloc != own.netloc or _stem(there.path) != _stem(own.path):
        return False
    if there.path != own.path:
        return is_pager
    fields, asked = dict(parse_qsl(there.query)), dict(parse_qsl(own.query))
    if any(name not in asked and _RECORD_FIELD.search(name) for name in fields):
        return False
    carriers = {name for name, value in asked.items() if value in (query.words, query.value)}
    repeats = bool(carriers & fields.keys()) or bool({query.words, query.value} & set(fields.values()))
    return is_pager or repeats or not fields or any(map(PAGING_FIELD.fullmatch, fields))


def _snippet(node: LexborNode, title: str) -> str:
    item = node.parent
    for _ in range(3):
        if item is None or len(item.css("a[href]")) > 5:
            break
        if item.tag in _ITEMS and (rest := text_of(item, 500).replace(title, "", 1).strip()):
            return rest[:300]
        if item.tag in _ITEMS[:3]:
            break
        item = item.parent
    return ""


def _says_nothing_found(page: FormPage) -> bool:
    """Such a page may well go on to list popular or recent records."""
    notices = "\n".join(line for line in _notices(page).split("\n") if not _OTHER_COUNT.search(line))
    return _NOTHING.search(notices) is not None and _SOMETHING.search(notices) is None


def _notices(page: FormPage) -> str:
    """The page's short lines, but for those that are hidden or belong to a result."""
    tree = page.tree.clone()
    # A row of one cell with no link is a notice in a page that is laid out by tables.
    for row in tree.css("tr")[:5000]:
        cells = row.css("td")
        if row.css_first("table") is None and (len(cells) > 1 or row.css_first("a[href]") is not None):
            row.remove(recursive=False)
    tree.strip_tags(["script", "style", "template", "noscript", "a", "select", "nav", "aside", "li"])
    for node in tree.css("[hidden], [style*='none'], .hidden, .d-none"):
        node.remove(recursive=False)
    lines = (tree.body.text(separator="\n") if tree.body else "")[:50_000].split("\n")
    return "\n".join(line for line in map(str.strip, lines) if len(line) < 150)
