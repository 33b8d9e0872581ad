"""Persistent identifiers (handles, DOIs, ARKs, URNs): addresses at a resolver, which redirects to the work."""

import re

from truffler.web.urls import origin, resolve

_IN_PATH = re.compile(r"/(?:\d+(?:\.\d+)*/[^?]|ark:|urn:)", re.IGNORECASE)
_DOI = re.compile(r"(?:doi:\s*|info:doi/|urn:doi:)?(10\.\d{4,9}/\S+)", re.IGNORECASE)
_HANDLE = re.compile(r"(?:hdl:\s*|info:hdl/)(\d[\d.]*/\S+)", re.IGNORECASE)


def url_of(identifier: str) -> str | None:
    """The URL for a web address, a DOI or a handle, as library records write them."""
    for pattern, resolver in ((_DOI, "https://doi.org/"), (_HANDLE, "https://hdl.handle.net/")):
        if found := pattern.fullmatch(identifier):
            return resolve(resolver + found[1].replace("#", "%23").replace("?", "%3F"))
    return resolve(identifier)


def is_persistent(url: str) -> bool:
    """Told by the path, since many libraries run a resolver of their own."""
    return _IN_PATH.match(url, len(origin(url))) is not None


def is_doi(url: str) -> bool:
    return url.startswith("/10.", len(origin(url)))
