"""Arrays that are kept beside the index only to save time, so that losing them is no error."""

import secrets
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np


def load(path: Path) -> dict[str, Any] | None:
    try:
        with np.load(path) as saved:
            return dict(saved)
    except (OSError, ValueError, EOFError, zipfile.BadZipFile):
        return None


def save(path: Path, arrays: dict[str, Any]) -> None:
    draft = path.with_stem(f"{path.stem}-{secrets.token_hex(4)}")
    with suppress(OSError):
        try:
            np.savez(draft, **arrays)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
