"""Installs truffler as its users do, outside the checkout, and runs the demo, the web interface and the agent.

    python bench/install.py [--python PYTHON] [--extras]

It needs uv. The wheel gets the newest versions that the ranges allow, on PYTHON. The git URL gets the last commit, with
the versions in constraints.txt, on this Python. With --extras, each missing extra's advice is followed as printed.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

ROOT = Path(__file__).resolve().parents[1]
MOST_MEGABYTES = 550
ENVIRONMENT = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "VIRTUAL_ENV")}
NEEDS_EXTRA = {
    "browser": ["crawl", "--render", "always", "-c", "demo"],
    "cluster": ["add", "shared", "--cluster", "tcp://127.0.0.1:1", "-c", "demo"],
    "mcp": ["mcp", "-c", "demo"],
}
MODULES = {"browser": "playwright", "cluster": "distributed", "mcp": "mcp"}


def run(*words, status=0, **options) -> str:
    streams = {"stdin": subprocess.DEVNULL, "capture_output": True, "encoding": "utf-8"}
    done = subprocess.run(words, env=ENVIRONMENT, check=False, **streams, **options)
    if done.returncode != status:
        sys.exit(f"{' '.join(map(str, words))} ended with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stderr if status else done.stdout


class Installation:
    def __init__(self, folder: Path, python: str, *requirement: str | Path) -> None:
        self.folder = folder
        programs = folder / "venv" / ("Scripts" if os.name == "nt" else "bin")
        self.python, self.program = programs / "python", programs / "truffler"
        folder.mkdir()
        run("uv", "venv", "--python", python, folder / "venv")
        run("uv", "pip", "install", "--python", self.python, *requirement, cwd=folder)

    def truffler(self, *words: str, status: int = 0) -> str:
        return run(self.program, *words, status=status, cwd=self.folder)

    @contextmanager
    def running(self, *words: str) -> Iterator[Iterator[str]]:
        """The lines that it prints, while it runs."""
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
        with subprocess.Popen([self.program, *words], cwd=self.folder, env=ENVIRONMENT, **streams) as process:
            try:
                yield process.stdout
            finally:
                process.terminate()
                process.communicate()

    def size(self) -> str:
        files = (path for path in (self.folder / "venv").rglob("*") if path.is_file() and not path.is_symlink())
        megabytes = sum(path.stat().st_size for path in files if path.suffix != ".pyc") / 1e6
        names = [row["name"] for row in json.loads(run("uv", "pip", "list", "--python", self.python, "--format=json"))]
        assert megabytes < MOST_MEGABYTES and "torch" not in names, (megabytes, names)
        return f"{megabytes:.0f} MB without bytecode, {len(names)} packages, no torch"

    def demo(self) -> str:
        hits = [json.loads(line) for line in self.truffler("demo", "-c", "demo", "--json").splitlines()]
        assert any("smtplib" in hit["url"] for hit in hits), hits
        return f"found {hits[0]['title']}"

    def web(self) -> str:
        fetch = build_opener(ProxyHandler({})).open
        with self.running("serve", "-c", "demo", "--port", "0", "--json") as lines:
            url = json.loads(next(line for line in lines if line.startswith("{")))["url"].rstrip("/")
            files = re.findall(r'"(/static/[^"]+)"', fetch(url, timeout=120).read().decode())
            assert files and all(fetch(url + file, timeout=120).read() for file in files)
        return f"served the page and its {len(files)} files"

    def agent(self) -> str:
        (self.folder / "shared").mkdir()
        text = "An SMTP server takes e-mail over a TCP socket, as HTTP and FTP servers take other internet protocols. "
        (self.folder / "shared" / "mail.txt").write_text(text * 5, encoding="utf-8")
        self.truffler("device", "agent", "--output", "agent.pyz")
        with self.running("crawl", "internet protocols", "--devices", "--listen", "127.0.0.1:0", "-c", "home") as lines:
            pairing = next(match for line in lines if (match := re.search(r"--pair \S+ --home \S+", line)))[0].split()
            words = [*pairing, "--share", "shared", "--state", "state", "--dry-run"]
            listed = run(self.python, "-I", "-S", "agent.pyz", *words, cwd=self.folder)
        assert "mail.txt" in listed, listed
        return "paired, and would send mail.txt"

    def extras(self) -> str:
        for extra, words in NEEDS_EXTRA.items():
            advice = re.search(rf"'{extra}' extra.*run: (.*)", self.truffler(*words, status=1))[1]
            run(advice, shell=True, cwd=self.folder)
            run(self.python, "-c", f"import {MODULES[extra]}", cwd=self.folder)
        return f"the advice installed {', '.join(NEEDS_EXTRA)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--extras", action="store_true")
    options = parser.parse_args()
    commit = run("git", "rev-parse", "HEAD", cwd=ROOT).strip()
    with tempfile.TemporaryDirectory() as scratch:
        run("uv", "build", "--wheel", "--out-dir", scratch, ROOT)
        ways = {
            "wheel": (options.python, "--upgrade", *Path(scratch).glob("*.whl")),
            "git": (sys.executable, "--constraint", ROOT / "constraints.txt", f"git+{ROOT.as_uri()}@{commit}"),
        }
        for way, arguments in ways.items():
            installed = Installation(Path(scratch, way), *arguments)
            print(f"{way}, on {run(installed.python, '--version').strip()}", flush=True)
            steps = [installed.size, installed.demo, installed.web, installed.agent]
            for step in [*steps, installed.extras] if options.extras and way == "wheel" else steps:
                print(f"  {step.__name__:7}{step()}", flush=True)


if __name__ == "__main__":
    main()
