"""Files derived from a model, built once and shared by every process."""

import os
from collections.abc import Callable
from pathlib import Path

import platformdirs
import xxhash

from truffler.types.errors import TrufflerError


def cache_folder() -> Path:
    """Where things derived from a model are kept between runs."""
    return Path(os.environ.get("TRUFFLER_CACHE") or platformdirs.user_cache_dir("truffler"))


def derived_file(pattern: str, source: Path, build: Callable[[Path], None]) -> Path:
    """The cached file made from `source`. `pattern` is its name, with {} where the source's fingerprint goes.

    If it is missing, one process calls `build` with the path to write while the others wait. It appears whole or not
    at all.
    """
    source = source.resolve()
    path = cache_folder() / pattern.format(xxhash.xxh3_64_hexdigest(os.fsencode(f"{source} {source.stat().st_size}")))
    if path.exists() and path.stat().st_mtime >= source.stat().st_mtime:
        return path
    from filelock import FileLock

    draft = path.with_suffix(".draft")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if not path.exists() or path.stat().st_mtime < source.stat().st_mtime:
                try:
                    build(draft)
                    _publish(draft, path, source)
                finally:
                    draft.unlink(missing_ok=True)
    except OSError as error:
        raise TrufflerError(
            f"Cannot write to {path.parent} ({error.strerror or error}). Set TRUFFLER_CACHE to a folder with room."
        ) from error
    return path


def _publish(draft: Path, path: Path, source: Path) -> None:
    with draft.open("r+b") as file:
        os.fsync(file.fileno())
    # A source dated in the future would otherwise look newer than its product for ever.
    stamp = max(draft.stat().st_mtime, source.stat().st_mtime + 2)
    os.utime(draft, (stamp, stamp))
    draft.replace(path)
