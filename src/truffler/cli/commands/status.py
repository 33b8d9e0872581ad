from typing import Annotated

from typer import Argument, Typer

from truffler.cli import crawl_display, device_display, output
from truffler.cli.options import DEFAULT_FOLDER, Folder, Json
from truffler.collection import Collection
from truffler.types.policy import Policy
from truffler.types.signal import Signal

commands = Typer()


@commands.command()
def status(folder: Folder = DEFAULT_FOLDER, json: Json = False) -> None:
    """Show a collection's counts and rates, also while it is being crawled.

    \b
      truffler status -c birds
    """
    with Collection(folder) as collection:
        now = collection.status()
    if json:
        output.emit(now)
        return
    usual, policy = Policy().to_dict(), Policy().changed(now.policy).to_dict()
    rows = {
        "Topic": now.topic or (now.requests and "none, so pages are kept without a score"),
        "State": crawl_display.ending(now.state),
        "Policy": ", ".join(
            f"{name.replace('_', '-')} {' '.join(value) if isinstance(value, tuple) else value}"
            for name, value in policy.items()
            if value != usual[name] and name != "fields"
        ),
        "Kept": f"{now.kept:,} of {output.count(now.documents, 'document')}, {output.count(now.words, 'word')}",
        "Gone": now.gone and f"{now.gone:,}",
        "Requests": now.requests and f"{now.requests:,}, harvest rate {now.harvest_rate:.0%}",
        "Queued": now.requests and f"{now.queued:,}",
        "Left to find": now.requests and now.left_to_find is not None and f"about {now.left_to_find:,}",
        "Size": f"{now.size / 1e6:,.1f} MB",
        "Model": now.model,
    }
    output.table(row for row in rows.items() if row[1])
    crawl_display.say_losses(now)
    if now.devices:
        output.say()
        device_display.table(now.devices)


@commands.command()
def why(url: Annotated[str, Argument(metavar="URL")], folder: Folder = DEFAULT_FOLDER, json: Json = False) -> None:
    """Explain how an address was reached, and why it was kept, dropped or skipped.

    \b
      truffler why https://en.wikipedia.org/wiki/Kiwi -c birds
    """
    with Collection(folder) as collection:
        explanation = collection.why(url)
    if json:
        output.emit(explanation)
        return
    output.say(f"{explanation.url}\n{explanation.state.capitalize()}: {explanation.reason.rstrip('.')}.")
    output.say(f"Kind: {explanation.kind}.\n\nPath:" if explanation.kind else "\nPath:")
    steps = ((step.via, step.score, step.url, step.anchor and f'"{step.anchor[:60]}"') for step in explanation.path)
    output.table(steps, indent=2)
    _say_signals("What made the link's priority, in log odds", explanation.link_signals)
    _say_signals("What made the page's score, in log odds", explanation.page_signals)


def _say_signals(heading: str, signals: list[Signal]) -> None:
    if signals:
        output.say(f"\n{heading}:")
        output.table(((f"{signal.value * signal.weight:+.2f}", signal.reason) for signal in signals), indent=2)
