"""The options that `serve`, `user` and `mcp` share."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from truffler.cli.options import DEFAULT_FOLDER

if TYPE_CHECKING:
    from truffler.server.collection_folders import CollectionFolders

_MANY = Path("collections")

Served = Annotated[
    Path | None,
    Option(
        "--collection",
        "-c",
        metavar="DIR",
        help="A collection, or a folder of them.  [default: collections, or collection if only that exists]",
    ),
]
State = Annotated[
    Path | None,
    Option(metavar="DIR", help="Where accounts and jobs are kept.  [default: DIR/.server, or DIR.server for one]"),
]
AllowPrivate = Annotated[
    bool, Option("--allow-private", help="Let clients have this machine and its private networks crawled.")
]


def restrict_to_public(allow_private: bool) -> None:
    """Unless `allow_private`, limits this process and its children to public IP addresses."""
    from truffler.web.guard import PUBLIC_ONLY

    if not allow_private:
        os.environ[PUBLIC_ONLY] = "1"


def collections_of(folder: Path | None, state: Path | None) -> "CollectionFolders":
    from truffler.server.collection_folders import CollectionFolders

    return CollectionFolders(
        folder or (DEFAULT_FOLDER if DEFAULT_FOLDER.is_dir() and not _MANY.is_dir() else _MANY), state
    )
