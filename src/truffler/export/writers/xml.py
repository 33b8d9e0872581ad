"""XML: a `document` element for each record, and an element for each field."""

import json
from typing import IO, Any

from lxml import etree

from truffler.export.batch import Batch
from truffler.export.records import FIELDS, OPTIONAL_FIELDS, printable

_ITEMS = {name: name.removesuffix("s") for name in ("keywords", "concepts", "tags", "notes", "reservations", "links")}


def write_xml(batch: Batch, stream: IO[bytes]) -> None:
    stream.write(b'<?xml version="1.0" encoding="UTF-8"?>\n<collection>\n')
    for record in batch.records():
        document = etree.Element("document")
        for name, value in record.items():
            _fill(_child(document, name, known=name in (*FIELDS, *OPTIONAL_FIELDS)), value)
        stream.write(etree.tostring(document, encoding="UTF-8", xml_declaration=False, pretty_print=True))
    stream.write(b"</collection>\n")


def _child(parent: Any, name: str, *, known: bool) -> Any:
    """A name that comes from a page or a user need not be a valid element name, so it becomes an attribute."""
    if known:
        return etree.SubElement(parent, name)
    return etree.SubElement(parent, "attribute" if parent.tag == "attributes" else "field", name=printable(name))


def _fill(element: Any, value: Any) -> None:
    if isinstance(value, dict):
        for name, item in value.items():
            _fill(_child(element, name, known=element.tag == "concept"), item)
    elif isinstance(value, list):
        for item in value:
            _fill(etree.SubElement(element, _ITEMS.get(element.tag, "value")), item)
    elif value is not None:
        element.text = printable(value) if isinstance(value, str) else json.dumps(value)
