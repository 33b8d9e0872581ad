"""What the command line does differently on Windows, with only the platform's name changed."""

import sys
from types import SimpleNamespace

import pytest
import typer.core

from truffler.cli import options, output

TEXT = "Vögel, 鳥 and 🐦 at the café, as seen by many of us."


class _Windows:
    platform = "win32"

    def __getattr__(self, name):
        return getattr(sys, name)


@pytest.fixture(autouse=True)
def on_windows(monkeypatch):
    for module in (options, output):
        monkeypatch.setattr(module, "sys", _Windows())
    monkeypatch.setattr(typer.core, "os", SimpleNamespace(**vars(typer.core.os) | {"name": "nt"}))


def test_wildcards_are_expanded_in_file_names_only_and_piped_json_is_ascii(cli, tmp_path):
    for name in ("a.txt", "b.txt", "[a].md", "a.md"):
        (tmp_path / name).write_text(f"{TEXT} {name}", encoding="utf-8")
    cli("add", "*.txt", "[a].md", "--model", "none", "--workers", "1")
    exported = cli("export")
    assert sorted(record["source_id"] for record in exported.json) == ["[a].md", "a.txt", "b.txt"]
    assert TEXT in exported.json[0]["text"]

    found = cli("search", "a*", "--json")
    assert cli("queries").out.split().count("a*") == 1
    assert (exported.out + found.out + cli("export", "--format", "jsonld").out).isascii()
    assert "Vögel" in found.json[0]["title"]
