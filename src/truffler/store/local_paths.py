"""The paths in the `file:` URLs of added files.

A member of a zip archive follows the archive's URL after `!/`, and a record follows its table's after `#`. Both
characters are percent-encoded within names.
"""

import re
from urllib.parse import unquote
from urllib.request import url2pathname

from truffler.types.document import UPLOADS


def is_local(url: str) -> bool:
    """Whether the URL names a file by its path on the machine where it was added."""
    return url.startswith("file:") and not url.startswith(UPLOADS)


def file_address(url: str) -> str:
    """The URL of the file on disk: for a member or a record, that of its zip archive or table."""
    return re.split("!/|#", url, maxsplit=1)[0]


def whole_path(url: str) -> str | None:
    """The absolute path of the file on disk, or None if the URL is not local."""
    if not is_local(url):
        return None
    path = file_address(url).removeprefix("file:")
    return url2pathname(path[2:] if path.startswith("///") else path)


def shown(url: str) -> str:
    """How a user names a file or a member of a zip archive: by its absolute path, or an upload by its URL."""
    path = whole_path(url)
    return url if path is None else path + unquote(url.removeprefix(file_address(url)))


def relative_path(url: str, root: str = "") -> str | None:
    """The part of a local URL below the folder whose URL is `root`, or else from the file's name on."""
    if not is_local(url):
        return None
    root = root.rstrip("/") + "/"
    start = len(root) if url.startswith(root) else file_address(url).rfind("/") + 1
    return unquote(url[start:])
