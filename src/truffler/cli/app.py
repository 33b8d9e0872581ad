"""Gathers the commands, and turns errors into one line and an exit status."""

import importlib
import io
import os
import pkgutil
import signal
import sqlite3
import sys
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup

from truffler.cli import commands, output
from truffler.language.threads import ONE_THREAD
from truffler.types.errors import TrufflerError, UsageError, require_text
from truffler.types.garbage_collection import collect_rarely

_SECTIONS = {
    "Collect": "crawl add read sites bookmarks forms device demo",
    "Steer": "status why topic review mark",
    "Find and read": "list search show similarity queries services fields export report",
    "Organise": "annotate ontology train classify cluster evaluate",
    "Keep up": "watch digests alert refresh reread diff remove check backup",
    "Share": "serve user mcp",
}
# What a shell reports for a program that SIGPIPE has ended.
_CLOSED_PIPE = 141


class _Sections(TyperGroup):
    """Groups the commands in --help, and ends quietly when standard output is a closed pipe."""

    def invoke(self, ctx: Any) -> Any:
        try:
            try:
                return super().invoke(ctx)
            finally:
                # Left to the interpreter's exit, a failure would be a Python message and status 120.
                sys.stdout.flush()
        except BrokenPipeError:
            # Whoever read the output, such as `head`, has had enough. Typer would call that a failure.
            _drop_unwritten()
            raise typer.Exit(_CLOSED_PIPE) from None

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        rest = dict(self.commands)
        for title, names in [*_SECTIONS.items(), ("More", "")]:
            if chosen := [name for name in names.split() or list(rest) if name in rest]:
                with formatter.section(title):
                    formatter.write_dl([(f"{name:10}", rest.pop(name).get_short_help_str(95)) for name in chosen])


def build() -> typer.Typer:
    app = typer.Typer(
        name="truffler",
        cls=_Sections,
        no_args_is_help=True,
        # Rich's help would double the time that --help takes.
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    app.callback()(_root)
    for module in pkgutil.iter_modules(commands.__path__):
        app.add_typer(importlib.import_module(f"{commands.__name__}.{module.name}").commands)
    return app


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"truffler {version('truffler')}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Say what you are looking for; truffler crawls that part of the web and leaves a searchable collection.

    \b
      truffler crawl "birds" --seed https://en.wikipedia.org/wiki/Bird --max-pages 300 -c birds
      truffler search "flightless birds of New Zealand" -c birds
      truffler export -c birds -o birds.jsonl
    """


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="replace")
    os.environ.update(ONE_THREAD | {name: os.environ[name] for name in ONE_THREAD if name in os.environ})
    collect_rarely()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    output.show_notices()
    try:
        _run()
    except UsageError as error:
        _fail(str(error), 2)
    except TrufflerError as error:
        _fail(str(error), 1)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        _fail(
            f"{where}{error.strerror or error}. Check the path, its permissions and the free space, and try again.", 1
        )
    except sqlite3.DatabaseError as error:
        remedy = "See that the disk has room and the folder is writable; otherwise run `truffler check`"
        _fail(f"The collection's database failed ({str(error)[:80]}). {remedy}.", 1)


def _run() -> None:
    try:
        # Typer would expand wildcards in every word on Windows, in a quoted query or pattern too.
        build()(windows_expand_args=False)
    except UnicodeEncodeError:
        # Not asked beforehand, since the name of a file may hold any bytes.
        require_text(*sys.argv[1:])
        raise


def _fail(message: str, status: int) -> NoReturn:
    output.note(f"truffler: {' '.join(message.splitlines())}")
    _drop_unwritten()
    sys.exit(status)


def _drop_unwritten() -> None:
    """Points streams that cannot be flushed at the null device, so that the interpreter's exit does not fail."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
