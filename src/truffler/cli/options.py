"""The options that several commands share."""

import glob
import os
import sys
from pathlib import Path
from typing import Annotated

from typer import Option

DEFAULT_FOLDER = Path("collection")


def expand_wildcards(names: list[str]) -> list[str]:
    """For arguments that name files. Windows' shells leave it to the program to expand `*.pdf` and `~`."""
    if sys.platform != "win32":
        return names
    return [path for name in names for path in _matches(name) or [name]]


def _matches(name: str) -> list[str]:
    if "://" in name or os.path.lexists(name):
        return []
    return sorted(glob.glob(os.path.expanduser(name), recursive=True))  # noqa: PTH111, PTH207


Folder = Annotated[Path, Option("--collection", "-c", metavar="DIR", help="The collection's folder.")]
Json = Annotated[bool, Option("--json", help="Print JSON Lines.")]
Workers = Annotated[int | None, Option(min=1, metavar="N", help="Processes that read. By default, one a core.")]
Cluster = Annotated[
    str | None, Option(metavar="ADDRESS", help="Work on the Dask cluster with this scheduler, such as tls://head:8786.")
]
Model = Annotated[
    str | None, Option(metavar="NAME|DIR", help="The sentence encoder: a name on the hub, a folder, or 'none'.")
]
LiteralTopic = Annotated[
    bool | None,
    Option(
        "--literal/--no-literal", help="Read no word of the topic as a lead-in or an exclusion.", show_default=False
    ),
]
Sense = Annotated[str | None, Option(metavar="N|LABEL", help="Which meaning of an ambiguous topic is wanted.")]
Kinds = Annotated[
    list[str] | None,
    Option("--kinds", metavar="KINDS", help="Keep content (default), listing, talk, machinery, or all."),
]
KeepOnly = Annotated[list[str] | None, Option(metavar="PATTERN", help="Keep only addresses with this in them.")]
AlwaysKeep = Annotated[
    list[str] | None, Option(metavar="PATTERN", help="Keep addresses with this in them, whatever their kind and score.")
]
NeverKeep = Annotated[list[str] | None, Option(metavar="PATTERN", help="Keep no address with this in it.")]
Select = Annotated[str | None, Option(metavar="CSS", help="Keep only the part of each page that this selects.")]
Drop = Annotated[
    list[str] | None, Option(metavar="CSS", help="Leave out the parts of each page that this selects. Repeatable.")
]
Between = Annotated[
    tuple[str, str] | None, Option(metavar="START END", help="Keep only the text between these two markers.")
]
Field = Annotated[
    list[str] | None,
    Option("--field", metavar="NAME=SELECTOR", help="A named field: CSS, CSS@attribute, or a question. Repeatable."),
]
Judge = Annotated[str | None, Option(metavar="NAME", help="An installed plug-in that judges each page, or 'none'.")]
UrlFilter = Annotated[
    str | None, Option(metavar="NAME", help="An installed plug-in that filters addresses, or 'none'.")
]
JudgeUrl = Annotated[
    str | None,
    Option(metavar="URL", help="An OpenAI-compatible endpoint, which is sent pages' text. Key: $TRUFFLER_JUDGE_KEY."),
]
JudgeModel = Annotated[str | None, Option(metavar="NAME", help="The language model to ask there.")]
JudgeCalls = Annotated[int | None, Option(min=0, metavar="N", help="Calls to it, at most.  [default: 30]")]
