"""Swagger UI, Redoc and similar viewers: pages that show a description which they load, or hold in a script."""

import json
import re
from contextlib import suppress
from typing import Any

from truffler.reading.services.json_yaml import as_dict, as_line, as_list, load
from truffler.reading.services.openapi import is_openapi

MARKS = ("swaggerui", "swagger-ui", "redoc", "rapi-doc", "elements-api", "api-reference", "createapireference")

_CALL = re.compile(r"SwaggerUI(?:Bundle)?\s*\(|Redoc\.init\s*\(|createApiReference\s*\(", re.I)
_VIEWER_URL = re.compile(
    r"""(?:\b(?:url|configUrl|specUrl|discoveryUrl)["']?\s*[:=]\s*(?:[\w.]*origin\s*\+\s*)?|Redoc\.init\s*\(\s*)"""
    r"""["'`](?:\$\{[\w.]*origin\})?([^"'`\s<>{}]{1,2000})["'`]"""
)
_QUOTED = re.compile(r"""["'`]([^"'`\s<>{}]{1,2000})["'`]""")
_LIKE_A_DESCRIPTION = re.compile(
    r"(?:(?:openapi|swagger|spec|api)[\w./-]{0,60}\.(?:json|ya?ml)|/api-docs|[?&]format=openapi)$", re.I
)
_HELD = re.compile(r"""(?:\b(?:spec|swaggerDoc|data|content)["']?\s*[:=]|Redoc\.init\s*\(|\A)\s*(?=\{)""")
_STATES_VERSION = re.compile(r"""\b(?:openapi|swagger)["']?\s*:\s*["']?[23]""")
# Swagger UI ships with this URL, and many sites override it elsewhere without taking it out.
_SAMPLE = re.compile(r"https?://petstore3?\.swagger\.io/")
_MAX_TRIES = 20


def urls_in_script(script: str) -> list[str]:
    """The URLs of descriptions, or of settings that list some, which a script hands to a viewer."""
    if not _CALL.search(script):
        return []
    found = (match[1].replace("\\/", "/") for match in _VIEWER_URL.finditer(script))
    return [url for url in dict.fromkeys(found) if not _SAMPLE.match(url)][:200]


def likely_urls(scripts: list[str]) -> list[str]:
    """For a viewer that is handed a variable. The scripts may name operations too, so the URL has to tell."""
    found = (match[1].replace("\\/", "/") for script in scripts for match in _QUOTED.finditer(script))
    return [url for url in dict.fromkeys(found) if _LIKE_A_DESCRIPTION.search(url) and not _SAMPLE.match(url)][:20]


def urls_in_settings(value: Any) -> list[str]:
    """The same, for the JSON file that Swagger UI's `configUrl` names."""
    settings = as_dict(value)
    entries = [settings, *as_list(settings.get("urls"))[:200]]
    return [url for entry in entries if (url := as_line(as_dict(entry).get("url"))) and not _SAMPLE.match(url)]


def embedded_openapi(script: str) -> dict[str, Any] | None:
    """The OpenAPI description that stands in a script."""
    if not _STATES_VERSION.search(script):
        return None
    for start, _ in zip(_HELD.finditer(script), range(_MAX_TRIES), strict=False):
        value = None
        with suppress(ValueError, RecursionError):
            value = json.JSONDecoder(strict=False).raw_decode(script, start.end())[0]
        # An object literal with bare keys is no JSON, but mostly is YAML.
        value = value or load(script[start.end() : start.end() + 2_000_000])[0]
        if is_openapi(value):
            return as_dict(value)
    return None
