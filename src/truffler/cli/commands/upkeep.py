from typing import Annotated

from typer import Argument, Option, Typer

from truffler.cli import output
from truffler.cli.options import DEFAULT_FOLDER, Folder, Json
from truffler.collection import Collection

commands = Typer()


@commands.command()
def diff(
    name: Annotated[str, Argument(metavar="URL|DOC")],
    version: Annotated[int | None, Option(metavar="N", help="Compare with this version, not the one before.")] = None,
    folder: Folder = DEFAULT_FOLDER,
    json: Json = False,
) -> None:
    """Show how a document's main text has changed.

    \b
      truffler diff https://example.org/news -c birds
    """
    with Collection(folder) as collection:
        changes = collection.diff(name, version=version)
    if json:
        output.emit({"diff": changes})
    elif changes:
        output.say(changes)
    else:
        output.note("The text has not changed.")


@commands.command()
def remove(
    names: Annotated[list[str] | None, Argument(metavar="[URL|DOC]...")] = None,
    site: Annotated[
        list[str] | None, Option(metavar="HOST", help="Everything from this site and its subdomains.")
    ] = None,
    folder: Folder = DEFAULT_FOLDER,
    json: Json = False,
) -> None:
    """Delete documents for good, from the archive too. Crawls do not fetch them again.

    \b
      truffler remove https://example.org/private.pdf -c birds
      truffler remove --site example.org -c birds
    """
    with Collection(folder) as collection, output.progress() as progress:
        removed = collection.remove(*names or (), sites=site or (), progress=progress)
    if json:
        output.emit({"removed": len(removed)})
    else:
        output.say(f"Removed {output.count(len(removed), 'document')}.")
