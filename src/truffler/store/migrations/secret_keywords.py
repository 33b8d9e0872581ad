"""Drops the keyphrases that format 1 took from a password or key in a URL within a document's text."""

import json
import sqlite3

from truffler.web.secrets import without_secrets


def upgrade(connection: sqlite3.Connection) -> None:
    query = "select document, text, keywords from bodies where instr(text, '=') or instr(text, '@')"
    changed = []
    for id, text, stored in connection.execute(query):
        if (public := without_secrets(text)) != text:
            keywords = [phrase for phrase in json.loads(stored) if phrase in public or phrase not in text]
            changed.append((json.dumps(keywords), id))
    connection.executemany("update bodies set keywords = ? where document = ?", changed)
