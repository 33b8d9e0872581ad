"""The paths in the `file:` addresses of added files.

A member of a zip archive follows the archive's address after `!/`, and a record follows its table's after `#`. Both
characters are percent-encoded within names.
"""

import re
from urllib.parse import unquote
from urllib.request import url2pathname

from truffler.types.document import UPLOADS


def is_local(address: str) -> bool:
    """Whether the address names a file by its path on the machine where it was added."""
    return address.startswith("file:") and not address.startswith(UPLOADS)


def file_address(address: str) -> str:
    """The address of the file on disk: for a member or a record, that of its zip archive or table."""
    return re.split("!/|#", address, maxsplit=1)[0]


def whole_path(address: str) -> str | None:
    """The absolute path of the file on disk, or None if the address is not local."""
    if not is_local(address):
        return None
    path = file_address(address).removeprefix("file:")
    return url2pathname(path[2:] if path.startswith("///") else path)


def shown(address: str) -> str:
    """How a user names a file or a member of a zip archive: by its absolute path, or an upload by its URL."""
    path = whole_path(address)
    return address if path is None else path + unquote(address.removeprefix(file_address(address)))


def relative_path(address: str, root: str = "") -> str | None:
    """The part of a local address below the folder whose address is `root`, or else from the file's name on."""
    if not is_local(address):
        return None
    root = root.rstrip("/") + "/"
    start = len(root) if address.startswith(root) else file_address(address).rfind("/") + 1
    return unquote(address[start:])
