"""Corrects the settings that format 1 stored."""

import json
import re
import sqlite3
from typing import Any

_REPR = re.compile(
    r"<(?:(?:built-in|bound) )?(?:function|method|class|generator|re\.Pattern)\b.*>|<.* at 0x[0-9a-f]+>"
    r"|(?:re\.compile|functools\.partial|operator\.\w+|frozenset|dict_\w+)\(.*\)|\{'.*\}|b'.*'",
    re.IGNORECASE | re.DOTALL,
)


def upgrade(connection: sqlite3.Connection) -> None:
    # Format 1 stored the model "none" both when the user chose it and when no model could be downloaded.
    connection.execute(
        """insert or ignore into settings select 'model_fallback', '{"from_format_1": true}' from settings
        where name = 'model' and value = '"none"'"""
    )
    forget_enqueued_links(connection)
    drop_python_objects(connection)


def forget_enqueued_links(connection: sqlite3.Connection) -> None:
    """Has the next crawl go through the links of added documents again, since format 1 queued the nofollow ones too."""
    connection.execute("delete from settings where name = 'linked_up_to'")


def drop_python_objects(connection: sqlite3.Connection) -> None:
    """Drops from the policy what format 1 stored as the `repr` of a Python object, such as a function."""
    for (stored,) in connection.execute("select value from settings where name = 'policy'").fetchall():
        policy = json.loads(stored)
        for name in policy.keys() & {"include", "exclude", "queries"}:
            policy[name] = [text for text in policy[name] if not _is_repr(text)]
        for name in policy.keys() & {"search_engine", "select", "contact"}:
            policy[name] = None if _is_repr(policy[name]) else policy[name]
        connection.execute("update settings set value = ? where name = 'policy'", [json.dumps(policy)])


def _is_repr(value: Any) -> bool:
    return isinstance(value, str) and _REPR.fullmatch(value) is not None
