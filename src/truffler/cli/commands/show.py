import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option, Typer

from truffler.cli import output
from truffler.cli.options import DEFAULT_FOLDER, Folder, Json
from truffler.collection import Collection
from truffler.export.records import FACTS, fact, record
from truffler.types.document import Document
from truffler.types.errors import UsageError
from truffler.types.view import Passage, View

commands = Typer()

_STYLES = {"core": "green", "related": "yellow", "background": "dim"}


@commands.command()
def show(
    name: Annotated[str, Argument(metavar="DOC", help="An address, a path, a record's id, or an id such as 12.")],
    version: Annotated[int | None, Option(metavar="N", min=1, help="An older version; the first is 1.")] = None,
    original: Annotated[bool, Option("--original", help="Write the original's bytes instead.")] = False,
    folder: Folder = DEFAULT_FOLDER,
    json: Json = False,
) -> None:
    """Print one document, with its passages marked as core, related or background.

    \b
      truffler show https://en.wikipedia.org/wiki/Kiwi
      truffler show 12 --version 1
      truffler show report.pdf --original > copy.pdf
    """
    if original and (json or sys.stdout.isatty()):
        raise UsageError("An original is written just as it came. Send it to a file: show DOC --original > FILE")
    with Collection(folder) as collection:
        viewer = collection.show
        if original:
            sys.stdout.buffer.write(viewer.original(name, version=version))
            return
        view = viewer(name, version=version)
    if json:
        shown = {name: getattr(view, name) for name in ("version", "versions", "topic_words")}
        older = {} if view.version == view.versions[-1].number else _older_text(view)
        output.emit(record(view.document) | older | shown | {"passages": list(map(asdict, view.passages))})
        return
    output.console().print(output.safe(view.document.title or view.document.source_id or "Untitled"), style="bold")
    output.say(view.document.url)
    output.say()
    output.table((label, text) for label, text in [*_facts(view.document), *_history(view), *_relevance(view)] if text)
    for passage in view.passages:
        _print(passage)


def _older_text(view: View) -> dict[str, object]:
    return {
        "text": "".join(passage.text for passage in view.passages),
        "markdown": "",
        "word_count": None,
        "hash": None,
    }


def _facts(document: Document) -> Iterator[tuple[str, str]]:
    kind = (
        f"#{document.id}",
        document.type,
        document.kind,
        document.language,
        output.count(document.word_count, "word"),
    )
    yield "Document", ", ".join(filter(None, kind))
    yield from (("DOI" if name == "doi" else name.capitalize(), fact(document, name)) for name in FACTS)
    yield "Description", document.description
    verdict = ("kept" if document.kept else "not kept") + ("" if document.mark is None else " by your mark")
    yield "Score", verdict if document.score is None else f"{document.score:.2f}, {verdict}"
    if given := document.verdict:
        yield "Verdict", f"{given.score:.2f} by {given.judge}. {given.reason}"
    yield "Keyphrases", ", ".join(document.keywords)
    yield "Concepts", ", ".join(f"{concept.label} ({concept.confidence:.2f})" for concept in document.concepts)
    yield "Cluster", "" if document.cluster is None else str(document.cluster)
    yield "Tags", ", ".join(document.tags)
    yield from (("Attribute", f"{name}: {'; '.join(values)}") for name, values in document.attributes.items())
    yield from (("Quotation", f"{name}: {words}") for name, words in document.quotations.items())
    yield from (("Note", note) for note in document.notes)


def _history(view: View) -> Iterator[tuple[str, str]]:
    document = view.document
    where = f" on {document.found_on}" if document.found_on else ""
    yield "Found", f"{_time(document.found_at)} ({document.via}{where})"
    yield "Copy of", f"#{document.duplicate_of}" if document.duplicate_of else ""
    yield "Gone", _time(document.gone_at) if document.gone_at else ""
    if excerpt := document.metadata.get("device_excerpt"):
        yield "Text only", f"from the device {excerpt['device']}; `truffler refresh` fetches the original"
    yield "Reservations", ", ".join(document.reservations)
    yield "SHA-256", document.hash
    for version in view.versions if len(view.versions) > 1 else ():
        yield f"Version {version.number}", _time(version.fetched_at) + " (shown)" * (version.number == view.version)


def _relevance(view: View) -> Iterator[tuple[str, str]]:
    grades = Counter(passage.grade for passage in view.passages)
    if None not in grades and grades:
        yield "Passages", ", ".join(f"{number} {grade}" for grade, number in grades.most_common())
        yield "Topic words", _counts(view.topic_words) or "none"


def _print(passage: Passage) -> None:
    from rich.text import Text

    console = output.console()
    console.print()
    if passage.grade:
        console.print(
            output.safe(f"[{passage.grade}] {_counts(passage.topic_words)}".rstrip()), style=_STYLES[passage.grade]
        )
    if passage.anchor:
        console.print(output.safe(passage.link), style="cyan")
    text, at = Text(style="dim" if passage.grade == "background" else ""), 0
    for start, end in passage.marks:
        text.append(output.safe(passage.text[at:start]))
        text.append(output.safe(passage.text[max(at, start) : end]), "bold underline")
        at = end
    text.append(output.safe(passage.text[at:].rstrip()))
    console.print(text)


def _counts(words: dict[str, int]) -> str:
    return ", ".join(f"{word} ×{number}" for word, number in words.items())


def _time(stamp: str) -> str:
    return f"{stamp[:10]} {stamp[11:16]} UTC"
