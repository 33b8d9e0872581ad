from itertools import islice
from typing import Annotated

from typer import Option, Typer

from truffler.cli import output
from truffler.cli.options import DEFAULT_FOLDER, Folder, Json
from truffler.collection import Collection

commands = Typer()


@commands.command("list")
def list_documents(
    all: Annotated[bool, Option("--all", help="Also those that are not kept.")] = False,
    kinds: Annotated[
        list[str] | None, Option("--kinds", metavar="KINDS", help="Only content, listing, talk or machinery.")
    ] = None,
    limit: Annotated[int | None, Option(min=1, max=2**31, metavar="N", help="Only the first N.")] = None,
    folder: Folder = DEFAULT_FOLDER,
    json: Json = False,
) -> None:
    """List the kept documents, the best first.

    \b
      truffler list -c birds
      truffler list --all --kinds listing,talk -c birds
    """
    with Collection(folder) as collection:
        entries = list(islice(collection.entries(all=all, kinds=kinds or ()), limit))
    if not entries:
        output.note("There is no document to list." + ("" if all else " --all includes those that are not kept."))
    if json:
        for entry in entries:
            output.emit(entry)
    else:
        output.table(
            (f"#{e.id}", e.score, *(["kept" if e.kept else "not kept"] if all else []), e.kind, e.title[:60], e.url)
            for e in entries
        )
