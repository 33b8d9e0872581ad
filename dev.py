"""Sets up `.venv` with the pinned versions, then runs one job in it. It needs nothing but Python.

python dev.py demo     crawl and search a local site
python dev.py install  only install, with the extras and the tools for development
python dev.py check    lint, types and tests; further arguments go to pytest, such as `-m slow` for the slow tests
"""

import hashlib
import os
import platform
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
EVERYTHING = ".[browser,cluster,mcp,notify,parquet,dev]"


def start(*words: str) -> "subprocess.Popen[bytes]":
    # The tests start hundreds of processes, which is slow without bytecode.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    return subprocess.Popen([PYTHON, "-m", *words], cwd=ROOT, env=environment)


def run(*words: str) -> None:
    if status := start(*words).wait():
        sys.exit(status)


def install(target: str) -> None:
    wanted = hashlib.sha256(b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt")))
    stamp = ENVIRONMENT / f"installed-{hashlib.sha256(wanted.digest() + target.encode()).hexdigest()[:16]}"
    if stamp.exists():
        return
    print(f"Installing truffler and its dependencies in {ENVIRONMENT}", flush=True)
    if not PYTHON.exists():
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    words = ("pip", "install", "--quiet", "--constraint", "constraints.txt", "--editable", target)
    # uv is minutes quicker, but does not read pip's settings, such as a mirror's address.
    if start("pip", "install", "--quiet", "uv").wait() or start("uv", *words, "--python", str(PYTHON)).wait():
        run(*words)
    stamp.touch()


def unsupported() -> str:
    """Why a library that truffler needs has no wheel for this Python, with the remedy. Empty if none is known."""
    if not (3, 11) <= sys.version_info[:2] <= (3, 14):
        return "truffler needs Python 3.11 to 3.14."
    if sysconfig.get_platform() == "win-arm64":
        return "On Windows for Arm, truffler needs the x64 build of Python."
    release, _, machine = platform.mac_ver()
    major = int(release.partition(".")[0] or 0)
    # A Python that was built on an old system reports every newer one as 10.16.
    if release and major < 13 and release != "10.16":
        return "truffler needs macOS 13 or newer."
    if release and (major == 13 or machine == "x86_64") and sys.version_info >= (3, 14):
        return "On Intel Macs and on macOS 13, truffler needs Python 3.11 to 3.13."
    return ""


def main() -> None:
    job, *rest = sys.argv[1:] or [""]
    if problem := unsupported():
        sys.exit(problem)
    if job == "demo":
        install(".")
        run("truffler", "demo", *rest)
    elif job == "install":
        install(EVERYTHING)
    elif job == "check":
        install(EVERYTHING.replace("dev]", "dev,dev-slow]") if "slow" in rest else EVERYTHING)
        run("ruff", "check")
        run("ruff", "format", "--check")
        types = start("mypy")
        # Many tests wait for a delay or a timeout, which leaves room for one more process than there are cores.
        processes = min((os.cpu_count() or 1) + 1, 8)
        tests = start("pytest", "--quiet", f"--numprocesses={processes}", "--dist=loadfile", *rest)
        sys.exit(max(abs(types.wait()), abs(tests.wait())))
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main()
