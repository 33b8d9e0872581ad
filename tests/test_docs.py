"""Holds the manual to the product."""

import json
import re
import shlex
from itertools import takewhile
from pathlib import Path

import feedparser
import pyarrow.parquet
import pytest
from typer.main import get_command

from tests.sites import page
from truffler.cli.app import build

ROOT = Path(__file__).parents[1]
PAGES = {path: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]}
MANUAL = "\n".join(PAGES.values())


def leaves(command, name="truffler"):
    for word, child in getattr(command, "commands", {}).items():
        yield from leaves(child, f"{name} {word}")
    if not hasattr(command, "commands"):
        yield name, command


COMMANDS = dict(leaves(get_command(build())))


def flags(command):
    return {flag for option in command.params for flag in (*option.opts, *option.secondary_opts) if flag[0] == "-"}


def sections(path):
    headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_help_and_stands_in_the_manual_with_all_its_options(name):
    assert COMMANDS[name].help
    assert re.search(f"(truffler |`){name.removeprefix('truffler ')}", MANUAL) is not None
    assert {"--json", *(() if name == "truffler read" else ("--collection", "-c"))} <= flags(COMMANDS[name])
    assert [flag for flag in flags(COMMANDS[name]) if flag[1] == "-" and not re.search(rf"{flag}\b", MANUAL)] == []


def test_the_examples_use_only_commands_and_options_that_exist():
    texts = MANUAL + "\n".join(command.help for command in COMMANDS.values())
    blocks = "\n".join(re.findall(r"```.*?```|\x08.*?(?:\n\n|\Z)", texts, re.S)).replace("\\\n", " ")
    examples = re.findall(r"^(?:\$ | *)(truffler [a-z]+ .*)", blocks, re.M)
    assert len(examples) > len(COMMANDS)
    for example in examples:
        name = next((name for name in COMMANDS if example.startswith(f"{name} ") or example.strip() == name), None)
        assert name, example
        words = takewhile(lambda word: word not in ("|", ">", "--", "&&"), shlex.split(example, comments=True))
        assert {word.partition("=")[0] for word in words if re.match("--[a-z]", word)} <= flags(COMMANDS[name]), example


def test_links_between_pages_lead_somewhere_and_the_readme_lists_every_page():
    for path, text in PAGES.items():
        prose = re.sub(r"```.*?```|`.*?`", "", text, flags=re.S)
        for name, section in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", prose):
            target = path.parent / name if name else path
            assert target.exists(), f"{path.name}: {name}"
            assert not section or section in sections(target), f"{path.name}: {name}#{section}"
        assert path.name == "README.md" or f"({path.relative_to(ROOT).as_posix()})" in PAGES[ROOT / "README.md"]


@pytest.mark.parametrize("name", ["README.md", "docs/reference/python.md"])
def test_the_python_examples_run(name, serve, tmp_path, monkeypatch, capsys):
    text = "Flightless birds of New Zealand, such as the kiwi, have feathers and lay eggs as other birds do."
    site = serve({"/": page("Bird", text)})
    monkeypatch.chdir(tmp_path)
    (code,) = re.findall(r"```python\n(.*?)```", PAGES[ROOT / name], re.S)
    local = re.sub(r'https://[^"]+', site.url(), code)
    exec(local, {})
    assert site.url() in capsys.readouterr().out


def typed(text):
    """The arguments of each truffler command that the text has the reader type."""
    return [shlex.split(line, comments=True) for line in re.findall(r"^\$ truffler (.*)", text, re.M)]


def test_the_tutorial_runs_as_it_says(cli, tmp_path):
    printed = [cli(*words).out for words in typed(PAGES[ROOT / "docs/tutorial.md"])]
    demo, _, before, why, _, topic, after, _, pages, passages, _, _ = printed
    assert "smtp" in demo.partition("\n1. ")[2].lower()
    assert all(f"/{module}\n" in before for module in ("http", "socket", "smtplib"))
    assert "Path:" in why
    assert re.search(r"Read as +e-mail\n", topic) and re.search(r"Not +web servers\n", topic)
    assert "mail" in after.splitlines()[0] and "/socket\n" not in after
    assert "/smtplib" in pages and "password" in passages
    assert (tmp_path / "demo.xlsx").exists() and (tmp_path / "demo.html").exists()


def test_the_three_jobs_of_the_readme_run(cli, serve, tmp_path):
    texts = {
        "Kiwi": "The kiwi is a flightless bird of New Zealand. It has shaggy feathers and lays a very large egg.",
        "Heron": "The heron is a wading bird with a long beak. These birds nest in trees and catch fish in rivers.",
        "Granite": "Granite is a coarse rock of quartz and feldspar, which forms when magma cools under the ground.",
    }
    routes = {f"/{name}": page(name, text) for name, text in texts.items()}
    links = {f"/{name}": name for name in texts}
    site = serve({"/": page("Bird", "Birds are animals with feathers and wings.", links=links), **routes})
    jobs = PAGES[ROOT / "README.md"].partition("## Three jobs")[2].replace("--every 1d", "")
    for words in typed(re.sub(r"https://\S+", site.url(), jobs)):
        cli(*words, *["--delay=0", "--workers=1"] * (words[0] in ("crawl", "watch")))

    corpus = {json.loads(line)["title"] for line in (tmp_path / "birds.jsonl").read_text(encoding="utf-8").splitlines()}
    assert "Kiwi" in corpus and "Granite" not in corpus
    passages = pyarrow.parquet.read_table(tmp_path / "manual.parquet").to_pylist()
    assert any("feldspar" in row["text"] and row["link"].endswith("/Granite") and row["vector"] for row in passages)
    assert feedparser.parse(tmp_path / "blog.atom").version == "atom10"
