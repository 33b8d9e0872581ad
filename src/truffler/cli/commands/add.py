from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from truffler.cli import output
from truffler.cli.contact import ask_for_contact
from truffler.cli.options import (
    DEFAULT_FOLDER,
    Between,
    Cluster,
    Drop,
    Folder,
    Json,
    Model,
    Select,
    Workers,
    expand_wildcards,
)
from truffler.collection import Collection
from truffler.types.results import Problem

commands = Typer()


@commands.command()
def add(
    sources: Annotated[list[str], Argument(metavar="PATH|URL...", show_default=False, callback=expand_wildcards)],
    rows: Annotated[bool, Option("--rows", help="Make a document of each row of CSV, Excel and JSON tables.")] = False,
    ocr: Annotated[bool, Option("--ocr", help="Read scans and images with Tesseract.")] = False,
    select: Select = None,
    between: Between = None,
    drop: Drop = None,
    model: Model = None,
    workers: Workers = None,
    cluster: Cluster = None,
    folder: Folder = DEFAULT_FOLDER,
    json: Json = False,
) -> None:
    """Add files, folders, archives, records or single pages.

    Zip archives, WARC files and other collections are opened. JSON Lines files give a document for each record.
    Adding something again updates it.

    \b
      truffler add papers/ notes.docx https://example.org/report.pdf
      truffler add catalogue.xlsx --rows
    """
    if not json:
        ask_for_contact(source for source in sources if "://" in source)
    with Collection(folder) as collection, output.progress() as progress:
        result = collection.add(
            *sources,
            rows=rows,
            select=select,
            between=between,
            drop=", ".join(drop) if drop else None,
            ocr=ocr,
            model=model,
            workers=workers,
            cluster=cluster,
            progress=progress,
        )
    counts = {"new": len(result.new), "changed": len(result.changed), "unchanged": len(result.unchanged)}
    counts |= {"gone": len(result.gone)} if result.gone else {}
    if result.dropped:
        ids = " ".join(map(str, result.dropped[:20])) + " …" * (len(result.dropped) > 20)
        output.note(f"Dropped before, and so still left out: {ids}. `truffler mark --keep ID` brings one back.")
    if json:
        output.emit(counts | {"problems": result.problems})
    elif result.documents or not result.problems:
        left_out = f", {len(result.problems):,} not added" if result.problems else ""
        output.say(", ".join(f"{number:,} {name}" for name, number in counts.items()) + left_out + ".")
    if not result.documents or _lacks_one_of(sources, result.problems):
        if not result.problems:
            output.note("truffler: Nothing was found to add. Name files, or a folder that holds some.")
        raise Exit(1)


def _lacks_one_of(sources: list[str], problems: list[Problem]) -> bool:
    """Whether something that was named was left out as a whole, unlike a file in a folder or a row in a table."""
    from truffler.web.urls import resolve

    named = {name for source in sources for name in (source, str(Path(source)), resolve(source))}
    return any(problem.item in named or problem.reason in ("no such file", "not a web address") for problem in problems)
