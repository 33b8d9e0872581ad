"""The user's contact: an address, sent in the User-Agent, at which a site's owner can reach them."""

import os
import re
from pathlib import Path

import platformdirs

from truffler.web.urls import host_of

VARIABLE = "TRUFFLER_CONTACT"
REMEDY = f"Give your address with --contact or in {VARIABLE}"

_WIKIMEDIA = re.compile(
    r"(?:.+\.)?(?:wik(?:i(?:pedia|media|data|source|books|quote|news|versity|voyage)|tionary)|mediawiki)\.org"
)


def contact_file() -> Path:
    return platformdirs.user_config_path("truffler") / "contact"


def default_contact() -> str | None:
    """The one in the environment, or else the remembered one. The variable, if set and empty, stands for none."""
    contact = os.environ.get(VARIABLE)
    if contact is None:
        try:
            contact = contact_file().read_text(encoding="utf-8-sig", errors="replace")
        except OSError:
            return None
    return " ".join(contact.split())[:200] or None


def remember_contact(contact: str) -> None:
    contact_file().parent.mkdir(parents=True, exist_ok=True)
    contact_file().write_text(f"{contact}\n", encoding="utf-8")


def is_wikimedia(url: str) -> bool:
    return _WIKIMEDIA.fullmatch(host_of(url)) is not None


def may_want_contact(url: str, refusal: bytes) -> bool:
    """Whether a 403 or 429, whose body starts with `refusal`, may be for the want of a contact."""
    return is_wikimedia(url) or re.search(rb"user[- ]agent|robots? policy", refusal, re.IGNORECASE) is not None
