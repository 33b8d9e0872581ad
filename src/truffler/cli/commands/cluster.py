from typing import Annotated

from typer import Option, Typer

from truffler.cli import output
from truffler.cli.options import DEFAULT_FOLDER, Folder, Json
from truffler.collection import Collection
from truffler.types.classification import ClusterMethod, PeerReport
from truffler.types.errors import UsageError

commands = Typer()


@commands.command()
def cluster(
    k: Annotated[int | None, Option("-k", metavar="N", help="How many. By default, as many as suit.")] = None,
    method: Annotated[
        ClusterMethod | None, Option(help="kmeans, the default, or pcp2p, which clusters among peers.")
    ] = None,
    probability: Annotated[
        float | None,
        Option(metavar="P", help="For pcp2p: how surely a document gets its best cluster, 0.5 to 1. By default 0.9."),
    ] = None,
    address: Annotated[
        str | None,
        Option("--cluster", metavar="ADDRESS", help="For pcp2p: a Dask scheduler, whose workers are the peers."),
    ] = None,
    show: Annotated[bool, Option("--show", help="List the clusters as they stand.")] = False,
    clear: Annotated[bool, Option("--clear", help="Remove the clusters.")] = False,
    folder: Folder = DEFAULT_FOLDER,
    json: Json = False,
) -> None:
    """Group the documents by likeness, and name each group.

    New documents then join the nearest cluster as they arrive.

    \b
      truffler cluster
      truffler cluster -k 12
      truffler cluster -k 100 --method pcp2p --cluster tls://scheduler.example:8786
      truffler search cluster:3
    """
    if any(given is not None for given in (k, method, probability, address)) + show + clear > 1:
        raise UsageError("--show and --clear make no clusters. Give one of them alone, or neither.")
    with Collection(folder) as collection, output.progress() as progress:
        clusters = collection.clusters
        if clear:
            clusters.clear()
        elif not show:
            clusters.make(k, method=method or "kmeans", probability=probability, cluster=address, progress=progress)
        found, report = list(clusters), clusters.report
    if json:
        for one in found:
            output.emit(one)
    elif found:
        output.table([("Cluster", "Documents", "Name"), *((one.number, one.documents, one.name) for one in found)])
    else:
        output.note("The collection has no clusters now. `truffler cluster` makes some.")
    if report and json:
        output.emit({"report": report})
    elif report:
        _show_report(report)


def _show_report(report: PeerReport) -> None:
    lost = f", {report.peers_lost:,} of them lost" if report.peers_lost else ""
    output.say(f"\n{output.count(report.rounds, 'round')} among {output.count(report.peers, 'peer')}{lost}.")
    if report.document_terms:
        terms = f"{report.document_terms} terms a document and {report.cluster_terms} a cluster"
        output.say(f"A probability of {report.probability:g} took {terms}.")
    else:
        output.say(f"For a probability of {report.probability:g}, these documents were compared with every cluster.")
    rows = [
        ("Comparisons", report.comparisons, "among the peers, with those that set the terms"),
        ("Each with each would take", report.comparisons_with_all, ""),
        ("Terms looked up", report.look_ups, ""),
        ("Summaries checked", report.summaries, ""),
        ("Messages", report.messages, ""),
        ("Bytes", report.bytes, ""),
    ]
    output.table(rows)
