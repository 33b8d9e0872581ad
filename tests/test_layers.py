"""Holds the architecture: no import points upward, and packages form no cycle."""

import ast
import subprocess
import sys
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import truffler

ROOT = Path(truffler.__file__).parent
LAYERS = [
    "model",
    "web reading language store workers",
    "focus sources ontology agent",
    "crawl ingest search organise annotate services export devices upkeep",
    "wiring",
    "collection",
    "demo server cli __init__ __main__",
]
HEIGHT = {package: height for height, layer in enumerate(LAYERS) for package in layer.split()}


def imports():
    found = defaultdict(set)
    for path in ROOT.rglob("*.py"):
        package = path.relative_to(ROOT).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("truffler"):
                found[package] |= {f"{node.module}.{alias.name}".split(".")[1] for alias in node.names} - {package}
    return found


def test_no_import_points_upward():
    assert [(a, b) for a, targets in imports().items() for b in targets if HEIGHT[b] > HEIGHT[a]] == []


def test_packages_form_no_cycle():
    assert set(TopologicalSorter(imports()).static_order()) >= {"model", "cli"}


def test_the_command_line_starts_without_the_heavy_libraries():
    code = "import sys; from truffler.cli.app import build; build(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "scipy", "sklearn", "aiohttp", "rdflib", "onnxruntime", "tantivy", "lxml"} & set(loaded)
