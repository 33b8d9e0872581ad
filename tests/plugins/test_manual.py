"""Runs every example of the manual's page on extending, as it is written."""

import re
import shlex
import tomllib
from pathlib import Path

from tests.plugins import aviary
from truffler import Collection

PAGE = (Path(__file__).parents[2] / "docs/guides/extending.md").read_text(encoding="utf-8")


def test_the_examples_run(cli, serve, install, tmp_path, monkeypatch, capsys):
    site, endpoint = serve(aviary.routes()), serve({"/v1/chat/completions": aviary.model})
    local = PAGE.replace("https://example.org", site.root).replace("http://localhost:11434", endpoint.root)
    blocks = re.findall(r"```(\w+)\n(.*?)```", local, re.S)
    fields, judging, module, script, project, commands = (code for _, code in blocks)
    install("bird_plugins", module, tomllib.loads(project)["project"]["entry-points"])
    monkeypatch.setenv("TRUFFLER_MODEL", "none")

    def run(block):
        lines = [shlex.split(line)[2:] for line in block.splitlines()]
        return [cli(*words, *["--delay=0", "--workers=1"] * (words[0] == "crawl")).out for words in lines]

    crawled, counted, found, _ = run(fields)
    assert "Field span (.wingspan): found in 4 of 5 kept pages." in crawled
    assert "Field author (meta[name=author]): found in 4 of 5" in counted
    assert "/eagle" in found and "/owl" not in found
    assert f"{site.root}/eagle,220 cm,{site.root}/eagle.ogg" in (tmp_path / "birds.csv").read_text()

    crawled, _, counted = run(judging)
    assert "Shaped by the language model llama3.2, with 6 verdicts." in crawled
    assert "Field food (What does it eat?): found in 2 of 2 kept pages." in counted
    with Collection(tmp_path / "birds") as birds:
        assert aviary.names(birds.documents()) == ["emu", "kiwi"]

    site.log.clear()
    exec(script.replace("judge=", "delay=0, workers=1, judge="), {})
    assert "the verdict of flightless: by whether it says that it cannot fly\nKiwi\n" in capsys.readouterr().out
    assert sorted((tmp_path / "titles.txt").read_text().split()) == ["Emu", "Kiwi"]

    crawled, found, titles = run(commands)
    assert "the judge flightless, the URL filter no-shop" in crawled and "/kiwi" in found
    assert sorted(titles.split()) == ["Emu", "Kiwi"]
    assert "/shop/seed" not in site.paths
