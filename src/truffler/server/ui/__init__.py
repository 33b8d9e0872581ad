"""The pages for people. They hold no data: their scripts ask the REST routes, as any other client does."""

from hashlib import sha256
from pathlib import Path

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException

_STATIC = Path(__file__).parent / "static"
# Not `mimetypes`, which on Windows asks the registry, where a script may be plain text.
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_PAGES = ("/", "/login", "/register", "/setup", "/account", "/admin", "/collections", "/collections/{rest:path}")


def mount(app: FastAPI) -> None:
    """Serves one shell at every page's address, and the files that it loads."""
    files = {path.relative_to(_STATIC).as_posix(): path for path in _STATIC.rglob("*") if path.suffix in _TYPES}

    def reply(request: Request) -> Response:
        if (path := files.get(request.path_params.get("file", "index.html"))) is None:
            raise HTTPException(404)
        body = path.read_bytes()
        # A browser asks each time whether its copy is current, so it never mixes two releases' scripts.
        headers = {"ETag": f'"{sha256(body).hexdigest()[:20]}"', "Cache-Control": "no-cache"}
        if headers["ETag"] in request.headers.get("If-None-Match", ""):
            return Response(status_code=304, headers=headers)
        return Response(body, media_type=_TYPES[path.suffix], headers=headers)

    for address in (*_PAGES, "/static/{file:path}"):
        app.add_route(address, reply, include_in_schema=False)
