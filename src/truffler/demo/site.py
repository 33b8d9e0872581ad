"""Serves Python's own library as a web site on loopback: a page for each module, linked by their imports.

The pages are made from the docstrings in the source files, which are parsed and never imported.
"""

import ast
import sysconfig
import threading
import tokenize
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

_LEFT_OUT = ("test", "tests", "idlelib", "lib2to3", "turtledemo", "encodings", "site-packages", "dist-packages")
# Some releases of Python 3.11 fail when two threads parse at once.
_PARSING = threading.Lock()


@contextmanager
def serving() -> Iterator[str]:
    """The address of the site's front page."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


@cache
def modules() -> dict[str, Path]:
    root = Path(sysconfig.get_path("stdlib"))
    found = {}
    for path in sorted([*root.glob("*.py"), *root.glob("*/*.py")]):
        parts = [part for part in path.relative_to(root).with_suffix("").parts if part != "__init__"]
        if not any(part.startswith(("_", "config-")) or part in _LEFT_OUT for part in parts):
            found[".".join(parts)] = path
    return found


def _front_page() -> str:
    return _page("The Python library", "", [name for name in modules() if "." not in name])


def _module_page(name: str) -> str:
    with _PARSING, tokenize.open(modules()[name]) as source:
        tree = ast.parse(source.read())
    about = ast.get_docstring(tree) or ""
    body = _paragraphs(about)
    for node in tree.body:
        if (
            isinstance(node, ast.ClassDef | ast.FunctionDef)
            and node.name[0] != "_"
            and (text := ast.get_docstring(node))
        ):
            body += f"<h2>{escape(node.name)}</h2>{_paragraphs(text)}"
    imported = [alias.name for node in ast.walk(tree) if isinstance(node, ast.Import) for alias in node.names]
    related = [other for other in modules() if other in imported or other.startswith(f"{name}.")]
    return _page(f"{name}: {about.splitlines()[0]}" if about else name, body, related)


def _paragraphs(text: str) -> str:
    return "".join(f"<p>{escape(paragraph)}</p>" for paragraph in text.split("\n\n"))


def _page(title: str, body: str, links: list[str]) -> str:
    items = "".join(f'<li><a href="/{name}">{name}</a>' for name in links)
    return (
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(title)}</title>'
        f"<main><h1>{escape(title)}</h1>{body}<ul>{items}</ul></main></html>"
    )


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        name = self.path.lstrip("/")
        if name and name not in modules():
            self.send_error(404)
            return
        page = (_module_page(name) if name else _front_page()).encode(errors="replace")
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(page)))
        self.end_headers()
        self.wfile.write(page)

    def log_message(self, format: str, *args: object) -> None:
        """The crawl shows its own progress."""
