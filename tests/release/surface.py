"""Describes what users can rely on. `python -m tests.release.surface` writes it to surface.txt.

That is what the manual shows: a field, keyword or route that it does not name is left out, and may change.
An entry is a heading, with a line under it for each of its parts, so that an addition changes no line that was there.
"""

import inspect
import json
import re
import typing
from collections.abc import Callable
from contextlib import closing
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from types import NoneType, UnionType
from typing import Literal, Union, get_args, get_origin, get_type_hints

from typer.main import get_command

import truffler
from truffler.agent.command import _parser
from truffler.cli.app import build
from truffler.server.app import create_app
from truffler.server.collection_folders import CollectionFolders
from truffler.server.jobs import Jobs
from truffler.server.mcp import Tools
from truffler.server.settings import Settings

LISTING = Path(__file__).with_name("surface.txt")
_PROTOCOLS = ("__call__", "__iter__", "__len__", "__getitem__", "__contains__", "__enter__")


def _manual():
    """The pages for users, without the passages on what only the web interface uses."""
    root = Path(__file__).parents[2]
    pages = [root / "README.md", *(path for path in sorted(root.glob("docs/**/*.md")) if path.stem != "architecture")]
    text = "\n\n".join(path.read_text(encoding="utf-8") for path in pages)
    return re.sub(r"^### The web interface's own routes\n.*?(?=^#)", "", text, flags=re.S | re.M)


_CODE = " ".join(re.findall(r"```.*?```|`.*?`", _manual(), re.S))
_FLAGS = {flag.replace("-", "_") for flag in re.findall(r"--(?:no-)?([a-z-]+)", _CODE)}
# The manual says that a flag is a keyword of the same name, or its plural.
_NAMES = {*re.findall(r"\w+", _CODE), *_FLAGS, *(re.sub("y$", "ie", flag) + "s" for flag in _FLAGS)}
_PATHS = set(re.findall(r"`(/[\w/{}.]+)`", _CODE))


def _is_shown(route):
    """Whether the manual names a route. Its tables give a path after the prefix that many routes share."""
    prefixes = ("/api/v1", "/api/v1/collections/{name}", "/api/v1/collections/{name}/documents/{id}")
    return any(re.sub(r"(?<=/users|tokens)/\{\w+\}$", "", route).removeprefix(prefix) in _PATHS for prefix in prefixes)


class Python:
    """Lists classes and their methods, and notes each of truffler's own types that these mention."""

    def __init__(self):
        self.entries, self.mentioned = {}, set()

    def add(self, heading, kind, instance=None):
        parts = {name: name for name in getattr(instance, "__dict__", ()) if name[0] != "_"}
        parts |= {name: f"{name}: {self.named(hint)}" for name, hint in get_type_hints(kind).items() if name[0] != "_"}
        self.entries[heading] = lines = [line for name, line in parts.items() if name in _NAMES]
        own = [base for base in reversed(kind.__mro__) if base.__module__.startswith("truffler")]
        for name, member in {name: member for base in own for name, member in vars(base).items()}.items():
            if name in parts or (name[0] == "_" and name not in _PROTOCOLS) or isinstance(member, cached_property):
                continue
            if name not in _NAMES and name not in _PROTOCOLS:
                continue
            if isinstance(member, property):
                lines.append(f"{name}: {self.named(_hints(member.fget)['return'])}")
            elif inspect.isroutine(member):
                self.add_call(f"{heading}.{name}".removesuffix(".__call__") + "()", getattr(kind, name))
            else:
                lines.append(name)

    def add_call(self, heading, function, skip=1):
        hints = _hints(function)
        self.entries[heading] = lines = []
        for place, parameter in enumerate(list(inspect.signature(function).parameters.values())[skip:], 1):
            hint = hints[parameter.name]
            if get_origin(hint) is typing.Unpack:
                lines += [f"{name}: {self.named(kind)}" for name, kind in get_type_hints(*get_args(hint)).items()]
                continue
            prefix = {parameter.POSITIONAL_OR_KEYWORD: f"{place}. ", parameter.VAR_POSITIONAL: "*"}
            default = getattr(parameter.default, "__name__", repr(parameter.default))
            given = "" if parameter.default is parameter.empty else f" = {default}"
            line = f"{prefix.get(parameter.kind, '')}{parameter.name}: {self.named(hint)}{given}"
            lines += [line] * (parameter.kind in prefix or parameter.name in _NAMES)
        lines.append(f"-> {self.named(hints['return'])}")

    def named(self, hint):
        origin, arguments = get_origin(hint), get_args(hint)
        if isinstance(hint, list):
            return f"[{', '.join(map(self.named, hint))}]"
        if origin in (Union, UnionType, Literal):
            names = sorted(map(repr if origin is Literal else self.named, arguments))
            return " | ".join(sorted(names, key="None".__eq__))
        if origin:
            return f"{origin.__name__}{self.named(list(arguments))}"
        if getattr(hint, "__module__", "").startswith("truffler"):
            self.mentioned.add(hint)
        return {None: "None", NoneType: "None", ...: "..."}.get(hint) or getattr(hint, "__name__", None) or hint._name


def _hints(function: Callable):
    return get_type_hints(function, localns={name: getattr(truffler, name) for name in truffler.__all__})


def python(folder):
    found = Python()
    with truffler.Collection(folder / "collection") as collection:
        found.add("python Collection", truffler.Collection, collection)
        found.add_call("python Collection()", truffler.Collection.__init__)
        collection._open(create=True)
        for name, member in vars(truffler.Collection).items():
            if isinstance(member, cached_property):
                found.add(f"python Collection.{name}", type(facade := getattr(collection, name)), facade)
    found.add_call("python read()", truffler.read, skip=0)
    for name in sorted({*truffler.__all__} - {"Collection", "read"}):
        found.add(f"python {name}", getattr(truffler, name))
    return found


def commands(command, name="truffler"):
    lines = []
    for parameter in command.params:
        if parameter.param_type_name == "argument":
            words = f"argument {len([line for line in lines if line[0] != '-']) + 1}"
        else:
            words = " ".join([*parameter.opts, *parameter.secondary_opts])
            words += "" if parameter.is_flag else " VALUE" * parameter.nargs
        words += "..." * (parameter.multiple or parameter.nargs < 0) + ", required" * parameter.required
        is_plain = parameter.default is False or parameter.default in (None, (), [])
        lines.append(words if is_plain else f"{words} = {parameter.default}")
    yield f"command {name}", lines
    for word, child in sorted(getattr(command, "commands", {}).items()):
        yield from commands(child, f"{name} {word}")


def agent():
    return [" ".join(action.option_strings) + " VALUE" * (action.nargs != 0) for action in _parser()._actions]


def rest(folder):
    home = CollectionFolders(folder / "served")
    with closing(Jobs(home, allow_private=False)) as jobs:
        description = create_app(home, Settings(), jobs).inner.openapi()
    schemas = description["components"]["schemas"]
    for path, methods in sorted(description["paths"].items()):
        for method, route in sorted(methods.items()) if _is_shown(path) else ():
            lines = [
                f"{one['in']} {_field(one['name'], one['schema'], one.get('required'))}"
                for one in route.get("parameters", ())
                if one["in"] != "path" and (one["name"] in _NAMES or one.get("required"))
            ]
            replies = {f"-> {status}": reply for status, reply in route["responses"].items() if status[0] == "2"}
            request = {"body": route["requestBody"]} if "requestBody" in route else {}
            for what, message in (request | replies).items():
                bodies = message.get("content", {}).items()
                lines += [line for media, body in bodies for line in _body(what, media, body, schemas)] or [what]
            yield f"rest {method.upper()} {path}", lines


def _body(what, media, body, schemas):
    """A body and its fields. Those of a type that Python exports are listed there."""
    schema = body.get("schema", {})
    yield f"{what} {media} {_shape(schema)}"
    name = schema.get("items", schema).get("$ref", "").rpartition("/")[2]
    if name and name not in truffler.__all__:
        for key, value in schemas[name].get("properties", {}).items():
            if key in _NAMES:
                yield f"{what} {_field(key, value, key in schemas[name].get('required', ()))}"


def _field(name, schema, required):
    default = "" if schema.get("default") is None else f" = {json.dumps(schema['default'])}"
    return f"{name}: {_shape(schema)}{', required' if required else default}"


def _shape(schema):
    if choices := [*map(_shape, schema.get("anyOf", ())), *map(json.dumps, schema.get("enum", ()))]:
        return " | ".join(sorted(choices))
    if "items" in schema:
        return f"[{_shape(schema['items'])}]"
    if name := schema.get("$ref", "").rpartition("/")[2]:
        return name if name in truffler.__all__ else "object"
    return schema.get("type", "any")


def tools():
    """The assistant reads each reply's own description, so only the tools and their arguments are promised."""
    found = Python()
    found.add("mcp tools", Tools)
    return {heading: [line for line in lines if line[0] != "-"] for heading, lines in sorted(found.entries.items())}


def describe():
    """The listing, and the types that Python's public calls mention."""
    with TemporaryDirectory() as folder:
        library = python(Path(folder))
        entries = library.entries | dict(commands(get_command(build()))) | {"command truffler-agent.pyz": agent()}
        entries |= dict(rest(Path(folder))) | tools()
    lines = (f"{heading}\n" + "".join(f"    {part}\n" for part in parts) for heading, parts in entries.items())
    return "".join(lines), library.mentioned


def promises(listing):
    found = set()
    for line in listing.splitlines():
        if not line.startswith(" "):
            heading = line
        found.add(line if line is heading else f"{heading}: {line.strip()}")
    return found


if __name__ == "__main__":
    listing, _ = describe()
    for lost in sorted(promises(LISTING.read_text(encoding="utf-8") if LISTING.exists() else "") - promises(listing)):
        print(f"No longer promised: {lost}")
    LISTING.write_text(listing, encoding="utf-8", newline="\n")
