import re
import sys
from contextlib import nullcontext
from pathlib import Path
from textwrap import indent
from typing import Annotated, Any

from typer import Argument, Option, Typer
from typer.core import TyperCommand

from truffler.cli import output
from truffler.cli.options import DEFAULT_FOLDER, Folder, Json
from truffler.collection import Collection
from truffler.types.errors import UsageError
from truffler.types.hits import Hit, Hits, Rank, Snippet
from truffler.types.progress import silent
from truffler.types.signal import Signal

commands = Typer()

_COPIES_SHOWN = 3


class _TakingExclusions(TyperCommand):
    """Reads `-word` as part of the query. Left alone, Typer would take -cat for `-c at`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        return super().parse_args(ctx, [f" {word}" if re.match(r"-[^-].", word) else word for word in args])


@commands.command(cls=_TakingExclusions)
def search(
    query: Annotated[list[str] | None, Argument(metavar="QUERY", show_default=False)] = None,
    passages: Annotated[bool, Option("--passages", help="Rank passages instead of documents.")] = False,
    wait: Annotated[
        float | None, Option(min=0, metavar="SECONDS", help="Read new passages for no longer than this, then answer.")
    ] = None,
    rank: Annotated[Rank, Option(help="How hits are ordered.")] = "hybrid",
    limit: Annotated[int, Option(min=0, metavar="N", help="How many hits to show.")] = 10,
    offset: Annotated[int, Option(min=0, metavar="N", help="How many hits to skip.")] = 0,
    rerank: Annotated[bool, Option("--rerank", help="Have a cross-encoder read the first 30 hits.")] = False,
    clusters: Annotated[
        int | None, Option(min=1, metavar="N", help="Look only in the N clusters nearest the query.")
    ] = None,
    like: Annotated[str | None, Option(metavar="DOC", help="Find documents like this one.")] = None,
    facets: Annotated[bool, Option("--facets", help="Count the hits by site, type, language, tag and more.")] = False,
    explain: Annotated[bool, Option("--explain", help="Show each hit's score parts and term frequencies.")] = False,
    queries: Annotated[Path | None, Option(metavar="FILE", help="Print a TREC run for a table of queries.")] = None,
    embedder: Annotated[
        str | None, Option(metavar="NAME", help="An installed plug-in that embeds in the model's place, or 'none'.")
    ] = None,
    folder: Folder = DEFAULT_FOLDER,
    json: Json = False,
) -> None:
    """Search the collection by words and by meaning.

    A query may hold "phrases", AND, OR, NOT, -word, brackets, prefix*, and the filters site: type: kind: lang: tag:
    concept: device: cluster: title: date: after: before: found: and any attribute's name. Put single quotes around
    all of it.

    \b
      truffler search "flightless birds of New Zealand"
      truffler search '"nesting season" -penguin site:example.org date:2020..2024'
      truffler search 'camera zoom:>3' --facets
      truffler search --passages "how long does the egg take to hatch"
      truffler search --like report.pdf
      truffler search --queries queries.jsonl --limit 100 > run.txt
    """
    text = " ".join(query or [])
    if queries and (query or like or facets or explain or offset or json or wait is not None):
        raise UsageError(
            "--queries prints a TREC run, and goes only with --passages, --rank, --limit, --rerank and --clusters."
        )
    if like and (rerank or clusters or embedder or passages or wait is not None or rank != "hybrid"):
        raise UsageError(
            "--like has an order of its own. Leave out --passages, --rank, --rerank, --clusters and --embedder."
        )
    if not (text.strip() or like or queries or facets):
        raise UsageError('Say what to search for, as in: truffler search "flightless birds"')
    watching = output.progress() if passages else nullcontext(silent)
    with Collection(folder, embedder=embedder) as collection, watching as progress:
        if queries:
            for line in collection.search.run(
                queries, rank=rank, limit=limit, rerank=rerank, clusters=clusters, passages=passages, progress=progress
            ):
                output.say(line)
            return
        if like:
            hits = collection.search.like(like, text, limit=limit, offset=offset, facets=facets, explain=explain)
        else:
            hits = collection.search(
                text,
                rank=rank,
                limit=limit,
                offset=offset,
                rerank=rerank,
                clusters=clusters,
                facets=facets,
                explain=explain,
                passages=passages,
                wait=wait,
                progress=progress,
            )
    _show(hits, offset, json)


@commands.command()
def similarity(
    first: Annotated[str, Argument(metavar="DOC", show_default=False)],
    second: Annotated[str, Argument(metavar="DOC", show_default=False)],
    folder: Folder = DEFAULT_FOLDER,
    json: Json = False,
) -> None:
    """Say how alike two documents are, from 0 to 1.

    \b
      truffler similarity report.pdf https://example.org/kiwi
    """
    with Collection(folder) as collection:
        result = collection.search.similarity(first, second)
    if json:
        output.emit(result)
        return
    output.say(f"Similarity {result.score:.3f}")
    _show_parts(result.parts)
    if result.terms:
        output.say(f"    Shared terms: {', '.join(result.terms)}")


@commands.command("queries")
def show_queries(
    start: Annotated[str | None, Argument(metavar="[START]", help="Complete this.", show_default=False)] = None,
    attributes: Annotated[bool, Option("--attributes", help="Count the attributes searched by.")] = False,
    record: Annotated[bool | None, Option("--on/--off", help="Turn the log on or off.", show_default=False)] = None,
    clear: Annotated[bool, Option("--clear", help="Delete the log.")] = False,
    limit: Annotated[int, Option(min=1, max=1_000_000, metavar="N", help="How many to show.")] = 20,
    folder: Folder = DEFAULT_FOLDER,
    json: Json = False,
) -> None:
    """Show the most frequent queries, complete one, or turn the query log off.

    \b
      truffler queries
      truffler queries "flightl"
      truffler queries --off --clear
    """
    is_change = clear or record is not None
    if (start is not None) + attributes + is_change > 1:
        raise UsageError("Give only one of START, --attributes, and a change to the whole log (--on, --off, --clear).")
    with Collection(folder) as collection:
        log = collection.queries
    if is_change:
        log.enabled = log.enabled if record is None else record
        if clear:
            log.clear()
        if json:
            output.emit({"enabled": log.enabled})
        output.note(f"The query log is {'empty and ' * clear}{'on' if log.enabled else 'off'}.")
    elif start is not None:
        for completion in log.completions(start, limit):
            (output.emit if json else output.say)({"query": completion} if json else completion)
    else:
        counts = list((log.attributes() if attributes else log.frequent(limit)).items())[:limit]
        if json:
            for text, times in counts:
                output.emit({"attribute" if attributes else "query": text, "times": times})
        else:
            output.table((times, text) for text, times in counts)
        if not counts:
            output.note("The log holds none." if log.enabled else "The log is off. Turn it on with --on.")


def _show(hits: Hits, offset: int, json: bool) -> None:
    for place, hit in enumerate(hits, offset + 1):
        if json:
            output.emit(hit)
        else:
            _show_hit(place, hit)
    if json and hits.facets:
        output.emit({"total": hits.total, "facets": hits.facets})
    elif hits.facets:
        from truffler.search.syntax import written

        for name, counts in hits.facets.items():
            output.say(f"{name}: " + ", ".join(f"{written(value)} ({count:,})" for value, count in counts.items()))
    sys.stdout.flush()
    shown = f"{offset + 1:,} to {offset + len(hits):,} of " if 0 < len(hits) < hits.total else ""
    output.note(f"{shown}{output.count(hits.total, 'hit')}." if hits.total else "Nothing matches.")
    if hits.pending:
        output.note(f"Not yet read in full: {output.count(hits.pending, 'document')}. Search without --wait to finish.")
    if hits.suggestion:
        output.note(f"Did you mean: {hits.suggestion}")


def _show_hit(place: int, hit: Hit) -> None:
    name = " ".join((hit.title or hit.source_id or hit.url).split())
    title = f"{place:>2}. " + " › ".join([name, *(heading for heading in hit.headings if not name.startswith(heading))])
    copies = f", and {output.count(len(hit.copies), 'copy', 'copies')}" if hit.copies else ""
    source = f"    {hit.link} (#{hit.id}{copies})"
    for id, url in zip(hit.copies[:_COPIES_SHOWN], hit.copy_urls, strict=False):
        source += f"\n    {url} (#{id})"
    if len(hit.copies) > _COPIES_SHOWN:
        source += "\n    " + " ".join(f"#{id}" for id in hit.copies[_COPIES_SHOWN:])
    shown = Snippet(hit.passage.text) if hit.passage else hit.snippet
    if sys.stdout.isatty():
        _show_styled(title, source, shown)
    else:
        marked = "".join(f"**{text}**" if lit else text for text, lit in shown.pieces())
        output.say(f"{title}\n{source}\n" + indent(marked, "    "))
    if hit.explanation:
        output.say(f"    Score {hit.score:.3f}")
        _show_parts(hit.explanation.parts)
        if hit.explanation.terms:
            output.say("    Terms: " + ", ".join(f"{term} {count}" for term, count in hit.explanation.terms.items()))
    output.say()


def _show_styled(title: str, source: str, snippet: Snippet) -> None:
    from rich.padding import Padding
    from rich.text import Text

    console = output.console()
    console.print(output.safe(title), style="bold")
    console.print(output.safe(source), style="cyan")
    marked = Text.assemble(*((output.safe(text), "bold yellow" if lit else "") for text, lit in snippet.pieces()))
    console.print(Padding(marked, (0, 0, 0, 4), expand=False), soft_wrap=False)


def _show_parts(parts: tuple[Signal, ...]) -> None:
    for part in parts:
        output.say(f"      {part.value * part.weight:6.3f} = {part.value:.3f} × {part.weight:.3f}  {part.reason}")
