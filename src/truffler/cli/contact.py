"""Asks for the user's contact, in a terminal, before a command's first request to Wikimedia."""

import re
import sys
from collections.abc import Iterable

from truffler.cli import output


def ask_for_contact(addresses: Iterable[str], *, searches_wikipedia: bool = False) -> None:
    """`addresses` are what the user has typed as places to fetch from. The answer is remembered for all commands."""
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        return
    from truffler.web import contact, urls

    typed = (urls.resolve(address if "://" in address else f"https://{address}") for address in addresses)
    if contact.default_contact() or not (searches_wikipedia or any(map(contact.is_wikimedia, filter(None, typed)))):
        return
    output.note("Wikimedia may refuse a crawler that names no contact. Yours would be sent to every site you crawl.")
    while answer := _answer():
        if re.fullmatch(r"\S+@\S+\.\S+|https?://\S+", answer):
            contact.remember_contact(answer)
            output.note(f"Remembered in {contact.contact_file()}.")
            return
        output.note("Give an address such as you@example.org or https://example.org/me.")


def _answer() -> str:
    try:
        return input("Your e-mail or web address (Enter for none): ").strip()
    except EOFError:
        return ""
