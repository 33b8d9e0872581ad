"""Checks the arguments of public calls against their annotations, before the call does anything."""

import inspect
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, wraps
from numbers import Integral, Real
from os import PathLike
from types import NoneType, UnionType
from typing import IO, Any, Literal, TypeVar, Union, Unpack, get_args, get_origin, get_type_hints

from truffler.types.arguments import require_unpacked
from truffler.types.errors import UsageError

_Class = TypeVar("_Class", bound=type)
_Function = TypeVar("_Function", bound=Callable[..., Any])

_NAMES: dict[Any, str] = {
    str: "text",
    int: "a whole number",
    float: "a number",
    bool: "True or False",
    NoneType: "None",
    PathLike: "a path",
    IO: "an open file",
    Callable: "a function",
}


def checked(kind: _Class) -> _Class:
    """Makes the class's public methods and setters raise `UsageError` for an argument of the wrong type."""
    for name, member in list(vars(kind).items()):
        if isinstance(member, property) and member.fset:
            setattr(kind, name, member.setter(checked_call(member.fset)))
        elif inspect.isfunction(member) and (name == "__call__" or not name.startswith("_")):
            setattr(kind, name, checked_call(member))
    return kind


def checked_call(function: _Function) -> _Function:
    if getattr(function, "is_checked", False):
        return function

    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        signature, hints = _declared(function)
        if any(parameter.kind is parameter.VAR_POSITIONAL for parameter in signature.parameters.values()):
            require_unpacked(function.__name__, arguments)
        bound = signature.bind(*arguments, **keywords)
        for name, value in bound.arguments.items():
            # The settings of a policy are checked as they are parsed.
            if name not in hints or get_origin(hints[name]) is Unpack:
                continue
            if signature.parameters[name].kind is inspect.Parameter.VAR_POSITIONAL:
                for item in value:
                    _require(name, item, hints[name])
            else:
                if isinstance(value, Iterator) and not hasattr(value, "read"):
                    bound.arguments[name] = value = list(value)
                _require(name, value, hints[name])
        return function(*bound.args, **bound.kwargs)

    vars(call)["is_checked"] = True
    return call  # type: ignore[return-value]


@cache
def _declared(function: Callable[..., Any]) -> tuple[inspect.Signature, dict[str, Any]]:
    # Annotations may name the public types without importing them.
    package = sys.modules["truffler"]
    names = {name: getattr(package, name) for name in package.__all__}
    return inspect.signature(function), get_type_hints(function, localns=names)


def _require(name: str, value: object, hint: Any) -> None:
    if not _fits(value, hint):
        # The value may be a password, so only its type is named.
        raise UsageError(f"{name} cannot be of type {_type_of(value)}. It must be {_described(hint)}.")


def _fits(value: Any, hint: Any) -> bool:
    origin, parts = get_origin(hint) or hint, get_args(hint)
    if origin in (Union, UnionType):
        # A document's name is its id or its text, and may also be the path of its file.
        return any(_fits(value, part) for part in parts) or ({int, str} <= set(parts) and isinstance(value, PathLike))
    if origin is Literal:  # The call itself says which choices there are.
        return isinstance(value, tuple(map(type, parts)))
    if origin is bool:
        return type(value).__name__ in ("bool", "bool_", "int") and value in (0, 1)
    if origin in (int, float):
        return isinstance(value, Integral if origin is int else Real) and not isinstance(value, bool)
    if origin is IO:
        return hasattr(value, "write")
    if origin is Mapping:
        return isinstance(value, Mapping) and all(_fits(k, parts[0]) and _fits(v, parts[1]) for k, v in value.items())
    if origin is tuple and ... not in parts:
        return isinstance(value, tuple | list) and len(value) == len(parts) and all(map(_fits, value, parts))
    if parts and issubclass(origin, Iterable):
        if isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable):
            return False
        return isinstance(value, Iterator) or all(_fits(item, parts[0]) for item in value)
    return origin is Any or isinstance(value, origin)


def _described(hint: Any) -> str:
    origin, parts = get_origin(hint) or hint, get_args(hint)
    if origin in (Union, UnionType):
        return ", or ".join(dict.fromkeys(map(_described, parts)))
    if origin is Literal:
        return " or ".join(map(repr, parts))
    if origin is Mapping:
        return f"a dict whose values are {_described(parts[1])}"
    if origin is tuple and ... not in parts:
        return f"({', '.join(map(_described, parts))})"
    if origin not in _NAMES and parts:
        return f"a list of which each is {_described(parts[0]).replace(', or', ' or')}"
    return _NAMES.get(origin) or f"of type {origin.__name__}"


def _type_of(value: object) -> str:
    items = sorted({type(item).__name__ for item in value}) if isinstance(value, list | tuple | set) else []
    return type(value).__name__ + (f" of {' and '.join(items)}" if items else "")
