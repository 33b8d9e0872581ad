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
    "types",
    "web reading language store",
    "focus ontology agent",
    "crawl",
    "wiring",
    "collection",
    "demo server cli __init__ __main__",
]
HEIGHT = {package: height for height, layer in enumerate(LAYERS) for package in layer.split()}
# These packages still share the state of a crawl, so they count as one.
ENTANGLED = dict.fromkeys(
    [
        "frontier",
        "discovery",
        "steering",
        "ingest",
        "workers",
        "devices",
        "services",
        "organise",
        "search",
        "annotate",
        "export",
        "upkeep",
    ],
    "crawl",
)


def imports():
    found = defaultdict(set)
    for path in ROOT.rglob("*.py"):
        package = path.relative_to(ROOT).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("truffler"):
                found[package] |= {f"{node.module}.{alias.name}".split(".")[1] for alias in node.names} - {package}
    merged = defaultdict(set)
    for package, targets in found.items():
        own = ENTANGLED.get(package, package)
        merged[own] |= {ENTANGLED.get(target, target) for target in targets} - {own}
    return merged


def test_no_import_points_upward():
    assert [(a, b) for a, targets in imports().items() for b in targets if HEIGHT[b] > HEIGHT[a]] == []


def test_packages_form_no_cycle():
    assert set(TopologicalSorter(imports()).static_order()) >= {"types", "cli"}


def test_the_command_line_starts_without_the_heavy_libraries():
    code = "import sys; from truffler.cli.app import build; build(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "scipy", "sklearn", "aiohttp", "rdflib", "onnxruntime", "tantivy", "lxml"} & set(loaded)
