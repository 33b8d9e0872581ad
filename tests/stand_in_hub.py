"""A stand-in for the Hugging Face hub, and a SOCKS5 proxy that leads only to it."""

import hashlib
import select
import socket
import socketserver
import threading

from tests.sites import Reply


def hub_routes(folder, commit="a" * 40, extra=None):
    """Serves the files of `folder` as every model, at `commit`, which is also the main branch."""

    def answer(request):
        revision, _, path = request.path.partition("/resolve/")[2].partition("/")
        if not revision:
            return Reply("", 403)
        if revision not in ("main", commit):
            return Reply("", 404, {"X-Error-Code": "RevisionNotFound"})
        if not (folder / path).is_file():
            return Reply("", 404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit})
        body = (folder / path).read_bytes()
        headers = {"ETag": hashlib.sha256(body).hexdigest(), "X-Repo-Commit": commit, "Content-Length": len(body)}
        return Reply(body if request.method == "GET" else b"", 200, headers | (extra or {}))

    return {"*": answer}


class SocksProxy(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), _Tunnel)
        self.target, self.connections = ("127.0.0.1", port), 0
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Tunnel(socketserver.BaseRequestHandler):
    def handle(self):
        self.server.connections += 1
        self.request.recv(256)
        self.request.sendall(b"\5\0")
        self.request.recv(256)
        self.request.sendall(b"\5\0\0\1" + bytes(6))
        with socket.create_connection(self.server.target) as far:
            other = {self.request: far, far: self.request}
            while data := (near := select.select(list(other), [], [])[0][0]).recv(1 << 16):
                other[near].sendall(data)
