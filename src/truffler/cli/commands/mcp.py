from importlib.util import find_spec
from typing import Annotated

from typer import Option, Typer

from truffler.cli.options import DEFAULT_FOLDER, Folder, JudgeCalls, JudgeModel, JudgeUrl
from truffler.cli.served import AllowPrivate, restrict_to_public
from truffler.plugins.endpoint import Endpoint, offer_to_jobs
from truffler.types.errors import missing_extra

commands = Typer()


@commands.command()
def mcp(
    max_pages: Annotated[int, Option(min=1, metavar="N", help="The most requests that one crawl may make.")] = 200,
    read_only: Annotated[bool, Option("--read-only", help="Offer no crawling.")] = False,
    allow_private: AllowPrivate = False,
    judge_url: JudgeUrl = None,
    judge_model: JudgeModel = None,
    judge_calls: JudgeCalls = None,
    folder: Folder = DEFAULT_FOLDER,
    json: Annotated[bool, Option("--json", help="Changes nothing: the protocol is JSON.")] = False,
) -> None:
    """Let an assistant search, read and crawl, through the Model Context Protocol.

    The assistant's program starts this command, and talks to it over standard input and output.

    \b
      truffler mcp -c /path/to/birds
      truffler mcp --read-only -c /path/to/birds
    """
    if find_spec("mcp") is None:
        raise missing_extra("truffler mcp", "mcp")
    from truffler.server.mcp import serve_assistant

    restrict_to_public(allow_private)
    offer_to_jobs(Endpoint.named(judge_url, judge_model, judge_calls))
    serve_assistant(folder, max_pages=max_pages, allow_private=allow_private, read_only=read_only)
