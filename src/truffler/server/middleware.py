"""The outermost ASGI middleware."""

from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from truffler.server.settings import Settings
from truffler.web.guard import literal

BODY_LIMIT = "truffler.body_limit"
"""The key in a request's scope by which a route, once it knows the user, allows a larger body."""
MAX_BODY = 1_000_000

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src 'self'; "
        "connect-src 'self'; manifest-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class SecurityMiddleware:
    """Checks each request's Host, origin and body size, and adds security headers to each reply."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self.inner = app
        self._settings = settings
        self._headers = _HEADERS | ({"Strict-Transport-Security": "max-age=31536000"} if settings.is_https else {})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.inner(scope, receive, send)
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in self._headers.items():
                    headers.setdefault(name, value)
            await send(message)

        headers, app = Headers(scope=scope), self.inner
        if not self._is_our_name(headers.get("host", "")):
            app = JSONResponse({"error": "The server does not go by this name. Start it with --url ADDRESS."}, 421)
        elif scope["method"] not in ("GET", "HEAD") and not self._is_from_here(headers):
            app = JSONResponse({"error": "Another site sent this request. Use truffler's own pages."}, 403)
        await app(scope, _limited(scope, receive, int(headers.get("content-length", 0))), send_with_headers)

    def _is_our_name(self, host: str) -> bool:
        """Guards against DNS rebinding: an attacker can point a name at this machine, but not an IP address."""
        try:
            name = urlsplit(f"//{host}").hostname
        except ValueError:
            return False
        return name is not None and (name == self._settings.host or literal(name) is not None)

    def _is_from_here(self, headers: Headers) -> bool:
        if site := headers.get("sec-fetch-site"):
            return site in ("same-origin", "none")
        host = headers["host"]
        return headers.get("origin") in (
            None,
            f"http://{host}",
            f"https://{host}",
            (self._settings.url or "").rstrip("/"),
        )


def _limited(scope: Scope, receive: Receive, declared: int) -> Receive:
    received = 0

    def check(size: int) -> None:
        if size > (limit := scope.get(BODY_LIMIT, MAX_BODY)):
            raise HTTPException(413, f"The request is over {limit / 1e6:,g} MB. Send less at a time.")

    async def counting() -> Message:
        nonlocal received
        check(declared)
        message = await receive()
        received += len(message.get("body", b""))
        check(received)
        return message

    return counting
