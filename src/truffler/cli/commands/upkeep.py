from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from truffler.cli import output
from truffler.cli.options import DEFAULT_FOLDER, Cluster, Folder, Json, Workers
from truffler.collection import Collection
from truffler.types.results import CheckResult, RereadResult

commands = Typer()

_LOSSES_SHOWN = 10
_REMEDIES = {
    "refresh": "`truffler refresh` fetches them again",
    "add": "add their files, or a backup, again",
    None: "as older versions, or pages that are gone, they are lost for good",
}


@commands.command()
def reread(
    workers: Workers = None, cluster: Cluster = None, folder: Folder = DEFAULT_FOLDER, json: Json = False
) -> None:
    """Read the stored documents again from the archive, as after an upgrade. Nothing is fetched.

    Marks and annotations stay. If it is interrupted, the same command goes on.

    \b
      truffler reread -c birds
    """
    with Collection(folder) as collection, output.progress() as progress:
        result = collection.reread(workers=workers, cluster=cluster, progress=progress)
    if json:
        output.emit(result)
    else:
        _tell_reread(result)
    raise Exit(bool(result.problems) and not (result.improved or result.unchanged))


def _tell_reread(result: RereadResult) -> None:
    moves = [f"{alias} -> {url}" for alias, url in result.moved.items()]
    lists = {"moved": moves, "no longer kept": result.no_longer_kept, "newly kept": result.newly_kept}
    output.table((what, url) for what, urls in lists.items() for url in urls)
    counts = {"read differently": result.improved, "as before": result.unchanged, "not read": len(result.problems)}
    others = [f"{len(urls):,} {what}" for what, urls in lists.items() if urls]
    output.say("; ".join([", ".join(f"{number:,} {what}" for what, number in counts.items()), *others]) + ".")


@commands.command()
def diff(
    name: Annotated[str, Argument(metavar="URL|DOC")],
    version: Annotated[int | None, Option(metavar="N", help="Compare with this version, not the one before.")] = None,
    folder: Folder = DEFAULT_FOLDER,
    json: Json = False,
) -> None:
    """Show how a document's main text has changed.

    \b
      truffler diff https://example.org/news -c birds
    """
    with Collection(folder) as collection:
        changes = collection.diff(name, version=version)
    if json:
        output.emit({"diff": changes})
    elif changes:
        output.say(changes)
    else:
        output.note("The text has not changed.")


@commands.command()
def remove(
    names: Annotated[list[str] | None, Argument(metavar="[URL|DOC]...")] = None,
    site: Annotated[
        list[str] | None, Option(metavar="HOST", help="Everything from this site and its subdomains.")
    ] = None,
    folder: Folder = DEFAULT_FOLDER,
    json: Json = False,
) -> None:
    """Delete documents for good, from the archive too. Crawls do not fetch them again.

    The path of a folder, table or zip archive that was added names all that came from it.

    \b
      truffler remove https://example.org/private.pdf -c birds
      truffler remove papers/drafts records.csv -c birds
      truffler remove --site example.org -c birds
    """
    with Collection(folder) as collection, output.progress() as progress:
        removed = collection.remove(*names or (), sites=site or (), progress=progress)
    if json:
        output.emit({"removed": len(removed)})
    else:
        output.say(f"Removed {output.count(len(removed), 'document')}.")


@commands.command()
def check(
    rebuild: Annotated[bool, Option("--rebuild", help="Build the index anew, even if it looks whole.")] = False,
    folder: Folder = DEFAULT_FOLDER,
    json: Json = False,
) -> None:
    """Verify the collection, mend what can be mended, and say what is lost.

    The exit status is 1 if damage remains.

    \b
      truffler check -c birds
    """
    with Collection(folder) as collection, output.progress() as progress:
        result = collection.check(rebuild=rebuild, progress=progress)
    if json:
        output.emit(asdict(result) | {"is_sound": result.is_sound})
    else:
        _tell(result)
    raise Exit(0 if result.is_sound else 1)


def _tell(result: CheckResult) -> None:
    for label, lines in (("mended", result.mended), ("damage", result.problems)):
        for line in lines:
            output.say(f"{label}  {line}")
    for remedy, advice in _REMEDIES.items():
        if losses := [loss for loss in result.losses if loss.remedy == remedy]:
            output.say(f"Originals missing: {len(losses):,}. Their text is kept; {advice}.")
            files = Counter(loss.file for loss in losses if loss.file and remedy)
            rows = [(output.count(number, "document"), "from", file) for file, number in files.items()]
            rows += [(f"#{x.document}", f"version {x.version}", x.url) for x in losses if x.file not in files]
            output.table(rows[:_LOSSES_SHOWN], indent=2)
            if len(rows) > _LOSSES_SHOWN:
                output.say("  … --json lists them all.")
    whole = f"{output.count(result.documents, 'document')} and {output.count(result.records, 'archived record')}"
    output.say(f"The collection is sound: {whole}." if result.is_sound else f"The rest can be used: {whole}.")


@commands.command()
def backup(
    destination: Annotated[Path, Argument(metavar="DEST", help="A new or empty folder.")],
    folder: Folder = DEFAULT_FOLDER,
    json: Json = False,
) -> None:
    """Copy the collection, even during a crawl, and verify the copy.

    \b
      truffler backup /mnt/safe/birds-monday -c birds
    """
    with Collection(folder) as collection, output.progress() as progress:
        result = collection.backup(destination, progress=progress)
    if json:
        output.emit(result)
    else:
        documents = output.count(result.documents, "document")
        output.say(f"Copied {documents} ({result.size / 1e6:,.1f} MB) to {result.folder}, and verified the copy.")
