import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from typer import Exit, Option, Typer

from truffler.cli import output
from truffler.cli.options import DEFAULT_FOLDER, Folder, Json
from truffler.collection import Collection
from truffler.export import formats
from truffler.types.errors import UsageError
from truffler.types.progress import silent
from truffler.types.view import PASSAGE_WORDS

commands = Typer()

_FORMATS = ", ".join(format.name for format in formats.FORMATS)


@commands.command()
def export(
    path: Annotated[
        Path | None, Option("--output", "-o", metavar="PATH", help="Write here, in the format that the suffix tells.")
    ] = None,
    format: Annotated[
        str | None, Option("--format", "-f", metavar="NAME", help=f"One of {_FORMATS}, or a plug-in.")
    ] = None,
    all: Annotated[bool, Option("--all", help="Every document that was read, even if dropped or gone.")] = False,
    fields: Annotated[str | None, Option(metavar="A,B", help="Only these fields, such as url,title,text.")] = None,
    query: Annotated[str | None, Option(metavar="TEXT", help="Only the documents that match this search.")] = None,
    since: Annotated[
        str | None, Option(metavar="WHEN", help="Only what is new or changed since a date, a time or an age (7d).")
    ] = None,
    parts: Annotated[
        str | None, Option(metavar="GRADES", help="Only the passages graded so: core, related, background.")
    ] = None,
    size: Annotated[
        int | None, Option(metavar="WORDS", help=f"The most words in a passage; {PASSAGE_WORDS} by default.")
    ] = None,
    overlap: Annotated[
        int | None, Option(metavar="WORDS", help="How much of the passage before it a passage may repeat.")
    ] = None,
    vectors: Annotated[bool, Option("--vectors", help="Add each row's embedding and the model's name.")] = False,
    sync: Annotated[
        bool, Option("--sync", help="For another index: --since then gives every change, and deletions too.")
    ] = False,
    folder: Folder = DEFAULT_FOLDER,
    json: Json = False,
) -> None:
    """Write the documents out, as JSON Lines or in another format.

    \b
      truffler export -o birds.jsonl
      truffler export -o birds.xlsx --fields url,title,keywords --since 7d
      truffler export -o notes --format markdown --parts core
      truffler export -o passages.jsonl --format passages --parts core,related
      truffler export -o passages.parquet --format passages --vectors --sync --since 1d
      truffler export -o kiwi.ris --query "kiwi type:pdf"
    """
    path = None if path == Path("-") else path
    chosen = formats.choose(format, path)
    if path is None and chosen.folder:
        raise UsageError(f"The format {chosen.name} is a folder of files. Name a new folder or a .zip with --output.")
    if path is None and json and chosen.media_type != "application/jsonl":
        raise UsageError("--json asks for JSON Lines, and --format for something else. Leave one out.")
    # A bar would be torn up by records that go to the same terminal.
    watching = nullcontext(silent) if path is None and sys.stdout.isatty() else output.progress()
    with Collection(folder) as collection, watching as progress:
        written = collection.export(
            path or (output.json_stream() if "json" in chosen.media_type else sys.stdout),
            format=chosen.name,
            all=all,
            fields=fields,
            query=query,
            since=since,
            parts=parts,
            size=size,
            overlap=overlap,
            vectors=vectors,
            sync=sync,
            progress=progress,
        )
        passages, failed = collection.export._passages, collection.export._failed
    if path and json:
        counts = {"documents": written} | ({"passages": passages} if chosen.has_passages else {})
        output.emit({**counts, "format": chosen.name, "output": path})
    elif path:
        cut = f"{output.count(passages, 'passage')} of " if chosen.has_passages else ""
        output.note(f"Wrote {cut}{output.count(written, 'document')} to {path}.")
    elif not (written or sync or failed):
        output.note("No document was written." + ("" if all else " --all includes those that were not kept."))
    raise Exit(bool(failed and not written))
