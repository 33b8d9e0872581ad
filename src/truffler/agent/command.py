"""The agent's command line."""

from __future__ import annotations

import argparse
import asyncio
import logging
import os
import platform
import re
import signal
import sqlite3
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from .agent import Agent, Job
from .connecting import Connector
from .errors import AgentError
from .files.folder import Folder
from .files.job import FilesJob
from .files.preview import preview
from .pairing import PairingCode, parse_address
from .quotas import DataMeter, DataQuota
from .state import State, default_folder
from .uplink import Uplink
from .web.job import WebJob

log = logging.getLogger(__name__)

_EXAMPLES = """examples:
  python %(prog)s --pair CODE --share ~/storage/downloads --dry-run
  python %(prog)s --share ~/storage/downloads --allowance 50MB/day
  python %(prog)s --web
"""
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description="Judges on this device, and sends a truffler crawl only what fits its topic.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--pair", metavar="CODE", type=_checked(PairingCode.parse), help="the code that the crawl shows; needed once")
    add("--home", metavar="HOST[:PORT]", type=_checked(_home), help="the crawl's address; 'auto' asks the network")
    add("--name", default=platform.node().partition(".")[0], help="what to call this device, when pairing")
    add("--share", metavar="FOLDER", type=_checked(_folder), action="append", default=[], help="offer the files in it")
    add("--dry-run", action="store_true", help="list the files that would leave, and send none")
    add("--send-unread", action="store_true", help="also send scans and damaged files, whatever they hold")
    add("--web", action="store_true", help="let the crawl fetch pages over this device's connection")
    add("--allow-private", action="store_true", help="with --web: also from this device and its private networks")
    add("--once", action="store_true", help="end when the work at hand is done")
    add("--allowance", metavar="SIZE[/day|/week|/month]", type=_checked(DataQuota.parse), help="data to use, at most")
    add("--battery", metavar="PERCENT", type=_checked(_percent), default=20, help="rest below this charge (20)")
    add("--state", metavar="DIR", type=Path, default=default_folder(), help="where to keep the token and the spool")
    return parser


def _jobs(agent: Agent, options: argparse.Namespace) -> list[Job]:
    """The work that the owner has asked for."""
    jobs: list[Job] = []
    if options.share:
        jobs.append(FilesJob(agent, options.share, once=options.once, send_unread=options.send_unread))
    if options.web:
        jobs.append(WebJob(agent, allow_private=options.allow_private, once=options.once))
    return jobs


async def _run(options: argparse.Namespace) -> None:
    state = State(options.state.expanduser())
    meter = DataMeter(state, options.allowance)
    try:
        uplink = Uplink(state, meter, Connector(state, meter, options.name, options.pair, options.home))
        agent = Agent(state, meter, uplink, options.battery)
        if options.dry_run:
            await agent.fetch_model()
            await preview(
                agent, options.share, lambda line: print(_CONTROLS.sub("", line)), send_unread=options.send_unread
            )
        elif not (jobs := _jobs(agent, options)):
            await agent.fetch_model()
            log.info("This device is paired, and has nothing to do. Give --share FOLDER or --web; --help has the rest.")
        elif reason := await agent.run(jobs, once=options.once):
            raise AgentError(f"Stopped early: {reason}. Run it again later to go on.")
    finally:
        meter.save()
        state.close()


def main(arguments: Sequence[str] | None = None) -> int:
    options = (parser := _parser()).parse_args(arguments)
    if options.dry_run and not options.share:
        parser.error("--dry-run needs --share FOLDER")
    if options.send_unread and not options.share:
        parser.error("--send-unread needs --share FOLDER")
    if options.allow_private and not options.web:
        parser.error("--allow-private needs --web")
    if len({folder.name for folder in options.share}) < len(options.share):
        parser.error("two shared folders have the same name; make a link of another name to one, and share that")
    handler = logging.StreamHandler()
    handler.setFormatter(_Plain())
    logging.basicConfig(level=logging.INFO, handlers=[handler])
    logging.getLogger("asyncio").setLevel(logging.ERROR)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="replace")
    try:
        asyncio.run(_run(options))
    except AgentError as error:
        log.error("%s", error)
        return 1
    except sqlite3.Error as error:
        log.error("Cannot write to %s (%s). See that the disk has room, and run it again.", options.state, error)
        return 1
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        log.info("Interrupted. Run it again to go on.")
        return 130
    return 0


class _Plain(logging.Formatter):
    """File names and home's words must not steer the terminal."""

    def formatMessage(self, record: logging.LogRecord) -> str:  # noqa: N802
        return _CONTROLS.sub("", record.message)


def _checked(parse: Callable[[str], Any]) -> Callable[[str], Any]:
    def checked(typed: str) -> Any:
        try:
            return parse(typed)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return checked


def _home(typed: str) -> str:
    if not parse_address(typed)[0]:
        raise ValueError("give the host too, as in 192.168.1.20:7843")
    return typed


def _folder(typed: str) -> Folder:
    try:
        os.scandir(path := Path(typed).expanduser() if typed else "").close()
    except OSError as error:
        raise ValueError(f"cannot list '{typed}' ({error.strerror}); on Termux, run termux-setup-storage") from None
    return Folder(Path(path))


def _percent(typed: str) -> int:
    if not (digits := typed.strip().rstrip("%")).isdecimal() or int(digits) > 100:
        raise ValueError("give a charge from 0 to 100")
    return int(digits)
