"""The errors that truffler raises on purpose. Each message is one line that names the cause and the remedy."""

import sys
from importlib.util import find_spec

EXTRAS = {
    "browser": "playwright>=1.50",
    "cluster": "distributed>=2026.1",
    "mcp": "mcp>=2.4,<3",
    "parquet": "pyarrow>=20",
    "notify": "apprise>=1.9",
}


class TrufflerError(Exception):
    """The job could not be done."""


class UsageError(TrufflerError, ValueError):
    """An argument is wrong, whatever the state of the collection or the network."""


class DamageError(TrufflerError):
    """Something stored cannot be read back. The message names the cause, and the remedy is added to it."""

    def __str__(self) -> str:
        return f"{super().__str__()}. Run `truffler check`, which mends what it can and says what is lost."


class UnreadableError(TrufflerError):
    """One item cannot be read. A batch reports it and goes on.

    `reason` is a short fixed phrase by which such items are counted ("encrypted"); the message gives the particulars.
    """

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(reason, detail)
        self.reason = reason
        self.detail = detail

    def __str__(self) -> str:
        return f"{self.reason}: {self.detail}" if self.detail else self.reason


def missing_extra(feature: str, extra: str) -> TrufflerError:
    """Its command names the extra's own package and this very Python, so it works however truffler was installed."""
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    # The environments that uv makes have no pip.
    install = f"{python} -m pip install" if find_spec("pip") else f"uv pip install --python {python}"
    return TrufflerError(f"{feature} needs the '{extra}' extra. To install it, run: {install} \"{EXTRAS[extra]}\"")


def require_text(*given: str) -> None:
    """Refuses the surrogates that stand for undecodable bytes, which SQLite and the index cannot take."""
    for text in given:
        if (shown := text.encode(errors="replace").decode()) != text:
            raise UsageError(f"{shown[:200]!r} has bytes that are not UTF-8. Write it in UTF-8, or leave them out.")
