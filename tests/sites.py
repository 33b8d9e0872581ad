"""Real HTTP servers on loopback, for tests to crawl."""

import threading
import time
from dataclasses import dataclass, field
from email.message import Message
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    body: str | bytes = ""
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    method: str
    path: str
    headers: Message
    body: bytes
    time: float
    connection: BaseHTTPRequestHandler


def page(title, text="", links=(), head=""):
    """A small HTML page. `links` maps addresses to anchors."""
    items = "".join(f'<li><a href="{escape(url)}">{escape(anchor)}</a>' for url, anchor in dict(links).items())
    return (
        f"<!doctype html><html><head><title>{escape(title)}</title>{head}</head>"
        f"<body><main><h1>{escape(title)}</h1><p>{escape(text)}</p><ul>{items}</ul></main></body></html>"
    )


class Site:
    """Serves `routes`, and keeps every request in `log`.

    A route's key is a path with its query, a path alone, or "*". Its value is HTML, a `Reply`, or a function from
    the `Request` to either. A function that returns None has written to `request.connection` itself. With
    an `SSLContext` as `tls`, it speaks HTTPS.
    """

    def __init__(self, routes, host="127.0.0.1", port=0, tls=None):
        self.routes = routes
        self.log = []
        self._server = _Server((host, port), _Handler)
        self._server.site = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.root = f"{'https' if tls else 'http'}://{host}:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def url(self, path="/"):
        return self.root + path

    @property
    def paths(self):
        """What was requested, but for robots.txt, sitemaps and tdmrep.json."""
        aside = ("/robots.txt", "/sitemap", "/.well-known/tdmrep.json")
        return [request.path for request in self.log if not request.path.startswith(aside)]

    def answer(self, request):
        keys = (request.path, request.path.partition("?")[0], "*")
        route = next((self.routes[key] for key in keys if key in self.routes), Reply("Not found", 404))
        reply = route(request) if callable(route) else route
        return Reply(reply) if isinstance(reply, str | bytes) else reply

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, client_address):
        """Clients hang up on purpose in many tests."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.path, self.headers, body, time.monotonic(), self)
        self.server.site.log.append(request)
        reply = self.server.site.answer(request)
        if reply is None:
            self.close_connection = True
            return
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        self.send_response(reply.status)
        defaults = {"Content-Type": "text/html; charset=utf-8", "Content-Length": len(body)}
        for name, value in (defaults | reply.headers).items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_):
        pass
