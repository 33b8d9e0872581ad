"""Holds the four rules of the architecture, by reading the source. Each check is also run on examples that break it."""

import ast
import re
import subprocess
import sys
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

import truffler

ROOT = Path(truffler.__file__).parent
LAYERS = [
    "types",
    "web reading language store workers plugins",
    "focus ontology agent frontier",
    "ingest",
    "steering",
    "discovery",
    "crawl",
    "search organise annotate services export upkeep watching devices workers/dask",
    "wiring",
    "collection",
    "demo server cli __init__ __main__",
]
HEIGHT = {package: height for height, layer in enumerate(LAYERS) for package in layer.split()}
BACKENDS = {
    "truffler.workers.dask": ("workers/dask/", "wiring.py"),
    "truffler.devices": ("devices/", "wiring.py"),
    "dask": "workers/dask/",
    "distributed": "workers/dask/",
}
"""Each with the modules that may import it."""
# `collection.devices` lists the paired devices and writes their program. It takes no part in a crawl.
PUBLIC_FACADE = ("collection.py", "truffler.devices.devices.Devices")

OWNERS = {
    "store/documents.py": "documents packed_bodies versions vectors changes annotations assignments "
    "fields verdicts plugin_vectors",
    "store/urls.py": "addresses hosts",
    "store/journal.py": "journal",
    "store/runs.py": "runs",
    "store/settings.py": "settings",
    "store/archive.py": "archives",
}
OWNER = {table: module for module, tables in OWNERS.items() for table in tables.split()}
SCHEMA = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "store/schema").iterdir())
TABLES = set(re.findall(r"create table (\w+)", SCHEMA))
SALVAGE = ("upkeep/salvage.py", "upkeep/repair.py", "upkeep/crawl_repair.py", "upkeep/lost_rows.py")
# The agent has a database of its own, and database.py has the helpers that take a table's name.
MAY_WRITE_ANY_TABLE = (*SALVAGE, "store/migrations/", "store/database.py", "agent/")
UNNAMED = "a table that it does not name"
WRITING = re.compile(
    r"\b(?:(?:insert(?:\s+or\s+\w+)?|replace)\s+into|delete\s+from)(?:\s+(\S*)|$)"
    r"|(?<!do )\bupdate(?:\s+or\s+\w+)?\s+(?:(\S+)(?:\s+as\s+\w+)?\s+set\b|$)",
    re.IGNORECASE,
)

CRAWL_STATE = {"Store", "Frontier", "CrawlJournal", "FocusJournal", "Budget", "DocumentWriter"}
NOT_FOR_SOURCES = {*CRAWL_STATE, "Focus", "Scheduler", "Hosts", "Any", "object"}


def parsed(texts):
    return {name: ast.parse(text) for name, text in texts.items()}


@pytest.fixture(scope="module")
def source():
    return parsed({path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8") for path in ROOT.rglob("*.py")})


def package_of(path):
    return "workers/dask" if f"{path}/".startswith("workers/dask/") else path.split("/")[0].removesuffix(".py")


def imported_names(module, tree):
    """The dotted names that a module imports, also within functions and through `import_module`."""
    for node in ast.walk(tree):
        match node:
            case ast.Import(names):
                yield from (alias.name for alias in names)
            case ast.ImportFrom(origin, names, level):
                package = ".".join(("truffler", *module.split("/")[:-1]))
                yield from (f"{resolve_name('.' * level + (origin or ''), package)}.{alias.name}" for alias in names)
            case ast.Call(function, [name, *_]) if ast.unparse(function).endswith("import_module"):
                yield text_of(name)


def imports(source):
    """Each module with each other package of truffler that it imports."""
    for module, tree in source.items():
        for name in imported_names(module, tree):
            if name.startswith("truffler."):
                target = package_of(name.removeprefix("truffler.").replace(".", "/"))
                if target != package_of(module):
                    yield module, target if target in HEIGHT else "__init__"


def text_of(node):
    """A string literal's text, with `{}` for each part of it that is computed."""
    if isinstance(node, ast.JoinedStr):
        return "".join(map(text_of, node.values))
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else "{}"


def tables_written(node):
    """The tables that SQL text or a helper of `Database` writes, anywhere under a node."""
    children = ast.iter_child_nodes(node)
    match node:
        case ast.Expr(ast.Constant()):
            return
        case ast.Constant(str()) | ast.JoinedStr():
            yield from (found[1] or found[2] or "" for found in WRITING.finditer(text_of(node)))
            children = [part for part in getattr(node, "values", ()) if not isinstance(part, ast.Constant)]
        # The helpers differ from the methods of a list or a dict by their number of arguments.
        case (
            ast.Call(ast.Attribute(_, "insert"), [table], [_, *_])
            | ast.Call(ast.Attribute(_, "update"), [table, _])
            | ast.Call(ast.Attribute(_, "insert_many"), [table, *_])
        ):
            yield text_of(table)
            children = [*node.args, *node.keywords]
        case ast.Attribute(owner, "insert" | "insert_many" | "update") if ast.unparse(owner).endswith("database"):
            yield ""
    for child in children:
        yield from tables_written(child)


def classes(source):
    for module, tree in source.items():
        yield from ((module, node) for node in ast.walk(tree) if isinstance(node, ast.ClassDef))


def parameters(kind):
    """The names in the annotation of each parameter of a class's constructor, or of each field of a data class."""
    declared = {ast.unparse(node.target): node.annotation for node in kind.body if isinstance(node, ast.AnnAssign)}
    for node in kind.body:
        if isinstance(node, ast.FunctionDef) and node.name == "__init__":
            declared |= {p.arg: p.annotation for p in ast.walk(node.args) if isinstance(p, ast.arg) and p.arg != "self"}
    hints = {name: ast.unparse(hint) if hint else "Any" for name, hint in declared.items()}
    # What a function takes is not handed to whoever holds that function.
    return {name: set(re.findall(r"\w+", re.sub(r"Callable\[\[.*?\], ", "", hint))) for name, hint in hints.items()}


def exposed_types(kind):
    """The names of the types that a class hands out, as public fields, attributes and properties."""
    given, names = parameters(kind), set()
    for node in kind.body:
        if isinstance(node, ast.AnnAssign) and not ast.unparse(node.target).startswith("_"):
            names |= given[ast.unparse(node.target)]
        elif isinstance(node, ast.FunctionDef) and not node.name.startswith("_") and node.returns:
            is_property = any("property" in ast.unparse(decorator) for decorator in node.decorator_list)
            names |= set(re.findall(r"\w+", ast.unparse(node.returns) * is_property))
    for node in ast.walk(kind):
        if isinstance(node, ast.Assign) and any(re.match(r"self\.[a-z]\w*$", ast.unparse(t)) for t in node.targets):
            value = ast.unparse(node.value.func if isinstance(node.value, ast.Call) else node.value)
            names |= given.get(value, {value.partition(".")[0]})
    return names


def upward_imports(source):
    return {f"{module} imports {to}" for module, to in imports(source) if HEIGHT[to] > HEIGHT[package_of(module)]}


def cycles(source):
    graph = defaultdict(set)
    for module, target in imports(source):
        graph[package_of(module)].add(target)
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return {f"a cycle: {' '.join(error.args[1])}"}
    return set()


def writes_by_others(source):
    writers = defaultdict(set)
    for module, tree in source.items():
        if not module.startswith(MAY_WRITE_ANY_TABLE):
            for name in tables_written(tree):
                table = name.lower().partition("(")[0].removeprefix("main.").strip("\"'`[];")
                writers[table if table.isidentifier() else UNNAMED].add(module)
    return {
        f"{module} writes {table}"
        for table, modules in writers.items()
        for module in modules
        if table == UNNAMED or (module != OWNER[table] if table in OWNER else table in TABLES and len(modules) > 1)
    }


def uses_of_the_change_log(source):
    return {
        f"{module} calls the change log"
        for module, tree in source.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute) and re.search(r"documents\._\w+$", ast.unparse(node))
    }


def sources_given_too_much(source):
    return {
        f"{kind.name} is given {name}"
        for _, kind in classes(source)
        if "UrlSource" in map(ast.unparse, kind.bases) or "claim" in [getattr(n, "name", "") for n in kind.body]
        for name in set().union(*parameters(kind).values()) & NOT_FOR_SOURCES
    }


def objects_with_everything(source):
    return {
        f"{kind.name} hands out too much" for _, kind in classes(source) if len(exposed_types(kind) & CRAWL_STATE) > 2
    }


def backends_chosen_outside_wiring(source):
    return {
        f"{module} imports {name}"
        for module, tree in source.items()
        for name in imported_names(module, tree)
        for backend, users in BACKENDS.items()
        if f"{name}.".startswith(f"{backend}.") and not module.startswith(users) and (module, name) != PUBLIC_FACADE
    }


INIT = "class A(UrlSource):\n  def __init__(self, queue: UrlQueue, {}): ..."
BAD_EXAMPLES = {
    upward_imports: [
        {"store/a.py": "from truffler.crawl.loop import CrawlLoop"},
        {"ingest/a.py": "def f():\n  import truffler.steering.journal"},
        {"frontier/a.py": "from ..ingest import parse"},
        {"workers/pool.py": "from truffler.workers import dask"},
        {"web/a.py": "importlib.import_module(f'truffler.export.{name}')"},
    ],
    cycles: [{"web/a.py": "from truffler.store import warc", "store/b.py": "from truffler.web import urls"}],
    writes_by_others: [
        {"crawl/a.py": "run('UPDATE OR IGNORE documents '\n'set mark = 1')"},
        {"store/concepts.py": "run(f'with x as (select 1) delete from journal where {y}')"},
        {"crawl/a.py": "run('insert or replace into main.\"addresses\"(id) values (1)')"},
        {"crawl/a.py": "db.update('runs', 1, stopped='x')"},
        {"crawl/a.py": "db.insert_many('versions', {}, number=[1])"},
        {"crawl/a.py": "db.insert(table, id=1)"},
        {"crawl/a.py": "insert = self._database.insert"},
        {"crawl/a.py": "run(f'delete from {table}')"},
        {"crawl/a.py": "run('update ' + table + ' set a = 1')"},
        {"crawl/a.py": "run('update %s set a = 1' % table)"},
        {"frontier/a.py": "db.insert('robots', body=b'')", "frontier/b.py": "run('delete from robots')"},
    ],
    uses_of_the_change_log: [{"crawl/a.py": "store.documents._log([1])"}],
    sources_given_too_much: [
        {"discovery/a.py": INIT.format(given)} for given in ("frontier: Frontier", "*, store: 'Store | None'", "rest")
    ],
    objects_with_everything: [
        {"crawl/a.py": "class A:\n  store: Store\n  frontier: Frontier\n  budget: Budget"},
        {
            "crawl/a.py": "class A:\n  def __init__(self, a: Store):\n    self.a = a\n    self.b = Frontier(a)\n"
            "  @property\n  def c(self) -> Budget: ..."
        },
    ],
    backends_chosen_outside_wiring: [
        {"collection.py": "from truffler.devices.backend import DeviceBackend"},
        {"organise/a.py": "from truffler.workers.dask.connection import connect"},
        {"store/a.py": "import distributed"},
    ],
}


@pytest.mark.parametrize("breaches", BAD_EXAMPLES)
def test_the_source_has_no(breaches, source):
    assert sorted(breaches(source)) == []


@pytest.mark.parametrize("breaches", BAD_EXAMPLES)
def test_the_check_finds(breaches):
    assert [example for example in BAD_EXAMPLES[breaches] if not breaches(parsed(example))] == []


def test_the_checks_see_every_package_and_a_writer_for_every_table(source):
    assert set(map(package_of, source)) == HEIGHT.keys()
    product = [tree for module, tree in source.items() if not module.startswith(MAY_WRITE_ANY_TABLE)]
    assert TABLES - {table for tree in product for table in tables_written(tree)} == set()


def test_the_command_line_starts_without_the_heavy_libraries():
    code = "import sys; from truffler.cli.app import build; build(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "scipy", "sklearn", "aiohttp", "rdflib", "onnxruntime", "tantivy", "lxml"} & set(loaded)
