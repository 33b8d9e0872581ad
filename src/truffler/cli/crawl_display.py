"""Shows a crawl while it runs, and sums it up."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from truffler.cli import output
from truffler.cli.output import count
from truffler.types.block import BLOCK_REASONS, blocked
from truffler.types.crawl import CrawlProgress, CrawlResult, RefreshResult, Status, Stop, Watcher
from truffler.types.plugins import FieldCount, is_question
from truffler.types.progress import Progress

_ENDINGS: dict[Stop, tuple[str, str]] = {
    "max pages": ("the page budget is spent", "Run the same command again to go on with a new budget."),
    "max time": ("the time is up", "Run the same command again to go on."),
    "max storage": ("the storage limit is reached", "Raise --max-storage to go on."),
    "no links left": (
        "there are no links left to follow",
        "To find more, give another --seed, or a wider scope or limits.",
    ),
    "no start": ("the search engine gave nowhere to start", "Give other words, or a --seed."),
    "finds dried up": ("finds have dried up", "To go on even so, give --max-pages, or another --seed."),
    "hosts unreachable": (
        "the links that are left lead to hosts that do not answer",
        "Run it again later to try them.",
    ),
}


@contextmanager
def watching() -> Iterator[tuple[Watcher, Progress]]:
    try:
        with _display() as reporters:
            yield reporters
    except KeyboardInterrupt:
        output.note("Interrupted. What was fetched is stored; run the same command to go on.")
        raise


@contextmanager
def _display() -> Iterator[tuple[Watcher, Progress]]:
    """A live panel in a terminal, and otherwise a line every few seconds."""
    if not sys.stderr.isatty():
        due = output.IntervalTimer()
        with output.progress() as progress:
            yield (lambda state: output.note(_counts(state)) if due() else None), progress
        return
    from rich.live import Live

    with Live("Starting", console=output.console(stderr=True), transient=True, redirect_stdout=False) as live:
        yield lambda state: live.update(_panel(state)), lambda *step: live.update(output.step_line(*step))


def summarise(result: CrawlResult, folder: str) -> None:
    cause, advice = _ENDINGS[result.stopped]
    status = result.status
    if result.stopped == "no links left" and status.topic is None and status.policy.get("scope") == "path":
        advice = (
            "That is all under the seeds. --scope domain collects their whole sites, "
            "or with --max-depth 1 the pages that they link to."
        )
    output.say(f"Stopped: {cause}.")
    harvest = f" (harvest rate {result.kept / result.requests:.0%})" if result.requests and status.topic else ""
    output.say(f"{count(result.requests, 'request')} in {duration(result.seconds)}, {result.kept:,} kept{harvest}.")
    output.say(
        f"The collection keeps {status.kept:,} of {count(status.documents, 'document')}; {status.queued:,} queued."
    )
    _say_harvest(result)
    say_losses(status, most=5)
    for reason in filter(BLOCK_REASONS.__contains__, status.failed):
        output.say(f"{reason.capitalize()}: {blocked(reason).detail}")
    output.say(advice)
    if status.kept:
        steer = "review" if status.topic else 'topic "WORDS"'
        steps = ["list", 'search "WORDS"', "services" if status.policy.get("services") else steer, "export"]
        output.say("Next: " + ", ".join(f"truffler {step} -c {folder}" for step in steps))
    elif status.left_out or (status.documents and not status.topic):
        output.say(f"Nothing is kept yet. `truffler list --all -c {folder}` shows what was read.")
    elif status.documents:
        output.say(f"Nothing is kept yet. `truffler review -c {folder}` shows the nearest misses.")


def _say_harvest(result: CrawlResult) -> None:
    if result.sample:
        has_scores = result.status.topic is not None
        output.say("Some of them, from the best to the worst:" if has_scores else "Some of them:")
        output.table(((*[find.score] * has_scores, find.title[:70] or find.url) for find in result.sample), indent=2)
        output.say("Their main addresses:")
        output.table(((number, pattern) for pattern, number in result.patterns.items()), indent=2)


def summarise_refresh(result: RefreshResult) -> None:
    lists = {"new": result.new, "changed": result.changed, "gone": result.gone, "failed": result.failed}
    lists |= {"left the topic": result.off_topic} if result.off_topic else {}
    output.table(
        (what, f"{url} ({result.causes[url]})" if url in result.causes else url)
        for what, urls in lists.items()
        for url in urls
    )
    for change in result.operations:
        output.say(change)
    counts = [f"{len(urls):,} {what}" for what, urls in lists.items()] + [f"{result.unchanged:,} unchanged"]
    rest = {"not kept": result.not_kept, "not compared": result.not_compared}
    counts += [f"{number:,} {what}" for what, number in rest.items() if number]
    operations = f"; {count(len(result.operations), 'change')} to operations" if result.operations else ""
    early = "" if result.stopped in ("no links left", "interrupted", "stopped") else f" It {ending(result.stopped)}."
    output.say(f"{', '.join(counts)}{operations}; {count(result.requests, 'request')}.{early}")
    if result.failed:
        output.say("Pages that failed stay as they are stored, and the next refresh asks for them again.")


def say_losses(status: Status, most: int | None = None) -> None:
    if status.left_out:
        kinds = ", ".join(f"{kind} {number:,}" for kind, number in status.left_out.items())
        what = "On the topic" if status.topic else "Read"
        output.say(f"{what}, but left out by kind or address (see --kinds): {kinds}.")
    for label, counts in (("Skipped", status.skipped), ("Failed", status.failed)):
        if counts:
            shown = [f"{reason} {number:,}" for reason, number in counts.items()][:most]
            output.say(
                f"{label}: {', '.join(shown)}{', … (see `truffler status`)' if len(shown) < len(counts) else '.'}"
            )
    for host, problem in list(status.unreachable.items())[: most or 20]:
        output.say(f"Unreachable: {host}: {problem}")
    if status.unmatched:
        output.say(
            f"--select or --between matched no text in {count(status.unmatched, 'page')} of {status.documents:,}. "
            "Compare it with a page's source, which may lack what a browser's inspector shows."
        )
    say_fields(status.fields)
    if status.plugins:
        names = ", ".join(f"the {kind} {name}" for kind, name in status.plugins.items())
        output.say(f"Shaped by {names}" + (f", with {count(status.verdicts, 'verdict')}." if status.verdicts else "."))
    if status.needs_browser:
        from truffler.web.browser import unavailable

        is_off = status.policy.get("render") == "never"
        remedy = unavailable() or "Crawl with --render auto to render them." * is_off
        output.say(f"{count(status.needs_browser, 'page')} needed JavaScript to show any text. {remedy}".rstrip())


def say_fields(fields: list[FieldCount]) -> None:
    for field in fields:
        line = f"Field {field.name} ({field.rule}): found in {field.found:,} of {count(field.pages, 'kept page')}."
        if field.waiting:
            how = " with --judge-url and --judge-model" * is_question(field.rule)
            line = line if field.pages else f"Field {field.name} ({field.rule}): not yet looked for."
            line += f" Waiting for `truffler fields`{how}: {count(field.waiting, 'page')}."
        elif field.pages and not (field.found or is_question(field.rule)):
            line += " Compare the selector with a page's source. A question for a model must end in a question mark."
        output.say(line)


def ending(stop: str) -> str:
    return next((f"stopped: {cause}" for name, (cause, _) in _ENDINGS.items() if name == stop), stop)


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def _counts(state: CrawlProgress) -> str:
    fetched = f"{state.requests:,}" + (f" of {state.budget:,}" if state.budget else "")
    harvest = f"  harvest {state.harvest_rate:.0%}" if state.kept else ""
    return f"Fetched {fetched}  kept {state.kept:,}{harvest}  queued {state.queued:,}  {duration(state.seconds)}"


def _panel(state: CrawlProgress) -> Any:
    from rich.console import Group
    from rich.progress_bar import ProgressBar
    from rich.text import Text

    finds = [
        Text.assemble(
            ("  " if find.score is None else f"  {find.score:.2f} ", "green"),
            output.safe(find.title),
            (f"  {find.url}", "dim"),
            no_wrap=True,
            overflow="ellipsis",
        )
        for find in reversed(state.latest)
    ]
    return Group(Text(_counts(state), "bold"), ProgressBar(state.budget, state.requests, width=60), Text(), *finds)
