import shlex
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option, Typer

from truffler.cli import output
from truffler.cli.commands.crawl import Cookies, Delay, Headers, MaxTime, has_only_failed
from truffler.cli.options import (
    DEFAULT_FOLDER,
    Cluster,
    Folder,
    Json,
    Judge,
    JudgeCalls,
    JudgeModel,
    JudgeUrl,
    UrlFilter,
    Workers,
)
from truffler.collection import Collection
from truffler.types.digest import Digest, News
from truffler.watching import wording

commands = Typer()
group = Typer(no_args_is_help=True, help="Save searches, whose new matches each digest reports.")
commands.add_typer(group, name="alert")

_LISTED = 20


@commands.command()
def watch(
    every: Annotated[
        str | None, Option(metavar="TIME", help="Between turns, such as 6h or 1d. Without it, one turn is taken.")
    ] = None,
    max_pages: Annotated[str | None, Option(metavar="N", help="Requests to make in a turn.  [default: 500]")] = None,
    max_time: MaxTime = None,
    delay: Delay = None,
    feed: Annotated[Path | None, Option(metavar="FILE", help="Keep an Atom feed of the digests in this file.")] = None,
    webhook: Annotated[
        str | None,
        Option(metavar="URL", envvar="TRUFFLER_WEBHOOK", help="Post digests here, signed by TRUFFLER_WEBHOOK_SECRET."),
    ] = None,
    notify: Annotated[
        list[str] | None,
        Option(metavar="URL", envvar="TRUFFLER_NOTIFY", help="Send digests to this Apprise URL. Repeatable."),
    ] = None,
    judge: Judge = None,
    url_filter: UrlFilter = None,
    judge_url: JudgeUrl = None,
    judge_model: JudgeModel = None,
    judge_calls: JudgeCalls = None,
    headers: Headers = None,
    cookies: Cookies = None,
    workers: Workers = None,
    cluster: Cluster = None,
    folder: Folder = DEFAULT_FOLDER,
    json: Json = False,
) -> None:
    """Keep the collection current, and tell what is new.

    A turn refreshes pages, looks for new ones, and leaves a digest. A quiet turn sends nothing.

    \b
      truffler watch --every 1d -c birds
      truffler watch --feed birds.atom -c birds    # one turn, as from cron
    """
    limits = {"max_pages": max_pages, "max_time": max_time, "delay": delay}
    options: dict[str, Any] = {name: value for name, value in limits.items() if value is not None}
    options |= {"feed": feed, "webhook": webhook, "notify": notify or (), "judge": judge, "url_filter": url_filter}
    options |= {"judge_url": judge_url, "judge_model": judge_model, "judge_calls": judge_calls}
    options |= {"headers": headers or (), "cookies": cookies, "workers": workers, "cluster": cluster}
    with Collection(folder) as collection:
        if every is None:
            with output.progress() as progress:
                digest = collection.watch(progress=progress, **options)
            _tell(digest, folder, json)
            is_unsent, refreshed = any(delivery.problem for delivery in digest.deliveries), collection.last_refresh()
            raise Exit(is_unsent or (refreshed is not None and has_only_failed(refreshed)))
        with suppress(KeyboardInterrupt):
            for digest in collection.watch.every(every, **options):
                _tell(digest, folder, json)


@commands.command()
def digests(
    id: Annotated[int | None, Argument(metavar="[N]", help="Show this digest whole.")] = None,
    limit: Annotated[int, Option(min=1, metavar="N", help="How many to list.")] = 20,
    all: Annotated[bool, Option("--all", help="List the quiet turns too.")] = False,
    folder: Folder = DEFAULT_FOLDER,
    json: Json = False,
) -> None:
    """List what the turns of `watch` have found, or show one digest.

    \b
      truffler digests -c birds
      truffler digests 12 -c birds
    """
    with Collection(folder) as collection:
        found = collection.watch.digests(limit, all=all) if id is None else [collection.watch.digest(id)]
    if json:
        for digest in found:
            output.emit(digest)
    elif id is not None:
        _show(found[0], folder, None)
    elif found:
        output.table((digest.id, _moment(digest), wording.headline(digest)) for digest in found)
    else:
        output.note("No turn has had news yet. `truffler watch` takes one.")


@group.command()
def add(query: Annotated[str, Argument(metavar="QUERY")], folder: Folder = DEFAULT_FOLDER, json: Json = False) -> None:
    """Save a search. What matches it now is not reported.

    \b
      truffler alert add "kiwi AND predator" -c birds
    """
    with Collection(folder) as collection:
        alert = collection.alerts.add(query)
    if json:
        output.emit(alert)
    else:
        output.say(f"Saved as alert {alert.id}. Each turn of `truffler watch` reports its new matches.")


@group.command("list")
def list_(folder: Folder = DEFAULT_FOLDER, json: Json = False) -> None:
    """List the saved searches.

    \b
      truffler alert list -c birds
    """
    with Collection(folder) as collection:
        alerts = list(collection.alerts)
    if json:
        for alert in alerts:
            output.emit(alert)
    elif alerts:
        output.table((alert.id, alert.query) for alert in alerts)
    else:
        output.note("No search is saved. `truffler alert add QUERY` saves one.")


@group.command()
def remove(
    name: Annotated[str, Argument(metavar="QUERY|N")], folder: Folder = DEFAULT_FOLDER, json: Json = False
) -> None:
    """Delete a saved search.

    \b
      truffler alert remove 2 -c birds
    """
    with Collection(folder) as collection:
        alert = collection.alerts.remove(name)
    if json:
        output.emit(alert)
    else:
        output.say(f"Removed the alert {alert.query}.")


def _tell(digest: Digest, folder: Path, json: bool) -> None:
    """A quiet turn prints no result, so cron sends no mail unless it is given standard error."""
    if json:
        output.emit(digest)
    elif digest.is_quiet:
        output.note(_title(digest))
    else:
        _show(digest, folder, _LISTED)
    print(end="", flush=True)


def _show(digest: Digest, folder: Path, most: int | None) -> None:
    def history(news: News) -> str:
        words = f"diff '#{news.id}' --version {news.since_version}" if news.since_version else f"show '#{news.id}'"
        return f"truffler {words} -c {shlex.quote(str(folder))}"

    output.say(_title(digest))
    for line in wording.lines(digest, history, most):
        output.say(line)
    for delivery in digest.deliveries:
        if not delivery.sent_at:
            output.say(f"Not sent by {delivery.channel}: {delivery.problem or 'it is waiting'}.")


def _title(digest: Digest) -> str:
    requests = output.count(digest.requests, "request")
    return f"Digest {digest.id}, {_moment(digest)}: {wording.headline(digest)}; {requests}."


def _moment(digest: Digest) -> str:
    return f"{datetime.fromisoformat(digest.ended_at).astimezone():%Y-%m-%d %H:%M}"
