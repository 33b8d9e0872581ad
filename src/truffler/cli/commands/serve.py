from contextlib import suppress
from typing import Annotated

from typer import Option, Typer

from truffler.cli import output
from truffler.cli.options import Json, JudgeCalls, JudgeModel, JudgeUrl
from truffler.cli.served import AllowPrivate, Served, State, collections_of, restrict_to_public
from truffler.plugins.endpoint import Endpoint, offer_to_jobs

commands = Typer()


@commands.command()
def serve(
    host: Annotated[str, Option(metavar="ADDRESS", help="Where to listen; 0.0.0.0 is every network.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes a free one.")] = 8000,
    url: Annotated[
        str | None, Option("--url", metavar="URL", help="The address that people use, by name or through a proxy.")
    ] = None,
    open_registration: Annotated[bool, Option("--open-registration", help="Let anyone become a reader.")] = False,
    allow_private: AllowPrivate = False,
    judge_url: JudgeUrl = None,
    judge_model: JudgeModel = None,
    judge_calls: JudgeCalls = None,
    max_upload: Annotated[int, Option(min=1, metavar="MB", help="The most that one upload may hold.")] = 1000,
    state: State = None,
    folder: Served = None,
    json: Json = False,
) -> None:
    """Open collections to a web browser, and to programs through REST.

    The first start prints a link that makes the admin.

    \b
      truffler serve                # many collections, in ./collections
      truffler serve -c birds       # one that exists
      truffler serve -c /srv/collections --url https://truffler.example.org
    """
    from truffler.server.running import HttpListener
    from truffler.server.settings import Settings

    restrict_to_public(allow_private)
    offer_to_jobs(Endpoint.named(judge_url, judge_model, judge_calls))
    settings = Settings(url, open_registration, allow_private, max_upload * 1_000_000)
    collections = collections_of(folder, state)
    listener = HttpListener(collections, settings, host, port)
    if json:
        output.emit({"url": listener.url, "address": listener.address, "setup_url": listener.setup_url})
    else:
        what = "the collection" if collections.is_single else "the collections in"
        output.say(f"Serving {what} {collections.folder} at {listener.url}. Ctrl-C stops it.")
        if listener.setup_url:
            output.say(f"To make the admin's account, open this link. It works once:\n  {listener.setup_url}")
    print(end="", flush=True)
    if host not in ("127.0.0.1", "::1", "localhost") and not settings.is_https:
        output.note("Passwords will cross the network unencrypted. Put a proxy with TLS in front, and give --url.")
    with suppress(KeyboardInterrupt):
        listener.run()
