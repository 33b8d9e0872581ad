import re
import shlex
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from truffler.cli import crawl_display, output
from truffler.cli.contact import ask_for_contact
from truffler.cli.options import DEFAULT_FOLDER, Folder, Json, Model, Workers
from truffler.collection import Collection
from truffler.types.errors import UsageError
from truffler.types.starts import RankedSite

commands = Typer()

_SHOWN = 3


@commands.command()
def sites(
    topic: Annotated[str | None, Argument(metavar="TOPIC", help="By default, the collection's.")] = None,
    search_engine: Annotated[
        str | None, Option(metavar="URL|NAME", help="wikipedia (default), brave, a SearXNG or an OpenSearch address.")
    ] = None,
    query: Annotated[list[str] | None, Option(metavar="TEXT", help="A query of your own. Repeat it for more.")] = None,
    max_searches: Annotated[int, Option(min=1, metavar="N", help="Requests to the search engine, at most.")] = 10,
    limit: Annotated[int, Option(min=1, max=200, metavar="N", help="Sites to list.")] = 20,
    destination: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write the list to edit, for crawl --seed.")
    ] = None,
    pick: Annotated[str | None, Option(metavar="1,3-5|all", help="Crawl these without being asked.")] = None,
    max_pages: Annotated[int | None, Option(min=1, metavar="N", help="Requests for the crawl.")] = None,
    delay: Annotated[str | None, Option(metavar="SECONDS", help="Between requests to one site.  [default: 1]")] = None,
    contact: Annotated[str | None, Option(metavar="ADDRESS", help="Your address, for the User-Agent.")] = None,
    model: Model = None,
    workers: Workers = None,
    folder: Folder = DEFAULT_FOLDER,
    json: Json = False,
) -> None:
    """List the sites that have most on a topic, pick some, and search deep inside those.

    In a terminal it asks which to crawl. Otherwise it prints a file of seeds, from which you delete the others.

    \b
      truffler sites "coral reefs" -c reefs
      truffler sites "coral reefs" --search-engine http://localhost:8888 -o sites.txt
      truffler crawl "coral reefs" --seed sites.txt --scope domain --deep -c reefs
    """
    _picked(pick or "", limit)
    may_ask = sys.stdin.isatty() and sys.stdout.isatty() and not (json or destination)
    if (max_pages or workers) and not (pick or may_ask):
        raise UsageError("--max-pages and --workers are for the crawl of the sites picked. Give --pick too.")
    destination = None if destination == Path("-") else destination
    if not (contact or json):
        ask_for_contact([], searches_wikipedia="wikipedia" in (search_engine or "wikipedia").lower())
    with Collection(folder) as collection:
        with output.progress() as progress:
            found = collection.sites(
                topic,
                limit=limit,
                search_engine=search_engine,
                queries=query or (),
                max_searches=max_searches,
                contact=contact,
                delay=delay,
                model=model,
                progress=progress,
            )
        words = ["truffler", "crawl", *filter(None, [topic]), "--seed", str(destination or "FILE")]
        _show(
            found,
            shlex.join([*words, "--scope", "domain", "--deep", "-c", str(folder)]),
            destination,
            json,
            may_ask or bool(pick),
        )
        chosen = _picked(pick, len(found)) if pick else _ask(len(found)) if may_ask else []
        if not chosen:
            return
        given = {"max_pages": max_pages, "delay": delay, "contact": contact, "queries": query}
        policy: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
        with crawl_display.watching() as (watch, progress):
            seeds = [url for number in chosen for url in found[number - 1].seeds]
            policy |= {"scope": "domain", "deep": True}
            result = collection.crawl(
                topic, seeds=seeds, model=model, workers=workers, watch=watch, progress=progress, **policy
            )
    if json:
        output.emit(result)
    else:
        crawl_display.summarise(result, shlex.quote(str(folder)))


def _show(found: list[RankedSite], command: str, destination: Path | None, json: bool, is_numbered: bool) -> None:
    if destination:
        from truffler.export.destination import checked, opened

        with opened(checked(destination)) as stream:
            stream.write(_seed_file(found, command).encode())
        output.note(f"Delete the lines of the sites that you do not want from {destination}, then run: {command}")
    if json:
        for site in found:
            output.emit(site)
    elif is_numbered or destination:
        for number, site in enumerate(found, 1):
            output.say(f"{number:>3}  {site.url}  {_summary(site)}")
            output.say("\n".join(f"       {line}" for line in _evidence(site)))
    else:
        output.say(_seed_file(found, command).rstrip())


def _seed_file(found: list[RankedSite], command: str) -> str:
    """All of a site's addresses stand on one line, so that deleting it leaves none behind."""
    lines = ["# Delete the lines of the sites that you do not want, then run:", f"# {' '.join(command.split())}"]
    for site in found:
        lines += ["", f"# {_summary(site)}", *(f"#   {line}" for line in _evidence(site)), " ".join(site.seeds)]
    return output.safe("\n".join(lines)) + "\n"


def _summary(site: RankedSite) -> str:
    return f"score {site.score:.2f}, {output.count(len(site.evidence), 'page')} near the topic"


def _evidence(site: RankedSite) -> list[str]:
    return [f"{page.cosine:.2f}  {page.title[:70] or page.url}  ({page.found_by})" for page in site.evidence[:_SHOWN]]


def _ask(count: int) -> list[int]:
    while True:
        try:
            return _picked(
                input("Search deep inside which? Give numbers such as 1 3-5, or all; Enter for none: "), count
            )
        except UsageError as error:
            output.note(error)
        except EOFError:
            return []


def _picked(answer: str, count: int) -> list[int]:
    answer = re.sub(r"\s*[-–]\s*", "-", answer.strip().lower())
    if answer in ("all", "a", "none", "q"):
        return list(range(1, count + 1)) if answer.startswith("a") else []
    numbers: list[int] = []
    for part in re.findall(r"[^\s,;]+", answer):
        span = re.fullmatch(r"(\d{1,4})(?:-(\d{1,4}))?", part)
        if not span or not 1 <= int(span[1]) <= int(span[2] or span[1]) <= count:
            raise UsageError(f"{part!r} is not on the list. Give numbers from 1 to {count}, such as 1,3-5, or all.")
        numbers += range(int(span[1]), int(span[2] or span[1]) + 1)
    return list(dict.fromkeys(numbers))
