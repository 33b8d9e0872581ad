"""Sets up `.venv` with the pinned versions, then runs one job in it. It needs nothing but Python.

python dev.py demo     crawl and search a local site
python dev.py install  only install, with the extras and the tools for development
python dev.py check    lint, types and tests; further arguments go to pytest, such as `-m slow` for the slow tests
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
EVERYTHING = ".[browser,cluster,mcp,dev]"


def run(*words: str) -> None:
    # The tests start hundreds of processes, which is slow without bytecode.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    if status := subprocess.call([PYTHON, "-m", *words], cwd=ROOT, env=environment):
        sys.exit(status)


def install(target: str) -> None:
    wanted = hashlib.sha256(b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt")))
    stamp = ENVIRONMENT / f"installed-{hashlib.sha256(wanted.digest() + target.encode()).hexdigest()[:16]}"
    if stamp.exists():
        return
    print(f"Installing truffler and its dependencies in {ENVIRONMENT}", flush=True)
    if not PYTHON.exists():
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    run("pip", "install", "--quiet", "--constraint", "constraints.txt", "--editable", target)
    stamp.touch()


def main() -> None:
    job, *rest = sys.argv[1:] or [""]
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("truffler needs Python 3.11 or newer.")
    if job == "demo":
        install(".")
        run("truffler", "demo", *rest)
    elif job == "install":
        install(EVERYTHING)
    elif job == "check":
        install(EVERYTHING)
        run("ruff", "check")
        run("ruff", "format", "--check")
        run("mypy")
        # Many tests wait for a delay or a timeout, which leaves room for one more process than there are cores.
        processes = min((os.cpu_count() or 1) + 1, 8)
        run("pytest", "--quiet", f"--numprocesses={processes}", "--dist=loadfile", *rest)
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main()
