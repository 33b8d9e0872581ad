"""The URLs that would call an operation of a known service."""

import re
from collections import defaultdict

from truffler.types.service import ServiceDescription
from truffler.web import urls

_VARIABLE = re.compile(r"\{|%7B|^:|<|%3C", re.I)
_DESCRIPTION = re.compile(r"wsdl|[?&]xsd=|openapi|swagger|redoc|api-?docs", re.I)
_MANUAL = re.compile(r"/docs?\b|documentation|\.html?$", re.I)
_FORMAT = re.compile(r"\.(?:json|xml|csv|geojson)$", re.I)
_VALUE = re.compile(r"=[^&]*")


class Endpoints:
    def __init__(self) -> None:
        self._paths: dict[tuple[str, int], set[tuple[str | None, ...]]] = defaultdict(set)
        self._roots: dict[str, set[str]] = defaultdict(set)

    def __bool__(self) -> bool:
        return bool(self._paths or self._roots)

    def add(self, service: ServiceDescription, found_at: str) -> set[str]:
        """Returns the hosts at which it answers. One that names no endpoint answers where it is described."""
        hosts = set()
        stated = [url for endpoint in service.endpoints if (url := urls.resolve(endpoint, found_at))]
        for root in stated or [urls.resolve("/", found_at) or "http://invalid/"]:
            host, path = _split(root)
            hosts.add(host)
            if path:
                self._roots[host].add(path)
            for rest in ("", *(operation.path or operation.name for operation in service.operations)):
                steps = tuple(None if _VARIABLE.search(step) else step for step in _steps(f"{path}/{rest}"))
                # A path of variables alone would stand for every page of the site.
                if any(steps):
                    self._paths[host, len(steps)].add(steps)
        return hosts

    def is_call(self, url: str) -> bool:
        """A page of the manual may stand where a variable would, so it is a call only if an operation names it."""
        host, path = _split(url)
        # What a call asks for, as in ?q=swagger, says nothing of what answers.
        if _DESCRIPTION.search(f"{path}?{_VALUE.sub('=', url.partition('?')[2])}"):
            return False
        is_manual = _MANUAL.search(path) is not None
        if "?" in url and not is_manual and any(f"{path}/".startswith(f"{r}/") for r in self._roots.get(host, ())):
            return True
        return any(
            all(known in (None, step) for known, step in zip(pattern, steps, strict=True))
            and (not is_manual or self._names_manual(host, pattern))
            for steps in (_steps(path), _steps(_FORMAT.sub("", path)))
            for pattern in self._paths.get((host, len(steps)), ())
        )

    def _names_manual(self, host: str, pattern: tuple[str | None, ...]) -> bool:
        path = "".join(f"/{step or ''}" for step in pattern)
        return path not in self._roots.get(host, ()) and _MANUAL.search(path) is not None


def _split(url: str) -> tuple[str, str]:
    _, _, host, path = urls.without_session(url).partition("?")[0].split("/", 3)
    return host, f"/{path}".rstrip("/")


def _steps(path: str) -> list[str]:
    return [step for step in re.split("[?#]", path)[0].split("/") if step]
