from typing import Annotated

from typer import Option, Typer

from truffler.cli import output
from truffler.cli.options import DEFAULT_FOLDER, Folder, Json
from truffler.collection import Collection
from truffler.model.errors import UsageError

commands = Typer()


@commands.command()
def cluster(
    k: Annotated[int | None, Option("-k", metavar="N", help="How many. By default, as many as suit.")] = None,
    show: Annotated[bool, Option("--show", help="List the clusters as they stand.")] = False,
    clear: Annotated[bool, Option("--clear", help="Remove the clusters.")] = False,
    folder: Folder = DEFAULT_FOLDER,
    json: Json = False,
) -> None:
    """Group the documents by likeness, and name each group.

    New documents then join the nearest cluster as they arrive.

    \b
      truffler cluster
      truffler cluster -k 12
      truffler search cluster:3
    """
    if (k is not None) + show + clear > 1:
        raise UsageError("Give only one of -k, --show and --clear.")
    with Collection(folder) as collection, output.progress() as progress:
        clusters = collection.clusters
        if clear:
            clusters.clear()
        found = list(clusters) if show or clear else clusters.make(k, progress=progress)
    if json:
        for one in found:
            output.emit(one)
    elif found:
        output.table([("Cluster", "Documents", "Name"), *((one.number, one.documents, one.name) for one in found)])
    else:
        output.note("The collection has no clusters now. `truffler cluster` makes some.")
