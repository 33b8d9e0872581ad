from typer import Typer

from truffler.cli import output
from truffler.cli.options import DEFAULT_FOLDER, Folder, Json
from truffler.collection import Collection

commands = Typer()


@commands.command()
def search(query: str, limit: int = 10, folder: Folder = DEFAULT_FOLDER, json: Json = False) -> None:
    """Search the collection."""
    with Collection(folder) as collection:
        for hit in collection.search(query, limit=limit):
            if json:
                output.emit(hit)
            else:
                output.say(f"{hit.title}\n  {hit.url}\n  {hit.snippet.text}")
