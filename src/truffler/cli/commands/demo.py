import shlex
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from typer import Option, Typer

from truffler.cli import output
from truffler.cli.crawl_display import watching
from truffler.cli.options import Json, Model
from truffler.collection import Collection

commands = Typer()

_TOPIC = "internet protocols: sockets, HTTP, FTP and e-mail"
_QUERY = "send mail to a server"
_PAGES = 60


@commands.command()
def demo(
    folder: Annotated[
        Path | None, Option("--collection", "-c", metavar="DIR", help="Keep the collection here.")
    ] = None,
    model: Model = None,
    json: Json = False,
) -> None:
    """Crawl and search a site made from Python's own library, on this machine.

    \b
      truffler demo -c demo-collection
    """
    from truffler.demo import site

    with ExitStack() as stack:
        seed = stack.enter_context(site.serving())
        collection = stack.enter_context(Collection(folder or stack.enter_context(TemporaryDirectory())))
        output.note(f"Serving Python's {len(site.modules())} library modules as a site.\n")
        output.note(f'$ truffler crawl "{_TOPIC}" --seed {seed} --max-pages {_PAGES} --delay 0')
        with watching() as (watch, progress):
            result = collection.crawl(
                _TOPIC, seeds=[seed], max_pages=_PAGES, delay=0, model=model, watch=watch, progress=progress
            )
        hits = collection.search(_QUERY, limit=3)
        if json:
            for hit in hits:
                output.emit(hit)
            return
        names = sorted(document.url.removeprefix(seed) or "/" for document in collection.documents())
        output.say(f"Kept {result.kept} of the {result.requests} pages fetched: {', '.join(names)}")
        output.note(f'\n$ truffler search "{_QUERY}" --limit 3')
        for number, hit in enumerate(hits, 1):
            output.say(f"{number}. {hit.title}\n   {hit.url}\n   {' '.join(hit.snippet.text.split())}")
    where = (
        f"truffler status -c {shlex.quote(str(folder))}" if folder else "truffler demo -c DIR, to keep the collection"
    )
    output.note(f"\nNext: {where}")
