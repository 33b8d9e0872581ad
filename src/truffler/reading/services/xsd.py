"""The named parts of a WSDL description and of all that it imports, and XML Schema types as parameters."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from truffler.reading.services.imports import STANDARD, FieldBudget, Imports, join
from truffler.reading.services.json_yaml import as_line, as_plain_text
from truffler.reading.xml import Element, attribute, local_name, parse_xml, text_of
from truffler.types.errors import UnreadableError
from truffler.types.service import Parameter

_TYPES = ("complexType", "simpleType")
_CONTAINERS = frozenset({"sequence", "all", "choice", "complexContent", "simpleContent", "extension", "restriction"})
_MAX_FIELDS = 200


def children(element: Element | None, *names: str) -> list[Element]:
    return [] if element is None else [child for child in element if local_name(child) in names]


def documentation(*elements: Element | None) -> str:
    """That of the first element that has any."""
    texts = (text_of(note) for element in elements for note in children(element, "documentation", "annotation"))
    return as_plain_text(next(filter(None, texts), ""))


def references(*elements: Element | None) -> tuple[str, ...]:
    """SAWSDL model references. WSDL 1.1 allows an operation no attributes, so there they stand on a child."""
    holders = (holder for element in elements for holder in (element, *children(element, "attrExtensions")))
    return tuple(
        dict.fromkeys(iri for holder in holders for iri in as_line(attribute(holder, "modelReference")).split())
    )


class Definitions:
    """An index of the types, elements and messages in a WSDL file and its imports."""

    def __init__(self, root: Element, imports: Imports) -> None:
        self._imports = imports
        self._named: dict[tuple[str, str], dict[str, Element]] = defaultdict(dict)
        self.field_budget = FieldBudget()
        self.roots: list[Element] = []
        """The description, and the descriptions that it imports."""
        seen, queue = {imports.base}, [(root, imports.base)]
        for element, base in queue:
            for location in self._enter(element):
                if (url := join(base, location)) not in seen and not url.startswith(STANDARD):
                    seen.add(url)
                    if (imported := self._load(url)) is not None:
                        seen.add(final := imports.locate(url))
                        queue.append((imported, final))

    def find(self, kind: str, holder: Element, name: str) -> Element | None:
        """What a prefixed name means at `holder`. Generators often get the namespace wrong, so it only breaks ties."""
        prefix, _, local = name.strip().rpartition(":")
        namespace = holder.nsmap.get(prefix or None, "")
        candidates = self._named.get((kind, local), {})
        if namespace in candidates:
            return candidates[namespace]
        return None if prefix and namespace.startswith(STANDARD) else next(iter(candidates.values()), None)

    def parameter(self, holder: Element, above: tuple[Element, ...] = ()) -> Parameter:
        """A message's part, or an element or attribute of a schema."""
        target = holder.get("element") or holder.get("ref") or ""
        element = self.find("element", holder, target) if target else holder
        type_name = "" if element is None else element.get("type", "")
        anonymous = next(iter(children(element, *_TYPES)), None)
        kind = self.find("type", element, type_name) if type_name else anonymous
        fields: tuple[Parameter, ...] = ()
        if kind is not None and kind not in above and self.field_budget.permits(len(above)):
            members = [member for member, _ in zip(self._members(kind, [kind]), range(_MAX_FIELDS), strict=False)]
            self.field_budget.spend(len(members))
            fields = tuple(self._field(member, (*above, kind)) for member in members)
        is_list = holder.get("maxOccurs", "1") not in ("0", "1")
        is_optional = holder.get("minOccurs") == "0" or (
            local_name(holder) == "attribute" and holder.get("use") != "required"
        )
        return Parameter(
            as_line(target.rpartition(":")[2] or holder.get("name")),
            as_line(type_name.rpartition(":")[2]) + "[]" * is_list,
            documentation(holder, element, kind)[:300],
            not is_optional,
            references(holder, element, kind),
            fields,
        )

    def _field(self, member: Element, above: tuple[Element, ...]) -> Parameter:
        if not (item := attribute(member, "arrayType").partition("[")[0]):
            return self.parameter(member, above)
        # SOAP encoding names the type of a list's items in an attribute of its own.
        stand_in = member.makeelement("element", {"name": item.rpartition(":")[2], "type": item}, member.nsmap)
        found = self.parameter(stand_in, above)
        return replace(found, type=f"{found.type}[]")

    def _members(self, holder: Element, seen: list[Element]) -> Iterator[Element]:
        for child in holder:
            tag = local_name(child)
            if tag in ("element", "attribute"):
                yield child
                continue
            base = None
            if tag == "extension":
                base = self.find("type", child, child.get("base", ""))
            elif tag in ("group", "attributeGroup"):
                base = self.find(tag, child, child.get("ref", ""))
            if base is not None and base not in seen and len(seen) < 50:
                seen.append(base)
                yield from self._members(base, seen)
            if tag in _CONTAINERS:
                yield from self._members(child, seen)

    def _enter(self, root: Element) -> Iterator[str]:
        """Notes what `root` defines, and gives the locations of what it imports."""
        if local_name(root) != "schema":
            self.roots.append(root)
        for child in root:
            tag = local_name(child)
            if tag in ("types", "schema"):
                for schema in children(child, "schema") if tag == "types" else [child]:
                    yield from self._enter(schema)
                yield from filter(None, (part.get("schemaLocation") for part in children(child, "import")))
            elif location := tag in ("import", "include", "redefine") and (
                child.get("location") or child.get("schemaLocation")
            ):
                yield location
            elif name := child.get("name"):
                self._named["type" if tag in _TYPES else tag, name].setdefault(root.get("targetNamespace", ""), child)

    def _load(self, url: str) -> Element | None:
        if (body := self._imports.get(url)) is None:
            return None
        try:
            root = parse_xml(body, recover=True)
            if local_name(root) in ("schema", "definitions", "description"):
                return root
            self._imports.warn(f"{url} is neither WSDL nor a schema")
        except UnreadableError as error:
            self._imports.warn(f"{url}: {error.detail}")
        return None
