import sys
from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from truffler.cli import output
from truffler.cli.options import DEFAULT_FOLDER, Folder, Json
from truffler.collection import Collection
from truffler.types.errors import UsageError

commands = Typer()


@commands.command()
def report(
    path: Annotated[
        Path, Option("--output", "-o", metavar="FILE", help="Where to write it; - is standard output.")
    ] = Path("report.html"),
    folder: Folder = DEFAULT_FOLDER,
    json: Json = False,
) -> None:
    """Write one HTML page on how the corpus was made.

    It gives the topic, each run's seeds, policy and dates, what was left out and why, and what the corpus holds.

    \b
      truffler report -c birds -o birds.html
    """
    piped = path == Path("-")
    if piped and json:
        raise UsageError("--json prints JSON Lines, and the report is HTML. Name a file with --output.")
    with Collection(folder) as collection:
        collection.report(sys.stdout if piped else path)
    if json:
        output.emit({"output": path})
    elif not piped:
        output.note(f"Wrote {path}. Open it in a browser.")
