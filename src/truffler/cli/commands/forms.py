from itertools import groupby
from typing import Annotated

from typer import Argument, Typer

from truffler.cli import output
from truffler.cli.options import DEFAULT_FOLDER, Folder, Json
from truffler.collection import Collection
from truffler.types.forms import FormSurvey, QueryYield

commands = Typer()


@commands.command()
def forms(
    url: Annotated[str | None, Argument(metavar="[URL]")] = None, folder: Folder = DEFAULT_FOLDER, json: Json = False
) -> None:
    """Show which forms of a page --deep would use, and why; without URL, what each query has yielded.

    Nothing is submitted.

    \b
      truffler forms https://example.org/catalogue
      truffler forms -c birds
    """
    with Collection(folder) as collection:
        if url is None:
            _say_yields(collection.forms.queries(), json)
        elif json:
            output.emit(collection.forms.survey(url))
        else:
            _say_survey(collection.forms.survey(url))


def _say_survey(survey: FormSurvey) -> None:
    output.say(f"{survey.url} has {output.count(len(survey.forms), 'form')}.")
    for kind, address in survey.services.items():
        output.say(f"\nUse first: {kind}, described at {address}")
    for form in sorted(survey.forms, key=lambda form: not form.would_use):
        output.say(f"\n{'Use' if form.would_use else 'Refuse'}: {form.method} {form.action}")
        rows = {
            "Why": form.reason + (f" (chance of a search {form.chance:.2f})" if form.clues else ""),
            "Clues": "; ".join(form.clues),
            "Words go in": form.box,
            "Menus": ", ".join(f"{name} ({output.count(size, 'option')})" for name, size in form.menus.items()),
            "Left alone": ", ".join(form.left_alone),
        }
        output.table((row for row in rows.items() if row[1]), indent=2)
    if survey.links:
        output.say("\nLinks that may lead to a search form:")
        output.table(([link] for link in survey.links), indent=2)


def _say_yields(yields: list[QueryYield], json: bool) -> None:
    if json:
        for each in yields:
            output.emit(each)
        return
    if not yields:
        output.note("No form has been asked yet. Crawl with --deep, or give a URL to see its forms.")
    for number, (endpoint, queries) in enumerate(groupby(yields, lambda each: each.endpoint)):
        output.say("\n" * bool(number) + endpoint)
        rows = ((q.query[:60], q.requests, q.results, q.new, q.fetched, q.kept, q.problem) for q in queries)
        output.table([("query", "requests", "results", "new", "fetched", "kept", ""), *rows], indent=2)
