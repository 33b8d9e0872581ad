"""The bodies of posted forms. They are stored and edited URL-encoded, and become multipart only as they are sent."""

import secrets
from urllib.parse import parse_qsl

MULTIPART = "multipart:&"
"""Stands before the fields of a `multipart/form-data` form. No URL-encoded name holds a colon."""


def encode(body: str) -> tuple[str, bytes]:
    """The Content-Type and the bytes to send."""
    if not body.startswith(MULTIPART):
        return "application/x-www-form-urlencoded", body.encode()
    boundary, parts = secrets.token_hex(16), []
    # Latin-1 passes the bytes of the form's own encoding through unchanged.
    for name, value in parse_qsl(body.removeprefix(MULTIPART), keep_blank_values=True, encoding="latin-1"):
        quoted = name.translate({ord('"'): "%22", ord("\r"): "%0D", ord("\n"): "%0A"})
        parts.append(f'--{boundary}\r\nContent-Disposition: form-data; name="{quoted}"\r\n\r\n{value}\r\n')
    return f"multipart/form-data; boundary={boundary}", f"{''.join(parts)}--{boundary}--\r\n".encode("latin-1")
