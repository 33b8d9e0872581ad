"""A page's endpoints: the forms that may be used, and the OpenSearch or OAI-PMH service that it points to."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, zip_longest
from urllib.parse import parse_qsl, quote_plus, unquote_plus, urlencode

from truffler.discovery import opensearch
from truffler.discovery.forms import oai
from truffler.discovery.forms.classifier import FormClass, classify_form
from truffler.discovery.forms.endpoint import FormQuery, FormRequest, ResultPage, SearchEndpoint
from truffler.discovery.forms.filling import FormFiller, filler_of
from truffler.discovery.forms.markup import Control, Form, FormPage, attribute, find_forms
from truffler.discovery.forms.results import PAGING_FIELD, anchors_of, read_results
from truffler.frontier.url_filter import OAI_RECORD
from truffler.reading.listings import read_listing
from truffler.types.errors import UnreadableError
from truffler.types.reading import Original
from truffler.web.domains import registrable_domain
from truffler.web.urls import host_of, resolve, without_session

FORM, OPENSEARCH, OAI = "form", "opensearch", OAI_RECORD
MAX_CHOICES = 2000

_TOKEN_NAME = re.compile(
    "token|[cx]srf|nonce|viewstate|validation|sess|sid$|ticket|build_id|auth(?!or)|secret|signature|(?:api|form)_?key",
    re.IGNORECASE,
)
# A session, a ticket or a long number may also be what a record is about.
_SECRET_NAME = re.compile("token|nonce|auth(?!or)|secret|(?:api|form|sess)_?key", re.IGNORECASE)
_FIELD = re.compile(r"(?<![^&])([^&=]+)=([^&]*)")
_TOKEN = re.compile(r"(?=\D*\d)[\w+/=.-]{16,}")


@dataclass(frozen=True, slots=True)
class FormEndpoint:
    """An HTML search form."""

    filler: FormFiller
    site_links: frozenset[str] = frozenset()
    """The links of the page on which it stands."""
    kind = FORM

    @property
    def name(self) -> str:
        form, box = self.filler.form, self.filler.box
        fields = sorted([*([box.name] if box else []), *self.filler.menus])
        # A URL can hold a session id, so only its path counts.
        return f"{form.method} {(form.action or '').partition('?')[0].partition(';')[0]} ({', '.join(fields)})"

    @property
    def takes_words(self) -> bool:
        return self.filler.box is not None

    @property
    def has_tokens(self) -> bool:
        return any(map(_is_token, self.filler.form.controls))

    @property
    def secrets(self) -> set[str]:
        """The `name=value` of the tokens that select no content, for when a redirect or a link repeats them."""
        hidden = (c for c in self.filler.form.controls if c.type == "hidden" and len(c.value) >= 8)
        return {urlencode({c.name: c.value}, errors="replace") for c in hidden if _SECRET_NAME.search(c.name)}

    @property
    def choices(self) -> Sequence[FormQuery]:
        menus = (
            [FormQuery("", name, o.value, o.label) for o in options] for name, options in self.filler.menus.items()
        )
        return [query for query in chain(*zip_longest(*menus)) if query is not None][:MAX_CHOICES]

    def request(self, query: FormQuery) -> FormRequest:
        return self.filler.request(query)

    def read(self, reply: Original, query: FormQuery, pages: int, seen: int) -> ResultPage:
        return read_results(FormPage.of(reply), query, pages, self.site_links)

    def without_tokens(self, request: FormRequest) -> FormRequest:
        """As it may be stored: with its tokens blank, and no session id."""
        url, body = self._map_tokens(request, lambda *_: "")
        return FormRequest(without_session(url), body)

    def with_tokens(self, request: FormRequest) -> FormRequest:
        """With the form's present tokens in place of blank ones."""
        return self._map_tokens(request, lambda given, own: given or quote_plus(own, errors="replace"))

    def _map_tokens(self, request: FormRequest, choose: Callable[[str, str], str]) -> FormRequest:
        tokens = {control.name: control.value for control in self.filler.form.controls if _is_token(control)}

        def change(field: re.Match[str]) -> str:
            own = tokens.get(unquote_plus(field[1]))
            return field[0] if own is None else f"{field[1]}={choose(field[2], own)}"

        address, mark, query = request.url.partition("?")
        return FormRequest(
            address + mark + _FIELD.sub(change, query), request.body and _FIELD.sub(change, request.body)
        )

    def answers(self, url: str) -> bool:
        """Whether `url` asks this form for words, and for nothing that might single out a record."""
        form, box = self.filler.form, self.filler.box
        path, _, query = url.partition("?")
        if box is None or path != (form.action or "").partition("?")[0]:
            return False
        fields, own = dict(parse_qsl(query)), {c.name: c for c in form.controls}
        is_own = (name in own and (own[name].type != "hidden" or own[name].value == fields[name]) for name in fields)
        # The same script may show a page by its path in a field of that name, as ?q=node/7.
        has_words = "/" not in fields.get(box.name, "/")
        return has_words and all(ours or PAGING_FIELD.fullmatch(n) for n, ours in zip(fields, is_own, strict=True))

    def renewed(self, page: FormPage) -> "FormEndpoint | None":
        """With the tokens that its copy on `page` has, if there is one. The copy's other values echo a query."""
        form = self.filler.form
        for copy in find_forms(page):
            if FormEndpoint(filler_of(copy)).name == self.name:
                tokens = {control.name: control for control in copy.controls if _is_token(control)}
                controls = tuple(tokens.get(c.name, c) if _is_token(c) else c for c in form.controls)
                return replace(self, filler=replace(self.filler, form=replace(form, controls=controls)))
        return None


@dataclass(frozen=True, slots=True)
class OpenSearchEndpoint:
    template: opensearch.Template
    site_links: frozenset[str] = frozenset()
    choices: Sequence[FormQuery] = field(default=(), init=False)
    kind = OPENSEARCH
    takes_words = True

    @property
    def name(self) -> str:
        return self.template.pattern

    def request(self, query: FormQuery) -> FormRequest | None:
        url = self.template.fill(query.words)
        return FormRequest(url) if url else None

    def read(self, reply: Original, query: FormQuery, pages: int, seen: int) -> ResultPage:
        if self.template.type in opensearch.PAGES:
            return read_results(FormPage.of(reply), query, pages, self.site_links)
        results = _listed(reply)
        seen += len(results.links)
        if results.next or not results.links or not self.template.is_paged:
            return results
        url = self.template.fill(query.words, page=pages + 1, seen=seen)
        return replace(
            results, next=FormRequest(url) if url and seen < (opensearch.total_results(reply.body) or 0) else None
        )


def classified_forms(page: FormPage) -> list[tuple[FormFiller, FormClass]]:
    """Every form of the page. Only one whose verdict has no refusal may be submitted."""
    judged = []
    for form in find_forms(page):
        filler, verdict = filler_of(form), classify_form(form)
        judged.append((filler, replace(verdict, refusal=verdict.refusal or _obstacle(form, filler, page.url))))
    return judged


def form_endpoints(page: FormPage) -> list[FormEndpoint]:
    usable = [filler for filler, verdict in classified_forms(page) if verdict.refusal is None]
    site_links = site_links_of(page) if usable else frozenset()
    return [FormEndpoint(filler, site_links) for filler in usable]


def site_links_of(page: FormPage) -> frozenset[str]:
    return frozenset(link.url for _, link in anchors_of(page))


def services(page: FormPage) -> list[tuple[str, str]]:
    """The kind of each service that the page points to, and the URL at which it describes itself."""
    found: dict[str, str] = {}
    for node in page.tree.css("link[href]")[:200]:
        if url := resolve(attribute(node, "href"), page.base):
            if attribute(node, "type").lower().startswith(opensearch.DESCRIPTION_TYPE):
                found.setdefault(OPENSEARCH, url)
            elif sets := oai.sets_url(url, attribute(node, "title")):
                found.setdefault(OAI, sets)
    for node in page.tree.css("a[href*=oai i], a[href*='verb=']")[:20]:
        url = resolve(attribute(node, "href"), page.base)
        if url and is_same_domain(url, page.url) and (sets := oai.sets_url(url, node.text())):
            found.setdefault(OAI, sets)
    return list(found.items())


def service_endpoint(kind: str, reply: Original) -> SearchEndpoint:
    """Raises UnreadableError if `reply` does not describe a service that can be used."""
    if kind == OAI:
        return oai.Repository.from_sets(reply)
    template = opensearch.read_description(reply.body, reply.url).template()
    if template is None:
        raise UnreadableError("no usable template", "it offers no results as a feed or a page, by GET")
    return OpenSearchEndpoint(template)


def is_same_domain(one: str, other: str) -> bool:
    """Whether two URLs have one registrable domain, as library.uni.edu and search.uni.edu do."""
    return registrable_domain(host_of(one)) == registrable_domain(host_of(other))


def _is_token(control: Control) -> bool:
    return control.type == "hidden" and bool(_TOKEN_NAME.search(control.name) or _TOKEN.fullmatch(control.value))


def _obstacle(form: Form, filler: FormFiller, url: str) -> str | None:
    if form.action is None:
        return "only a script can send it"
    if not is_same_domain(form.action, url):
        return "it sends the query to another site"
    return None if filler.box or filler.menus else "it has no box for words and no menu that chooses records"


def _listed(reply: Original) -> ResultPage:
    listing = read_listing(reply)
    if listing is None:
        raise UnreadableError("no feed", "the reply is something else")
    following = next((FormRequest(link.url) for link in listing.links if link.kind == "feed"), None)
    return ResultPage([link for link in listing.links if link.kind == "page"], following)
