"""The one place where XML is parsed."""

import re
from typing import TYPE_CHECKING, Any, TypeAlias

from truffler.types.errors import UnreadableError

if TYPE_CHECKING:
    from lxml.etree import _Element

    Element: TypeAlias = _Element
else:
    Element = Any

_SPACE_BEFORE_DECLARATION = re.compile(rb"\A(?:\xef\xbb\xbf)?\s+(?=<)")


def parse_xml(body: bytes, *, recover: bool = False) -> Element:
    """The root element, without comments. With `recover`, as much as can be made out of ill-formed XML.

    Nothing is fetched. Entities that the document itself defines are expanded, since ontologies rely on them, and
    libxml2 stops those that grow out of proportion.
    """
    from lxml import etree

    parser = etree.XMLParser(
        resolve_entities="internal", no_network=True, recover=recover, remove_comments=True, remove_pis=True
    )
    try:
        root = etree.fromstring(_SPACE_BEFORE_DECLARATION.sub(b"", body), parser)
    except etree.XMLSyntaxError as error:
        _refuse_past_limit(parser)
        raise UnreadableError("damaged", f"the XML is not well formed ({' '.join(error.msg.split())})") from None
    _refuse_past_limit(parser)
    if root is None:
        raise UnreadableError("damaged", "there is no XML element in it")
    return root


def _refuse_past_limit(parser: Any) -> None:
    # In recovery libxml2 returns what it had when it gave up, which would pass for the whole.
    if any(entry.type_name in ("ERR_RESOURCE_LIMIT", "ERR_ENTITY_LOOP") for entry in parser.error_log):
        raise UnreadableError("too large", "the XML nests too deeply, or its entities or one text grow past the limit")


def local_name(element: Element) -> str:
    """The tag without its namespace."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def attribute(element: Element | None, name: str) -> str:
    """The value of an attribute in whatever namespace, or an empty string."""
    pairs = () if element is None else element.items()
    return next((str(value) for key, value in pairs if key.rpartition("}")[2] == name), "")


def text_of(element: Element | None) -> str:
    return "" if element is None else "".join(element.itertext()).strip()
