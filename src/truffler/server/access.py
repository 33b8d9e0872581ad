"""FastAPI dependencies: the server's state, the authenticated user and role, and the collection and document named."""

import hmac
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated

from fastapi import Depends, Path, Request
from fastapi.security import APIKeyCookie, HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel, ConfigDict

from truffler.collection import Collection
from truffler.server.accounts import Accounts, Role, User, digest
from truffler.server.collection_folders import CollectionFolders
from truffler.server.crawls import Crawls
from truffler.server.jobs import Jobs
from truffler.server.login_throttle import LoginThrottle
from truffler.server.redacting import ACCESS
from truffler.server.refusals import RefusalError
from truffler.server.settings import Settings
from truffler.server.turns import Turns
from truffler.types.document import Document
from truffler.types.errors import TrufflerError

_COOKIE = "truffler_session"

_BEARER = HTTPBearer(auto_error=False, scheme_name="token", description="An API token.")
_SESSION = APIKeyCookie(
    name=_COOKIE,
    auto_error=False,
    scheme_name="session",
    description="If the address has a port, the name ends in _PORT. Changes also need the X-CSRF-Token header.",
)


class Body(BaseModel):
    """A request's JSON. A misspelt field is an error."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, str_max_length=100_000)


@dataclass(frozen=True)
class ServerState:
    """The objects that all requests share."""

    collections: CollectionFolders
    settings: Settings
    accounts: Accounts
    jobs: Jobs
    crawls: Crawls
    turns: Turns
    attempts: LoginThrottle = field(default_factory=LoginThrottle)


async def _parts(request: Request) -> ServerState:
    parts: ServerState = request.app.state.server
    return parts


Server = Annotated[ServerState, Depends(_parts)]


def cookie_name(request: Request) -> str:
    """A browser keeps one set of cookies for all the ports of a host, so each port needs a name of its own."""
    port = re.search(r":([0-9]+)$", request.headers.get("host", ""))
    return f"{_COOKIE}_{port[1]}" if port else _COOKIE


def session_secret(request: Request) -> str:
    return request.cookies.get(cookie_name(request), "")


def csrf_token(session: str) -> str:
    return digest(f"csrf {session}")


def _visitor(
    request: Request,
    server: Server,
    bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)],
    _: Annotated[str | None, Depends(_SESSION)],  # Only for the OpenAPI description, which takes a fixed name.
) -> User | None:
    """The user whom the API token or the session cookie identifies, if any. A cookie's changes need the CSRF token."""
    if bearer:
        return server.accounts.by_token(bearer.credentials)
    session = session_secret(request)
    user = server.accounts.by_session(session) if session else None
    if user and request.method not in ("GET", "HEAD"):
        given = request.headers.get("X-CSRF-Token", "")
        if not hmac.compare_digest(given.encode(), csrf_token(session).encode()):
            raise RefusalError(403, "The X-CSRF-Token header is missing or out of date. Reload the page.")
    return user


Visitor = Annotated[User | None, Depends(_visitor)]


def _at_least(role: Role) -> Callable[..., object]:
    async def check(user: Visitor) -> User:
        if user is None:
            message = "Log in first, or send an API token as 'Authorization: Bearer TOKEN'."
            raise RefusalError(401, message, {"WWW-Authenticate": "Bearer"})
        if not user.may_act_as(role):
            raise RefusalError(403, f"This takes the role {role}, and yours is {user.role}. Ask an admin.")
        return user

    return check


READER, EDITOR, ADMIN = Depends(_at_least("reader")), Depends(_at_least("editor")), Depends(_at_least("admin"))
Reader = Annotated[User, READER]


def _readable(user: Reader, server: Server, name: str, request: Request) -> Collection:
    collection = server.collections.open(name)
    request.scope[ACCESS] = collection, user
    return collection


def _editable(user: Annotated[User, EDITOR], server: Server, name: str, request: Request) -> Collection:
    return _readable(user, server, name, request)


Readable = Annotated[Collection, Depends(_readable)]
Editable = Annotated[Collection, Depends(_editable)]
Id = Annotated[int, Path(ge=0, lt=2**63)]


def _document(collection: Readable, id: Id) -> Document:
    """Looks a document up by its id alone, since `Collection.document` would take a string for a path."""
    try:
        return collection.document(id)
    except TrufflerError:
        raise RefusalError(404, f"There is no document {id}. It may have been removed; search for it.") from None


Found = Annotated[Document, Depends(_document)]
