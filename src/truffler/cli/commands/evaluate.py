from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, cast

from typer import Argument, Option, Typer

from truffler.cli import output
from truffler.cli.options import DEFAULT_FOLDER, Folder, Json
from truffler.collection import Collection
from truffler.types.errors import UsageError
from truffler.types.evaluation import Measures, SearchMeasures
from truffler.types.hits import Rank

commands = Typer()

_HEADINGS = {"on_topic": "On topic", "f": "F", "g_mean": "G-mean", "auc": "AUC"}
_METHODS = "crawl (its keeping), filed (the stored concepts), or a method of `classify`. Repeat it to compare."


@commands.command()
def evaluate(
    labels: Annotated[Path | None, Argument(metavar="[LABELS]", show_default=False)] = None,
    label: Annotated[str | None, Option("--label", metavar="LABEL", help="Take one label against the rest.")] = None,
    methods: Annotated[list[str] | None, Option("--method", metavar="NAME", help=_METHODS)] = None,
    against: Annotated[list[Path] | None, Option(metavar="DIR", help="Compare with another collection.")] = None,
    at: Annotated[str | None, Option(metavar="N,N...", help="The page counts. By default, a few round ones.")] = None,
    plots: Annotated[Path | None, Option(metavar="DIR", help="Write harvest, precision-recall and ROC plots.")] = None,
    queries: Annotated[Path | None, Option(metavar="FILE", help="Evaluate search; LABELS are TREC judgements.")] = None,
    ranks: Annotated[list[str] | None, Option("--rank", metavar="NAME", help="hybrid, bm25, cosine or lsa.")] = None,
    cutoff: Annotated[int | None, Option(metavar="N", help="The hits that count. By default, 10.")] = None,
    folder: Folder = DEFAULT_FOLDER,
    json: Json = False,
) -> None:
    """Measure a crawl, a classifier or a search.

    LABELS is a table with the columns url (or id) and label. A label is yes or no, or a subject. A plain list
    names the relevant pages. With no file, your marks are the truth.

    \b
      truffler evaluate --plots plots/
      truffler evaluate relevant.txt -c focused --against breadth-first
      truffler evaluate labels.csv --method lsa --method lsa-ontology --at 500,1000
      truffler evaluate qrels.txt --queries queries.jsonl --rank hybrid --rank bm25
    """
    if queries and (labels is None or label or methods or against or at or plots):
        raise UsageError("With --queries, give the file of judgements, and no other option than --rank and --cutoff.")
    if not queries and (ranks or cutoff is not None):
        raise UsageError("--rank and --cutoff are for search. Give --queries too.")
    with Collection(folder) as collection, output.progress() as progress:
        evaluator = collection.evaluate
        rows: Sequence[Measures] | Sequence[SearchMeasures]
        if queries and labels:
            ways = cast(list[Rank], _listed(ranks) or ["hybrid"])
            rows = evaluator.search(
                queries, labels, ranks=ways, cutoff=10 if cutoff is None else cutoff, progress=progress
            )
        else:
            evaluation = evaluator(
                labels, label=label, methods=_listed(methods), against=against or (), at=_counts(at), progress=progress
            )
            rows = evaluation.rows
    if json:
        for row in rows:
            output.emit(row)
    elif queries:
        _show_searches(cast(Sequence[SearchMeasures], rows))
    else:
        _show(evaluation.rows, bool(against))
    if plots:
        _write(evaluator.plots(evaluation), plots)


def _listed(values: list[str] | None) -> list[str]:
    return [word for value in values or () for word in value.replace(",", " ").split()]


def _counts(text: str | None) -> list[int]:
    words = _listed([text or ""])
    if not all(word.isdecimal() and word[0] != "0" and len(word) < 12 for word in words):
        raise UsageError(f"--at takes page counts with commas between them, as in 500,1000, not {text}.")
    return list(map(int, words))


def _show(rows: Sequence[Measures], with_collection: bool) -> None:
    names = [name for name in Measures.__slots__ if any(getattr(row, name) is not None for row in rows)]
    names = [name for name in names if name != "collection" or with_collection]

    def cell(value: object, name: str) -> object:
        if isinstance(value, float):
            return f"{value:.4f}" if name == "fallout" else f"{value:.3f}"
        return "-" if value is None else value

    ordered = sorted(rows, key=lambda row: row.pages)
    cells = ([cell(getattr(row, name), name) for name in names] for row in ordered)
    output.table([[_HEADINGS.get(name, name.capitalize()) for name in names], *cells])


def _show_searches(rows: Sequence[SearchMeasures]) -> None:
    at = f"@{rows[0].cutoff}"
    cells = ([r.rank, r.queries, *(f"{value:.3f}" for value in (r.ndcg, r.map, r.precision, r.recall))] for r in rows)
    output.table([["Rank", "Queries", f"nDCG{at}", "MAP", f"Precision{at}", f"Recall{at}"], *cells])


def _write(plots: dict[str, str], folder: Path) -> None:
    from truffler.export.destination import checked, opened

    for name, svg in plots.items():
        with opened(checked(folder / f"{name}.svg")) as stream:
            stream.write(svg.encode())
    output.note(
        f"Wrote {', '.join(f'{name}.svg' for name in plots)} in {folder}." if plots else "There is nothing to plot."
    )
