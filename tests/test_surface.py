"""Holds what the manual promises: every name, argument, flag, route and tool in release/surface.txt."""

import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import truffler
from tests.release import surface
from tests.test_docs import COMMANDS
from truffler.types.errors import EXTRAS

ROOT = Path(__file__).parents[1]
RECORD = "run `python -m tests.release.surface`, and commit tests/release/surface.txt"
RECORDED = surface.promises(surface.LISTING.read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def described():
    return surface.describe()


def test_nothing_released_is_removed_or_changed(described):
    if lost := sorted(RECORDED - surface.promises(described[0])):
        advice = (
            "Users rely on these, so put them back. If every old use still works, or users gain by the break and "
            f"CHANGELOG.md gives the upgrade step, {RECORD}."
        )
        pytest.fail("\n".join([advice, *lost]), pytrace=False)


def test_every_addition_is_meant(described):
    if new := sorted(surface.promises(described[0]) - RECORDED):
        advice = f"The manual now shows these, so they must go on working. If that is meant, {RECORD}."
        pytest.fail("\n".join([advice, *new]), pytrace=False)


def test_the_exported_types_are_those_that_public_calls_use(described):
    used = {kind.__name__ for kind in described[1] if getattr(truffler, kind.__name__, None) is kind}
    assert [kind for kind in described[1] if kind.__name__ not in used] == []
    assert {*truffler.__all__} - used == {"Collection", "TrufflerError", "UsageError", "read"}


def test_the_manual_names_every_call_and_type():
    page = (ROOT / "docs/reference/python.md").read_text(encoding="utf-8")
    calls = re.findall(r"^python Collection\.([a-z_.]*[a-z])(?:\(\))?$", "\n".join(RECORDED), re.M)
    assert len(calls) > 50
    assert [name for name in [*calls, *truffler.__all__] if not re.search(rf"[`.]{name}\b", page)] == []


def test_the_help_of_every_command_has_an_example_of_it():
    assert [name for name, command in COMMANDS.items() if name not in command.help.partition("\b")[2]] == []


def test_a_missing_extra_is_advised_as_it_is_declared():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["optional-dependencies"]
    assert {extra: [package] for extra, package in EXTRAS.items()} == {
        extra: packages for extra, packages in declared.items() if not extra.startswith("dev")
    }


@pytest.mark.skipif(not shutil.which("bash") or sys.platform == "win32", reason="It needs bash.")
def test_bash_completes_a_command_and_a_flag(tmp_path):
    program = tmp_path / "truffler"
    program.write_text(f"#!{sys.executable}\nfrom truffler.cli import main\nmain()\n")
    program.chmod(0o755)
    script = """
        PATH=$PWD:$PATH
        eval "$(truffler --show-completion)"
        press_tab() { COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _truffler_completion truffler; echo "$COMPREPLY"; }
        press_tab truffler onto
        press_tab truffler crawl --max-d
    """
    done = subprocess.run(["bash", "-c", script], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.stdout.split() == ["ontology", "--max-depth"], done.stderr
