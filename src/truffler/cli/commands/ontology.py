import io
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from truffler.cli import output
from truffler.cli.options import DEFAULT_FOLDER, Folder, Json, Model, expand_wildcards
from truffler.collection import Collection
from truffler.types.errors import UsageError

if TYPE_CHECKING:
    from truffler.types.concept import Branch, Ontology

commands = Typer()
group = Typer(no_args_is_help=True, help="Add, show, learn, map and merge ontologies.")
commands.add_typer(group, name="ontology")

Destination = Annotated[
    Path | None,
    Option("--output", "-o", metavar="FILE", help="Write to a .ttl, .rdf, .jsonld, .owl or .txt (outline) file."),
]
Format = Annotated[
    str | None,
    Option("--format", "-f", metavar="skos|owl|outline", help="By default, as the file's name implies; or else SKOS."),
]
Force = Annotated[bool, Option("--force", help="Write over the file if it exists.")]
Other = Annotated[str | None, Option("--file", metavar="FILE", help="Take this ontology, not the collection's.")]


@group.command()
def add(
    source: Annotated[str, Argument(metavar="FILE|default", show_default=False)],
    merge: Annotated[bool, Option("--merge", help="Join it to the collection's ontology.")] = False,
    language: Annotated[str, Option(metavar="CODE", help="The language of the labels to show.")] = "en",
    folder: Folder = DEFAULT_FOLDER,
    json: Json = False,
) -> None:
    """Give the collection an ontology, in place of any that it has, and file the documents under it.

    FILE is SKOS, OWL or RDFS (as Turtle, RDF/XML or JSON-LD), OBO, or an indented outline.

    \b
      truffler ontology add subjects.ttl
      truffler ontology add default
      truffler ontology add additions.txt --merge
    """
    with Collection(folder) as collection, output.progress() as progress:
        ontology = collection.ontology.add(source, language=language, merge=merge, progress=progress)
    if json:
        output.emit({"name": ontology.name, "concepts": len(ontology), "top_concepts": len(ontology.roots)})
    else:
        output.say(f"{ontology.name}: {_size(ontology)}.")


@group.command()
def show(
    concept: Annotated[str | None, Argument(metavar="[CONCEPT]", show_default=False)] = None,
    depth: Annotated[int | None, Option(min=1, metavar="N", help="Show this many levels.")] = None,
    used: Annotated[bool, Option("--used", help="Leave out concepts that have no documents.")] = False,
    details: Annotated[bool, Option("--details", help="Show synonyms and definitions.")] = False,
    file: Other = None,
    folder: Folder = DEFAULT_FOLDER,
    json: Json = False,
) -> None:
    """Print the tree, with the number of documents in and under each concept.

    \b
      truffler ontology show --used
      truffler ontology show Biology --file default --details
    """
    if used and file is not None:
        raise UsageError("No document is filed under the ontology of --file. Leave out --used or --file.")
    with Collection(folder) as collection:
        tree = collection.ontology.tree(concept, depth=depth, source=file)
    shown = [branch for branch in tree if branch.documents or not used]
    if not shown:
        output.note("No document is filed under these concepts.")
    _print_tree(shown, json, counts=file is None, details=details)


@group.command()
def export(
    destination: Destination = None,
    format: Format = None,
    file: Other = None,
    folder: Folder = DEFAULT_FOLDER,
    json: Json = False,
) -> None:
    """Write the ontology as SKOS, OWL or an outline.

    \b
      truffler ontology export -o subjects.ttl
      truffler ontology export --file default -o mine.txt
    """
    _check(destination, format, json, force=True)
    with Collection(folder) as collection:
        _deliver(collection, file, destination, format, json)


@group.command()
def remove(folder: Folder = DEFAULT_FOLDER, json: Json = False) -> None:
    """Remove the collection's ontology. The documents stay.

    \b
      truffler ontology remove -c birds
    """
    with Collection(folder) as collection:
        collection.ontology.remove()
    if json:
        output.emit({"removed": True})
    else:
        output.say("The ontology is removed.")


@group.command()
def learn(
    extend: Annotated[bool, Option("--extend", help="Propose additions to the collection's ontology.")] = False,
    size: Annotated[int, Option(min=1, metavar="N", help="The most concepts to propose.")] = 200,
    destination: Destination = None,
    format: Format = None,
    force: Force = False,
    folder: Folder = DEFAULT_FOLDER,
    json: Json = False,
) -> None:
    """Draft a hierarchy of concepts from the kept documents.

    The collection does not change. Edit the draft, then add it.

    \b
      truffler ontology learn -o draft.txt && truffler ontology add draft.txt
      truffler ontology learn --extend -o more.ttl && truffler ontology add more.ttl --merge
    """
    _check(destination, format, json, force=force)
    with Collection(folder) as collection:
        with output.progress() as progress:
            ontology = collection.ontology.learn(size=size, extend=extend, progress=progress)
        _deliver(collection, ontology, destination, format, json)


@group.command("map")
def map_(
    source: Annotated[str, Argument(metavar="A", show_default=False)],
    target: Annotated[str, Argument(metavar="B", show_default=False)],
    sssom: Annotated[Path | None, Option(metavar="FILE", help="Write SSSOM to this file; - prints it.")] = None,
    model: Model = None,
    folder: Folder = DEFAULT_FOLDER,
    json: Json = False,
) -> None:
    """Find what in ontology A is equivalent to (=), narrower than (<) or broader than (>) something in B.

    \b
      truffler ontology map ours.ttl theirs.owl
      truffler ontology map ours.ttl default --sssom mappings.sssom.tsv
    """
    printed = str(sssom) == "-"
    if printed and json:
        raise UsageError("--json and --sssom - both print. Give --sssom a file, or leave one out.")
    with Collection(folder) as collection, output.progress() as progress:
        found = collection.ontology.map(
            source, target, sssom=sys.stdout if printed else sssom, model=model, progress=progress
        )
    if json:
        for correspondence in found:
            output.emit(correspondence)
    elif not sssom:
        output.table((one.source_label, one.relation, one.target_label, one.confidence, one.reason) for one in found)
    counts = Counter(one.relation for one in found)
    output.note(f"{counts['=']:,} equivalent, {counts['<']:,} narrower, {counts['>']:,} broader.")


@group.command()
def merge(
    sources: Annotated[list[str], Argument(metavar="A B...", show_default=False, callback=expand_wildcards)],
    destination: Destination = None,
    format: Format = None,
    force: Force = False,
    model: Model = None,
    folder: Folder = DEFAULT_FOLDER,
    json: Json = False,
) -> None:
    """Join ontologies into one that keeps every label and has no cycle.

    Equivalent concepts become one. Where the ontologies disagree, the earlier one holds.

    \b
      truffler ontology merge ours.ttl theirs.owl -o both.ttl
    """
    if len(sources) < 2:
        raise UsageError("Give two ontologies or more. To join one to the collection's: ontology add FILE --merge")
    _check(destination, format, json, force=force)
    with Collection(folder) as collection:
        with output.progress() as progress:
            ontology = collection.ontology.merge(*sources, model=model, progress=progress)
        _deliver(collection, ontology, destination, format, json)


def _check(destination: Path | None, format: str | None, json: bool, *, force: bool) -> None:
    """Refuses a wrong format, or a file that may hold someone's edits, before the long work, not after it."""
    from truffler.ontology.writing import checked_format

    checked_format(format, str(destination or ""))
    if json and format and str(destination or "-") == "-":
        raise UsageError("--json prints the tree, and --format something else. Leave one out, or give --output.")
    if destination and not force and (path := destination.expanduser()).is_file() and path.stat().st_size:
        raise UsageError(f"{destination} exists. Give another name, or --force to write over it.")


def _deliver(
    collection: Collection, source: "Ontology | str | None", destination: Path | None, format: str | None, json: bool
) -> None:
    ontologies = collection.ontology
    ontology = None if source is None else ontologies.read(source)
    if destination and str(destination) != "-":
        ontologies.export(destination, format=format, source=ontology)
        output.note(f"Wrote {destination}" + (f": {_size(ontology)}." if ontology else "."))
    elif not json and sys.stdout.isatty():
        ontologies.export(text := io.StringIO(), format=format or "outline", source=ontology)
        output.say(text.getvalue().removesuffix("\n"))
    elif not json:
        ontologies.export(sys.stdout, format=format, source=ontology)
    if json:
        _print_tree(ontologies.tree(source=ontology), json)


def _print_tree(tree: Iterable["Branch"], json: bool, counts: bool = False, details: bool = False) -> None:
    for branch in tree:
        if json:
            output.emit(branch)
            continue
        line = "  " * branch.depth + " | ".join((branch.label, *(branch.synonyms if details else ())))
        line += f" ({branch.documents:,})" * counts + " [also above]" * branch.repeated
        output.say(line + (f" -- {branch.definition}" if details and branch.definition else ""))


def _size(ontology: "Ontology") -> str:
    return f"{output.count(len(ontology), 'concept')}, {len(ontology.roots):,} at the top"
