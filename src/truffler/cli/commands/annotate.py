import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option, Typer

from truffler.cli import output
from truffler.cli.options import DEFAULT_FOLDER, Folder, Json
from truffler.collection import Collection
from truffler.export.records import record
from truffler.types.annotation import Question, Sheet
from truffler.types.errors import TrufflerError, UsageError

if TYPE_CHECKING:
    from truffler.annotate.annotations import Annotations

commands = Typer()

Texts = list[str] | None

_FIELDS = ("id", "url", "source_id", "title", "description", "keywords", "tags", "notes", "attributes")
_MOST_PROPOSALS = 20
_KEYS = "Enter accepts, other text gives a value, - rejects, ? skips, and Ctrl-D stops. Each answer is saved at once."


@commands.command()
def annotate(
    name: Annotated[str, Argument(metavar="URL|DOC", help="An address, a path, a record's id, or an id such as 12.")],
    set: Annotated[Texts, Option(metavar="NAME=VALUE", help="Give an attribute. Repeat it for several values.")] = None,
    add: Annotated[Texts, Option(metavar="NAME=VALUE", help="Give an attribute one more value.")] = None,
    remove: Annotated[Texts, Option(metavar="NAME=VALUE", help="Take one value from an attribute.")] = None,
    accept: Annotated[Texts, Option(metavar="NAME", help="Accept the value that is proposed.")] = None,
    reject: Annotated[Texts, Option(metavar="NAME[=VALUE]", help="Turn down an attribute, or one value.")] = None,
    unreject: Annotated[Texts, Option(metavar="NAME[=VALUE]", help="Take back one rejection.")] = None,
    unset: Annotated[Texts, Option(metavar="NAME", help="Take back what was given or rejected.")] = None,
    tag: Annotated[Texts, Option(metavar="A,B", help="Add tags.")] = None,
    untag: Annotated[Texts, Option(metavar="A,B", help="Remove tags.")] = None,
    note: Annotated[Texts, Option(metavar="TEXT", help="Add a note.")] = None,
    unnote: Annotated[Texts, Option(metavar="N|TEXT", help="Remove a note.")] = None,
    questions: Annotated[int, Option(metavar="N", min=0, help="How many attributes the form asks for.")] = 5,
    folder: Folder = DEFAULT_FOLDER,
    json: Json = False,
) -> None:
    """See a document's keyphrases and proposed attributes, and annotate it.

    An address that the collection lacks is fetched and added. In a terminal, and with none of the options that write,
    it asks for the attributes most worth having.

    \b
      truffler annotate https://example.org/storms/ike.html
      truffler annotate 12 --set "Storm category=3" --accept Landfall --reject Author
      truffler annotate report.pdf --tag to-read --note "See table 2."
    """
    changes: dict[str, Any] = {
        "set": _values(set or []),
        "add": _values(add or []),
        "remove": _values(remove or []),
        "accept": accept,
        "unreject": [_pair(text) if "=" in text else text for text in unreject or ()],
        "reject": [_pair(text) if "=" in text else text for text in reject or ()],
        "unset": unset,
        "tag": _tags(tag),
        "untag": _tags(untag),
        "note": note,
        "unnote": unnote,
    }
    changes = {verb: texts for verb, texts in changes.items() if texts}
    with Collection(folder) as collection:
        id = _find_or_fetch(collection, name)
        annotations = collection.annotate
        notes = collection.document(id).notes if unnote else []
        if unnote:
            numbered = {str(number): text for number, text in enumerate(notes, 1)}
            changes["unnote"] = [text if text in notes else numbered.get(text, text) for text in unnote]
        if changes:
            annotations.edit(id, **changes)
        # Another editor may have changed the numbers since they were shown.
        for text in changes.get("unnote", ()):
            output.note(f"Removed the note: {text}")
        sheet = annotations(id, questions=questions)
        if json:
            own = ("terms", "meta_terms", "proposals", "form", "rejected")
            output.emit(record(sheet.document, _FIELDS) | {field: getattr(sheet, field) for field in own})
            return
        _print(sheet)
        if sheet.form and not changes and sys.stdin.isatty() and sys.stdout.isatty():
            _interview(annotations, sheet)


def _pair(text: str) -> tuple[str, str]:
    if pair := re.fullmatch("(.*?)=(.*)", text, re.DOTALL) or re.fullmatch("(.*?):(.*)", text, re.DOTALL):
        return pair[1], pair[2]
    raise UsageError(f"{text!r} has no value. Write it like --set 'Storm category=3'.")


def _values(texts: list[str]) -> dict[str, list[str]]:
    values = defaultdict(list)
    for name, value in map(_pair, texts):
        values[name].append(value)
    return values


def _tags(texts: Texts) -> list[str]:
    return [tag for text in texts or () for tag in text.strip(", ").split(",")]


def _find_or_fetch(collection: Collection, name: str) -> int:
    try:
        return collection.document(name).id
    except TrufflerError:
        if not name.lower().startswith(("http://", "https://")):
            raise
    added = collection.add(name, workers=1)
    if not added.documents:
        raise Exit(1)  # `add` has said why.
    return added.documents[0]


def _print(sheet: Sheet) -> None:
    document = sheet.document
    output.console().print(output.safe(document.title or document.source_id or "Untitled"), style="bold")
    output.say(f"{document.url}  (#{document.id})\n")
    output.table(row for row in _facts(sheet) if row[1])
    if sheet.proposals:
        output.say("\nProposed attributes")
        output.table([(p.name, _short(p.value), p.source) for p in sheet.proposals[:_MOST_PROPOSALS]], indent=2)
        if len(sheet.proposals) > _MOST_PROPOSALS:
            output.say(f"  and {len(sheet.proposals) - _MOST_PROPOSALS} more, which --json lists")
    if sheet.form:
        output.say("\nMost worth having")
        rows = [(q.name, q.content_value, q.query_value, q.proposal and _short(q.proposal.value)) for q in sheet.form]
        output.table([("Attribute", "Content value", "Query value", "Proposed"), *rows], indent=2)


def _facts(sheet: Sheet) -> Iterator[tuple[str, str]]:
    document = sheet.document
    yield "Description", document.description
    yield "Keyphrases", ", ".join(document.keywords)
    for label, terms in (("Terms in text", sheet.terms), ("Terms in meta tags", sheet.meta_terms)):
        yield label, ", ".join(f"{term} {count}" for term, count in terms.items())
    yield "Tags", ", ".join(document.tags)
    yield from (("Attribute", f"{name}: {'; '.join(values)}") for name, values in document.attributes.items())
    yield from (("Rejected", f"{name}: {value}" if value else name) for name, value in sheet.rejected)
    yield from ((f"Note {number}", note) for number, note in enumerate(document.notes, 1))


def _short(value: str) -> str:
    return value if len(value) <= 50 else value[:49] + "…"


def _interview(annotations: "Annotations", sheet: Sheet) -> None:
    id = sheet.document.id
    output.say(f"\n{_KEYS}")
    try:
        for question in sheet.form:
            while not _saved(annotations, id, _answer(question)):
                continue
        while not _saved(annotations, id, {"tag": _tags([text]) if (text := input("Tags: ").strip(", ")) else ()}):
            continue
        _saved(annotations, id, {"note": input("Note: ").strip() or ()})
    except EOFError:
        output.say()


def _answer(question: Question) -> dict[str, Any]:
    proposed = question.proposal.value if question.proposal else ""
    answer = (
        input(output.safe(f"{question.name} [{proposed}]: " if proposed else f"{question.name}: ")).strip() or proposed
    )
    if answer == "-":
        return {"reject": question.name}
    return {} if answer in ("", "?") else {"add": {question.name: answer}}


def _saved(annotations: "Annotations", id: int, changes: dict[str, Any]) -> bool:
    try:
        if any(changes.values()):
            annotations.edit(id, **changes)
    except UsageError as error:
        output.note(error)
        return False
    return True
