"""Follows `$ref`, and turns JSON schemas into parameters."""

from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import unquote

from truffler.reading.services.imports import FieldBudget, Imports, join
from truffler.reading.services.json_yaml import as_dict, as_line, as_list, as_plain_text, load
from truffler.types.errors import UnreadableError
from truffler.types.service import Parameter
from truffler.web.charset import decode_text

_MAX_HOPS = 30
_MAX_BRANCHES = 50
_MAX_FIELDS = 200


class Node(NamedTuple):
    """An object, with the URL of the file that it stands in."""

    value: dict[str, Any]
    base: str
    name: str = ""
    """The last step of the reference that led to it."""

    def __call__(self, key: str) -> "Node":
        return Node(as_dict(self.value.get(key)), self.base)

    def each(self, key: str) -> list["Node"]:
        return [Node(item, self.base) for item in as_list(self.value.get(key)) if isinstance(item, dict)]

    def text(self, key: str) -> str:
        return as_line(self.value.get(key))


class Schemas:
    """Resolves the `$ref`s of one OpenAPI description, across files."""

    def __init__(self, root: dict[str, Any], imports: Imports) -> None:
        self._imports = imports
        self._files: dict[str, Any] = {imports.base: root}
        self._bases: dict[str, str] = {}
        self.field_budget = FieldBudget()

    def follow(self, node: Node) -> Node:
        """What `node` refers to, or an empty object if that is missing or the references run in a circle."""
        for _ in range(_MAX_HOPS):
            if not (reference := node.text("$ref")):
                return node
            url, pointer = join(node.base, reference), unquote(reference.partition("#")[2])
            steps = [step.replace("~1", "/").replace("~0", "~") for step in pointer.split("/")[1:]]
            target = file = self._file(url)
            for step in steps:
                is_index = isinstance(target, list) and step.isdecimal() and len(step) < 9 and int(step) < len(target)
                target = target[int(step)] if is_index else as_dict(target).get(step)
            if pointer and not steps:
                target = None
            if file is not None and target is None:
                self._imports.warn(f"the reference {reference} leads nowhere")
            name = steps[-1] if steps else as_line(unquote(url.rpartition("/")[2].partition(".")[0]))
            node = Node(as_dict(target), self._bases.get(url, url), name)
        self._imports.warn(f"the reference {reference} runs in a circle")
        return Node({}, node.base, node.name)

    def parameter(
        self, name: str, schema: Node, about: str = "", required: bool = False, above: tuple[int, ...] = ()
    ) -> Parameter:
        about, schema, lists = about or as_plain_text(schema.value.get("description")), self.follow(schema), ""
        while "items" in schema.value and len(lists) < 8:
            about = about or as_plain_text(schema.value.get("description"))
            schema, lists = self.follow(schema("items")), lists + "[]"
        kind = schema.name or next((as_line(kind) for kind in as_list(schema.value.get("type")) if kind != "null"), "")
        fields: tuple[Parameter, ...] = ()
        if id(schema.value) not in above and self.field_budget.permits(len(above)):
            fields = self._fields(schema, (*above, id(schema.value)))
        about = about or as_plain_text(schema.value.get("description"))
        return Parameter(
            as_line(name), (kind or ("object" if fields else "")) + lists, about[:300], required, (), fields
        )

    def _fields(self, schema: Node, above: tuple[int, ...]) -> tuple[Parameter, ...]:
        found: dict[str, Node] = {}
        required: set[str] = set()
        for branch in self._branches(schema):
            properties = branch("properties")
            found |= {name: properties(name) for name in list(properties.value)[: _MAX_FIELDS - len(found)]}
            required.update(map(as_line, as_list(branch.value.get("required"))[:_MAX_FIELDS]))
        self.field_budget.spend(len(found))
        return tuple(self.parameter(name, field, "", name in required, above) for name, field in found.items())

    def _branches(self, schema: Node) -> Iterator[Node]:
        queue, seen = [schema], {id(schema.value)}
        for branch in queue:
            yield branch
            for other in (other for key in ("allOf", "oneOf", "anyOf") for other in branch.each(key)[:_MAX_BRANCHES]):
                if len(queue) < _MAX_BRANCHES and id((other := self.follow(other)).value) not in seen:
                    seen.add(id(other.value))
                    queue.append(other)

    def _file(self, url: str) -> Any:
        if url not in self._files:
            self._files[url] = None
            if (body := self._imports.get(url)) is not None:
                try:
                    self._files[url], fault = load(decode_text(body))
                except UnreadableError as error:
                    fault = error.detail
                self._bases[url] = base = self._imports.locate(url)
                self._files.setdefault(base, self._files[url])
                if fault:
                    self._imports.warn(f"{url}: {fault}")
        return self._files[url]
