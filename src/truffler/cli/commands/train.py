from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from truffler.cli import output
from truffler.cli.commands.classify import MethodOption, Threshold
from truffler.cli.options import DEFAULT_FOLDER, Folder, Json, Model
from truffler.collection import Collection
from truffler.types.errors import UsageError

commands = Typer()

_PROBLEMS_SHOWN = 10


@commands.command()
def train(
    file: Annotated[Path | None, Argument(metavar="FILE", show_default=False)] = None,
    method: MethodOption = None,
    threshold: Threshold = None,
    replace: Annotated[bool, Option("--replace", help="Drop the examples of earlier files.")] = False,
    forget: Annotated[bool, Option("--forget", help="Drop all examples, and give no file.")] = False,
    model: Model = None,
    folder: Folder = DEFAULT_FOLDER,
    json: Json = False,
) -> None:
    """Teach the classifier from a table of labelled texts.

    FILE is JSON Lines, CSV or a spreadsheet, with the columns label, text and title. Its rows do not become
    documents. Labels need no ontology, but are matched to its concepts if there is one.

    \b
      truffler train examples.jsonl
      truffler train catalogue.xlsx --method knn --replace
    """
    if forget == (file is not None):
        raise UsageError("Give either a file of examples or --forget.")
    if forget and (method or threshold is not None or replace or model):
        raise UsageError("--forget trains nothing. Leave out --method, --threshold, --replace and --model.")
    with Collection(folder) as collection, output.progress() as progress:
        classifier = collection.classify
        if file is None:
            count = classifier.forget(progress=progress)
        else:
            result = classifier.train(
                file, method=method, threshold=threshold, replace=replace, model=model, progress=progress
            )
    if file is None:
        output.emit({"forgotten": count}) if json else output.say(f"Forgot {output.count(count, 'example')}.")
    elif json:
        output.emit(result)
    else:
        for problem in result.problems[:_PROBLEMS_SHOWN]:
            output.note(f"Left out {problem}.")
        if more := result.problems[_PROBLEMS_SHOWN:]:
            output.note(f"Left out {len(more):,} more; --json lists them all.")
        matched = f", {result.matched:,} of them in the ontology" if result.matched else ""
        output.say(
            f"Trained {result.method} on {result.examples:,} examples of {len(result.labels):,} labels{matched}."
        )
