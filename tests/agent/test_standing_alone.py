"""The agent runs where nothing but Python is installed."""

import ast
import subprocess
import sys
from pathlib import Path

import truffler.agent

ROOT = Path(truffler.agent.__file__).parent


def test_it_is_python_3_9_and_imports_nothing_from_the_rest_of_truffler():
    for path in ROOT.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"), feature_version=(3, 9))):
            if isinstance(node, ast.ImportFrom):
                assert node.level <= len(path.relative_to(ROOT).parts), path
                assert node.level or not node.module.startswith("truffler"), path
            elif isinstance(node, ast.Import):
                assert not any(alias.name.startswith("truffler") for alias in node.names), path


def test_every_module_of_the_zipapp_loads_without_site_packages(cli):
    cli("device", "agent", "--output", "agent.pyz")
    code = (
        "import sys, pkgutil; sys.path.insert(0, 'agent.pyz'); import truffler_agent as agent\n"
        "for module in pkgutil.walk_packages(agent.__path__, 'truffler_agent.'): print(__import__(module.name))"
    )
    loaded = subprocess.run([sys.executable, "-I", "-S", "-c", code], capture_output=True, text=True)
    assert loaded.returncode == 0, loaded.stderr
    assert len(loaded.stdout.splitlines()) == len(list(ROOT.rglob("*.py"))) - 1
    assert not Path("collection").exists()
