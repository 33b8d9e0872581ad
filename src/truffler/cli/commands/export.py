import dataclasses
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from truffler.cli.options import DEFAULT_FOLDER, Folder, Json
from truffler.collection import Collection

commands = Typer()


@commands.command()
def export(
    path: Annotated[Path | None, Option("--output", "-o", metavar="PATH", help="Write here.")] = None,
    all: Annotated[bool, Option("--all", help="Every document that was read, kept or not.")] = False,
    folder: Folder = DEFAULT_FOLDER,
    json: Json = False,
) -> None:
    """Write the documents out."""
    from json import dumps

    with Collection(folder) as collection, ExitStack() as held:
        documents = collection.documents(all=all)
        stream = held.enter_context(path.open("w", encoding="utf-8")) if path else sys.stdout
        for document in documents:
            print(dumps(dataclasses.asdict(document)), file=stream)
