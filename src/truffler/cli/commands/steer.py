import sys
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from truffler.cli import output
from truffler.cli.options import (
    DEFAULT_FOLDER,
    AlwaysKeep,
    Folder,
    Json,
    Judge,
    JudgeCalls,
    JudgeModel,
    JudgeUrl,
    KeepOnly,
    Kinds,
    LiteralTopic,
    Model,
    NeverKeep,
    Sense,
)
from truffler.collection import Collection
from truffler.types.crawl import TopicView
from truffler.types.document import Document
from truffler.types.errors import UsageError
from truffler.types.policy import Policy

commands = Typer()


@commands.command()
def topic(
    words: Annotated[str | None, Argument(metavar="[TOPIC]", help="A new topic.")] = None,
    threshold: Annotated[float | None, Option(metavar="0..1", help="The least score that is kept.")] = None,
    veto: Annotated[list[str] | None, Option(metavar="WORD", help="A word that must not count for the topic.")] = None,
    unwanted: Annotated[list[str] | None, Option("--not", metavar="TEXT", help="What the topic is not.")] = None,
    allow: Annotated[list[str] | None, Option(metavar="TEXT", help="Take back a veto, exclusion or example.")] = None,
    literal: LiteralTopic = None,
    kinds: Kinds = None,
    keep_only: KeepOnly = None,
    always_keep: AlwaysKeep = None,
    never_keep: NeverKeep = None,
    sense: Sense = None,
    model: Model = None,
    judge: Judge = None,
    folder: Folder = DEFAULT_FOLDER,
    json: Json = False,
) -> None:
    """Show how the topic is understood, or change it.

    After a change, what is stored is judged again without fetching.

    \b
      truffler topic -c birds
      truffler topic --veto aircraft --threshold 0.6 -c birds
      truffler topic "birds of prey" -c birds
      truffler topic --kinds content,talk --never-keep "/wiki/List_of" -c birds
    """
    if words == "none" and not literal:
        raise UsageError("A topic cannot be taken away. To keep pages whatever their scores, give --threshold 0.")
    with Collection(folder) as collection, output.progress() as progress:
        given = words, judge, threshold, literal, kinds, keep_only, always_keep, never_keep
        if any(value is not None for value in given) or veto or unwanted or allow or sense or model:
            before = collection.status().kept
            collection.topic.change(
                words,
                threshold=threshold,
                veto=veto or (),
                unwanted=unwanted or (),
                allow=allow or (),
                literal=literal,
                kinds=kinds,
                keep_only=keep_only,
                always_keep=always_keep,
                never_keep=never_keep,
                sense=sense,
                model=model,
                judge=judge,
                progress=progress,
            )
            _note_kept(collection, before)
            if collection.status().topic is None:
                return
        view, policy = collection.topic.view(), Policy().changed(collection.status().policy)
    if json:
        output.emit(view)
    else:
        _say_view(view, policy)


@commands.command()
def mark(
    names: Annotated[list[str], Argument(metavar="URL|FILE...", help="Addresses, or a list or spreadsheet of them.")],
    keep: Annotated[bool, Option("--keep", help="They are on the topic.")] = False,
    drop: Annotated[bool, Option("--drop", help="They are not.")] = False,
    clear: Annotated[bool, Option("--clear", help="Take earlier marks back.")] = False,
    column: Annotated[str | None, Option(metavar="NAME", help="The spreadsheet's column of addresses.")] = None,
    folder: Folder = DEFAULT_FOLDER,
    json: Json = False,
) -> None:
    """Keep or drop pages for good. Marks correct the judge and reorder the crawl, even a running one.

    \b
      truffler mark https://example.org/kiwi-fruit --drop -c birds
      truffler mark checked.xlsx --column Link --keep -c birds
    """
    if keep + drop + clear != 1:
        raise UsageError("Give one of --keep, --drop and --clear.")
    with Collection(folder) as collection, output.progress() as progress:
        before = collection.status().kept
        result = collection.topic.mark(*names, keep=None if clear else keep, column=column, progress=progress)
        for problem in result.problems:
            output.note(f"Not marked: {problem}")
        if json:
            output.emit(result)
        elif result.marked:
            left_out = f", {len(result.problems):,} not marked" if result.problems else ""
            output.say(f"Marked {output.count(len(result.marked), 'document')}{left_out}.")
            _note_kept(collection, before)
        elif not result.problems:
            output.note("truffler: Nothing was found to mark. Name documents, or a file that lists some.")
        if result.problems or not result.marked:
            raise Exit(1)


@commands.command()
def review(
    limit: Annotated[int, Option(min=1, max=1_000_000, metavar="N", help="How many pages.")] = 10,
    judge_url: JudgeUrl = None,
    judge_model: JudgeModel = None,
    judge_calls: JudgeCalls = None,
    folder: Folder = DEFAULT_FOLDER,
    json: Json = False,
) -> None:
    """Walk through the most doubtful pages, and keep or drop each.

    Without a terminal it lists them, for `truffler mark`. With --judge-url, a language model answers for you.

    \b
      truffler review -c birds
      truffler review --judge-url http://localhost:11434 --judge-model llama3.2 -c birds
    """
    with Collection(folder) as collection:
        before = collection.status().kept
        with output.progress() as progress:
            documents = collection.topic.review(
                limit, judge_url=judge_url, judge_model=judge_model, judge_calls=judge_calls, progress=progress
            )
        if json:
            for document in documents:
                output.emit(
                    {name: getattr(document, name) for name in ("id", "url", "title", "score", "kept", "verdict")}
                )
        elif judge_url:
            output.table(("kept" if d.kept else "dropped", d.url, d.verdict and d.verdict.reason) for d in documents)
            _note_kept(collection, before)
        elif not documents:
            output.note("There is nothing to review.")
        elif sys.stdin.isatty() and sys.stdout.isatty():
            _ask_about(collection, documents)
        else:
            output.table((d.score, "kept" if d.kept else "dropped", d.url, d.title[:60]) for d in documents)


def _ask_about(collection: Collection, documents: list[Document]) -> None:
    verdicts: dict[str, list[int]] = {"k": [], "d": [], "s": []}
    before = collection.status().kept
    try:
        for number, document in enumerate(documents, 1):
            now = "kept" if document.kept else "dropped"
            output.say(f"\n[{number}/{len(documents)}] {document.title}\n{document.url}  ({now}, {document.score:.2f})")
            output.say(document.description or document.text[:300])
            while (answer := input("[k]eep, [d]rop, [s]kip or [q]uit? ").strip().lower()[:1] or "s") not in "kdsq":
                pass
            if answer == "q":
                break
            verdicts[answer].append(document.id)
    except (KeyboardInterrupt, EOFError):
        output.say()
    with output.progress() as progress:
        for answer in ("k", "d"):
            collection.topic.mark(*verdicts[answer], keep=answer == "k", progress=progress)
    _note_kept(collection, before)


def _note_kept(collection: Collection, before: int) -> None:
    output.note(f"The collection now keeps {output.count(collection.status().kept, 'document')} ({before:,} before).")


def _say_view(view: TopicView, policy: Policy) -> None:
    rows = {
        "Topic": view.words,
        "Read as": "typed, word for word" if view.literal else view.wanted != view.words and view.wanted,
        "Kind": view.kind,
        "Threshold": f"{view.threshold:.2f}",
        "Kinds kept": ", ".join(policy.kinds),
        "Keep only": "  ".join(policy.keep_only),
        "Always keep": "  ".join(policy.always_keep),
        "Never keep": "  ".join(policy.never_keep),
        "Examples": "; ".join(view.examples),
        "Not": "; ".join(dict.fromkeys([*view.excluded, *view.unwanted])),
        "Vetoed": ", ".join(view.vetoed),
        "Concepts": "; ".join(view.concepts),
        "Widened by": ", ".join(view.widened),
        "Set against": "; ".join(view.contrast),
        "Telling words": ", ".join(view.telling_words),
        "Telling addresses": ", ".join(view.telling_addresses),
        "Rich sites": ", ".join(f"{site} ({kept} of {read})" for site, kept, read in view.rich_sites),
        "Marks": view.marks and str(view.marks),
    }
    output.table(row for row in rows.items() if row[1])
