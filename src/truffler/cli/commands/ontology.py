from typing import Annotated

from typer import Argument, Option, Typer

from truffler.cli import output
from truffler.cli.options import DEFAULT_FOLDER, Folder, Json
from truffler.collection import Collection

commands = Typer()
group = Typer(no_args_is_help=True, help="Add, show, learn, map and merge ontologies.")
commands.add_typer(group, name="ontology")


@group.command()
def add(
    source: Annotated[str, Argument(metavar="FILE|default", show_default=False)],
    language: Annotated[str, Option(metavar="CODE", help="The language of the labels to show.")] = "en",
    folder: Folder = DEFAULT_FOLDER,
    json: Json = False,
) -> None:
    """Give the collection an ontology."""
    with Collection(folder) as collection:
        ontology = collection.ontology.add(source, language=language)
    if json:
        output.emit({"name": ontology.name, "concepts": len(ontology), "top_concepts": len(ontology.roots)})
    else:
        output.say(f"{ontology.name}: {output.count(len(ontology), 'concept')}, {len(ontology.roots):,} at the top.")


@group.command()
def show(
    concept: Annotated[str | None, Argument(metavar="[CONCEPT]", show_default=False)] = None,
    file: Annotated[str | None, Option("--file", metavar="FILE", help="Show this ontology instead.")] = None,
    depth: Annotated[int | None, Option(min=1, metavar="N", help="Show this many levels.")] = None,
    folder: Folder = DEFAULT_FOLDER,
    json: Json = False,
) -> None:
    """Print the tree, with the documents under each concept."""
    with Collection(folder) as collection:
        tree = collection.ontology.tree(concept, depth=depth, source=file)
    for branch in tree:
        if json:
            output.emit(branch)
        else:
            output.say("  " * branch.depth + branch.label + (f"  {branch.documents:,}" if branch.documents else ""))
