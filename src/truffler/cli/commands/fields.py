from typer import Typer

from truffler.cli import crawl_display, output
from truffler.cli.options import DEFAULT_FOLDER, Field, Folder, Json, JudgeCalls, JudgeModel, JudgeUrl
from truffler.collection import Collection

commands = Typer()


@commands.command()
def fields(
    field: Field = None,
    judge_url: JudgeUrl = None,
    judge_model: JudgeModel = None,
    judge_calls: JudgeCalls = None,
    folder: Folder = DEFAULT_FOLDER,
    json: Json = False,
) -> None:
    """Take named fields out of the stored pages, and count where each was found.

    A field can be searched, filtered by and exported as a column. NAME= with no selector removes one.

    \b
      truffler fields --field price=.price --field 'pdf=a.download@href' -c shop
      truffler fields --field 'size=How many took part?' --judge-url http://localhost:11434 --judge-model llama3.2
    """
    with Collection(folder) as collection, output.progress() as progress:
        counts = collection.fields(
            field, judge_url=judge_url, judge_model=judge_model, judge_calls=judge_calls, progress=progress
        )
    if json:
        for count in counts:
            output.emit(count)
    elif counts:
        crawl_display.say_fields(counts)
    else:
        output.note("The collection has no named field. Give one with --field NAME=SELECTOR.")
