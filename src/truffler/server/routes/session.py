"""Logging in and out, and the ways to a first account. These alone answer strangers."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Request, Response
from pydantic import Field

from truffler.server.access import Body, Reader, Server, ServerState, Visitor, cookie_name, csrf_token, session_secret
from truffler.server.accounts import SESSION, User, user_key
from truffler.server.login_throttle import client_network
from truffler.server.refusals import RefusalError

router = APIRouter()


class Login(Body):
    name: Annotated[str, Field(max_length=200)]
    password: str


class Setup(Login):
    token: str
    """What follows the # in the link that the server printed."""


class PasswordChange(Body):
    old_password: str
    password: str


@dataclass(frozen=True, slots=True)
class Session:
    user: User | None
    csrf_token: str | None
    needs_setup: bool
    open_registration: bool
    can_create: bool
    """Whether this user can make collections here."""


@router.get("/session")
def get_session(request: Request, server: Server, user: Visitor) -> Session:
    """Who is logged in, if anyone, and the token that their changes must carry as `X-CSRF-Token`."""
    return _session(server, user, session_secret(request))


@router.post("/session")
def log_in(login: Login, request: Request, response: Response, server: Server) -> Session:
    """Sets the session cookie."""
    stamp = server.accounts.password_stamp(login.name)
    if (user := _verified(request, server, login.name, login.password)) is None:
        raise RefusalError(401, "The name or the password is wrong. Try again, or ask an admin for a new password.")
    return _begin(request, response, server, user, stamp)


@router.delete("/session", status_code=204)
def log_out(_: Reader, request: Request, response: Response, server: Server) -> None:
    server.accounts.close_session(session_secret(request))
    response.delete_cookie(cookie_name(request), httponly=True, secure=server.settings.is_https)


@router.post("/setup", status_code=201)
def set_up(setup: Setup, request: Request, response: Response, server: Server) -> Session:
    """Makes the first admin, and logs them in."""
    if not server.accounts.needs_setup():
        raise RefusalError(403, "This server already has its admin. Log in instead.")
    user = server.accounts.add(setup.name, setup.password, "admin", invitation=setup.token)
    return _begin(request, response, server, user)


@router.post("/register", status_code=201)
def register(login: Login, request: Request, response: Response, server: Server) -> Session:
    """Makes a reader and logs them in, if the server was started with `--open-registration`."""
    if not server.settings.open_registration:
        raise RefusalError(403, "Registration is closed. Ask an admin for an account.")
    server.attempts.count(user_key(login.name), _address(request))
    return _begin(request, response, server, server.accounts.add(login.name, login.password, "reader"))


@router.put("/password", status_code=204)
def change_password(user: Reader, change: PasswordChange, request: Request, server: Server) -> None:
    """Changes your own password, and ends your other sessions."""
    stamp = server.accounts.password_stamp(user.name)
    if _verified(request, server, user.name, change.old_password) is None:
        raise RefusalError(403, "The old password is wrong. Try again, or ask an admin for a new one.")
    server.accounts.change(user.name, password=change.password, keep_session=session_secret(request), stamp=stamp)


def _verified(request: Request, server: ServerState, name: str, password: str) -> User | None:
    # Guesses at a former password say nothing of the present one, so a new password ends a lockout.
    guessed = f"{user_key(name)} {server.accounts.password_stamp(name)}"
    server.attempts.count(guessed, _address(request))
    if user := server.accounts.verify(name, password):
        server.attempts.reset(guessed, _address(request))
    return user


def _address(request: Request) -> str:
    return client_network(request.client.host if request.client else "")


def _begin(request: Request, response: Response, server: ServerState, user: User, stamp: str = "") -> Session:
    server.accounts.close_session(session_secret(request))
    secret = server.accounts.open_session(user, stamp)
    response.set_cookie(
        cookie_name(request), secret, int(SESSION.total_seconds()), httponly=True, secure=server.settings.is_https
    )
    return _session(server, user, secret)


def _session(server: ServerState, user: User | None, secret: str) -> Session:
    return Session(
        user,
        csrf_token(secret) if user and secret else None,
        server.accounts.needs_setup(),
        server.settings.open_registration,
        user is not None and user.may_act_as("editor") and not server.collections.is_single,
    )
