from typing import Annotated

from typer import Argument, Option, Typer

from truffler.cli import output
from truffler.cli.options import DEFAULT_FOLDER, Folder, Json
from truffler.collection import Collection
from truffler.types.classification import ClassifyResult, Method
from truffler.types.document import Document
from truffler.types.errors import UsageError

commands = Typer()

MethodOption = Annotated[Method | None, Option(help="How to classify, from now on. At first it is auto.")]
Threshold = Annotated[
    str | None,
    Option(metavar="0..1|none", help="The confidence that a concept needs, from now on. 'none' takes yours back."),
]

_SHOWN = 20


@commands.command()
def classify(
    documents: Annotated[list[str] | None, Argument(metavar="[DOCUMENT]...", show_default=False)] = None,
    labels: Annotated[
        list[str] | None, Option("--as", metavar="LABEL", help="File the documents here for good, and learn from it.")
    ] = None,
    clear: Annotated[bool, Option("--clear", help="Take back the documents' corrections.")] = False,
    method: MethodOption = None,
    threshold: Threshold = None,
    folder: Folder = DEFAULT_FOLDER,
    json: Json = False,
) -> None:
    """File documents under concepts, or correct where one is filed.

    With no examples, the ontology alone decides. New documents are then filed as they arrive. Name documents to
    see their concepts and the words behind them.

    \b
      truffler classify
      truffler classify --method knn --threshold 0.4
      truffler classify https://example.org/kiwi --as Birds --as "New Zealand"
    """
    if labels and clear:
        raise UsageError("Give either --as or --clear.")
    if (labels or clear) and not documents:
        raise UsageError("Name the documents to correct, as in: truffler classify kiwi.pdf --as Birds")
    with Collection(folder) as collection, output.progress() as progress:
        classifier = collection.classify
        ids = [collection.document(name).id for name in documents or ()]
        if labels or clear:
            classifier.correct(ids, labels or (), progress=progress)
        if not (labels or clear) or method or threshold is not None:
            result = classifier(method=method, threshold=threshold, progress=progress)
        named = list(map(collection.document, ids))
    for document in named:
        _show_document(document, json)
    if not named:
        output.emit(result) if json else _show_result(result)


def _show_document(document: Document, json: bool) -> None:
    if json:
        output.emit({name: getattr(document, name) for name in ("id", "url", "source_id", "concepts", "relation")})
        return
    output.say(f"#{document.id} {document.title or document.url}")
    rows = [(a.label, a.confidence, ", ".join(a.words)) for a in document.concepts]
    output.table(rows or [("No concept fits." if document.kept else "It is not kept, so it is not filed.",)], indent=2)


def _show_result(result: ClassifyResult) -> None:
    output.say(f"Filed {result.filed:,} of {output.count(result.documents, 'document')} by {result.method}.")
    sites = [
        (site.site, site.label, f"{site.share:.0%} of {output.count(site.pages, 'page')}") for site in result.sites
    ]
    for heading, rows in ("Concepts", list(result.labels.items())), ("Sites", sites):
        if rows:
            output.say(f"\n{heading}")
            output.table(rows[:_SHOWN], indent=2)
        if rows[_SHOWN:]:
            output.say(f"  and {len(rows) - _SHOWN:,} more, which --json lists")
