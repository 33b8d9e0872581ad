import shlex
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from truffler.cli import output
from truffler.cli.options import DEFAULT_FOLDER, Folder, Json, Model, expand_wildcards
from truffler.collection import Collection
from truffler.types.errors import UsageError

commands = Typer()
group = Typer(no_args_is_help=True, help="Import bookmarks, and see which fit a topic.")
commands.add_typer(group, name="bookmarks")


@group.command("import")
def import_(
    sources: Annotated[
        list[str], Argument(metavar="FILE|URL|pinboard...", show_default=False, callback=expand_wildcards)
    ],
    service: Annotated[
        str | None, Option(metavar="linkding|mastodon|feed", help="What is at the address. Only then is a token sent.")
    ] = None,
    tag: Annotated[str | None, Option(metavar="TEXT", help="Only the bookmarks with this tag.")] = None,
    folder: Folder = DEFAULT_FOLDER,
    json: Json = False,
) -> None:
    """Import bookmarks from a browser's or a service's export, from a feed, or from the service itself.

    Tokens come from LINKDING_TOKEN, PINBOARD_TOKEN and MASTODON_TOKEN. The bookmarked pages are not fetched.

    \b
      truffler bookmarks import bookmarks.html pocket.csv -c birds
      truffler bookmarks import https://links.example.org --service linkding -c birds
      truffler bookmarks import https://mastodon.example/tags/birds -c birds
    """
    with Collection(folder) as collection, output.progress() as progress:
        result = collection.bookmarks.add(*sources, service=service, tag=tag, progress=progress)
    for problem in result.problems:
        output.note(f"truffler: {problem}")
    if json:
        output.emit(result)
    elif result.new or result.known or not result.problems:
        skipped = f", {result.skipped:,} skipped as no web address" if result.skipped else ""
        output.say(f"{output.count(result.new, 'new bookmark')}, {result.known:,} known{skipped}.")
        output.note(f'Next: truffler crawl "TOPIC" --bookmarks -c {shlex.quote(str(folder))}')
    if result.problems:
        raise Exit(1)


@group.command("list")
def list_(
    topic: Annotated[str | None, Argument(metavar="TOPIC", help="Only those that fit it, best first.")] = None,
    model: Model = None,
    folder: Folder = DEFAULT_FOLDER,
    json: Json = False,
) -> None:
    """List the imported bookmarks, or those that a crawl for a topic would start from, with the reasons.

    \b
      truffler bookmarks list "birds" -c birds
    """
    if model and topic is None:
        raise UsageError("--model is for ranking by a topic. Give a TOPIC too, or leave it out.")
    with Collection(folder) as collection:
        bookmarks = collection.bookmarks
        every, ranked = (list(bookmarks), []) if topic is None else ([], bookmarks.rank(topic, model=model))
    if json:
        for item in (*every, *ranked):
            output.emit(item)
        return
    output.table((bookmark.title[:50], bookmark.url, ", ".join(bookmark.tags)) for bookmark in every)
    for one in ranked:
        reasons = "; ".join(f"{signal.value * signal.weight:+.2f} {signal.reason}" for signal in one.signals)
        output.say(f"{one.score:.2f}  {one.bookmark.title[:80]}\n      {one.bookmark.url}\n      {reasons}")
    if not every and not ranked:
        output.note("No bookmark fits the topic." if topic else "There are no bookmarks. Import some first.")
