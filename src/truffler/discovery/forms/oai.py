"""OAI-PMH 2.0: a repository's own list of its records, whole or by set."""

import re
from dataclasses import dataclass
from urllib.parse import urlencode

from truffler.discovery.forms.endpoint import FormQuery, FormRequest, ResultPage
from truffler.reading.xml import Element, attribute, local_name, parse_xml, text_of
from truffler.types.errors import UnreadableError
from truffler.types.reading import Link, Original
from truffler.web import identifiers
from truffler.web.urls import resolve, site_of

MAX_SETS = 2000

_VERB = re.compile(r"[?&]verb=(?:Identify|List(?:Sets|Records|Identifiers|MetadataFormats)|GetRecord)\b")
_PATH = re.compile(r"/oai(?:2d?|-?pmh)?(?:/request|\.php|\.cgi|\.pl)?/?$", re.IGNORECASE)
_ROOT = re.compile(rb"<(?:\w+:)?OAI-PMH[\s>]")
_EMPTY = ("noRecordsMatch", "noSetHierarchy")


def sets_url(url: str, anchor: str = "") -> str | None:
    """Where to ask for a repository's sets, if a link looks like one to its endpoint."""
    base = url.partition("?")[0]
    is_endpoint = _VERB.search(url) or _PATH.search(base) or ("OAI-PMH" in anchor and "oai" in base.lower())
    return f"{base}?verb=ListSets" if is_endpoint else None


def is_reply(body: bytes) -> bool:
    return _ROOT.search(body[:2000]) is not None


@dataclass(frozen=True, slots=True)
class Repository:
    name: str
    """The endpoint."""
    choices: tuple[FormQuery, ...]
    kind = "oai-pmh"
    takes_words = False

    @classmethod
    def from_sets(cls, reply: Original) -> "Repository":
        """Only the first page of a long list of sets is used: the query for everything reaches the rest."""
        sets = (_fields(element) for element in _root(reply).iterfind(".//{*}set"))
        choices = [FormQuery("", "set", s["setSpec"][0], s.get("setName", [""])[0]) for s in sets if "setSpec" in s]
        return cls(reply.url.partition("?")[0], (FormQuery(), *choices[:MAX_SETS]))

    def request(self, query: FormQuery) -> FormRequest:
        chosen = {"set": query.value} if query.field else {}
        return self._listing(metadataPrefix="oai_dc", **chosen)

    def read(self, reply: Original, query: FormQuery, pages: int, seen: int) -> ResultPage:
        root = _root(reply)
        links = filter(None, map(self._link, root.iterfind(".//{*}record")))
        token = text_of(root.find(".//{*}resumptionToken"))
        return ResultPage(list(links), self._listing(resumptionToken=token) if token else None)

    def _listing(self, **arguments: str) -> FormRequest:
        return FormRequest(f"{self.name}?{urlencode({'verb': 'ListRecords', **arguments})}")

    def _link(self, record: Element) -> Link | None:
        """None for a record that states no http(s) URL, as a deleted one does not."""
        metadata = record.find("{*}metadata")
        fields = {} if metadata is None else _fields(metadata)
        # A repository's handle leads back to it, and a DOI as often to a publisher.
        stated = sorted(filter(None, map(identifiers.url_of, fields.get("identifier", ()))), key=identifiers.is_doi)
        # Other relations point to other works, but some repositories give the record's own page only here.
        related = [url for text in fields.get("relation", ()) if (url := resolve(text))]
        own = [url for url in stated + related if site_of(url) == site_of(self.name)]
        if not (found := own or stated):
            return None
        about = " ".join([*fields.get("subject", ()), *fields.get("description", ())])
        return Link(found[0], fields.get("title", [""])[0][:300], about[:300])


def _root(reply: Original) -> Element:
    root = parse_xml(reply.body, recover=True)
    if local_name(root) != "OAI-PMH":
        raise UnreadableError("no OAI-PMH reply", f"its root element is <{local_name(root)[:40]}>")
    error = root.find("{*}error")
    if error is not None and attribute(error, "code") not in _EMPTY:
        raise UnreadableError("OAI-PMH error", attribute(error, "code")[:40])
    return root


def _fields(element: Element) -> dict[str, list[str]]:
    fields: dict[str, list[str]] = {}
    for part in element.iter():
        if text := " ".join((part.text or "").split()):
            fields.setdefault(local_name(part), []).append(text)
    return fields
