from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import truffler
from truffler.cli import output
from truffler.cli.contact import ask_for_contact
from truffler.cli.options import Between, Drop, Json, Select

commands = Typer()


@commands.command()
def read(
    source: Annotated[str, Argument(metavar="URL|FILE", show_default=False)],
    select: Select = None,
    between: Between = None,
    drop: Drop = None,
    ocr: Annotated[bool, Option("--ocr", help="Read a scan or an image with Tesseract.")] = False,
    contact: Annotated[str | None, Option(metavar="ADDRESS", help="Yours, for the User-Agent.")] = None,
    headers: Annotated[
        list[str] | None, Option("--header", metavar="'NAME: VALUE'", help="Sent to the page's site only.")
    ] = None,
    cookies: Annotated[Path | None, Option(metavar="FILE", help="A browser's cookies.txt.")] = None,
    json: Json = False,
) -> None:
    """Print a page's or a file's main text as Markdown, without a collection.

    \b
      truffler read https://example.org/article
      truffler read report.pdf > report.md
    """
    if not (contact or json) and "://" in source:
        ask_for_contact([source])
    result = truffler.read(
        source,
        select=select,
        between=between,
        drop=", ".join(drop) if drop else None,
        ocr=ocr,
        contact=contact,
        headers=headers or (),
        cookies=cookies,
    )
    if json:
        output.emit(result)
    else:
        output.say(result.markdown)
