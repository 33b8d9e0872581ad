"""Users, which admins manage, and API tokens, which each user does."""

from typing import Annotated

from fastapi import APIRouter, Request
from pydantic import Field

from truffler.server.access import ADMIN, Body, Id, Reader, Server, session_secret
from truffler.server.accounts import NewToken, Role, Token, User

router = APIRouter()


class NewUser(Body):
    name: str
    password: str
    role: Role = "reader"


class UserChange(Body):
    role: Role | None = None
    password: str | None = None


class TokenName(Body):
    name: Annotated[str, Field(min_length=1, max_length=100)]
    """What it is for."""


@router.get("/users", dependencies=[ADMIN])
def list_users(server: Server) -> list[User]:
    return server.accounts.users()


@router.post("/users", dependencies=[ADMIN], status_code=201)
def add_user(new: NewUser, server: Server) -> User:
    return server.accounts.add(new.name, new.password, new.role)


@router.patch("/users/{name}", dependencies=[ADMIN])
def change_user(name: str, change: UserChange, request: Request, server: Server) -> User:
    """A new password ends the user's sessions. The last admin stays one."""
    return server.accounts.change(
        name, role=change.role, password=change.password, keep_session=session_secret(request)
    )


@router.delete("/users/{name}", dependencies=[ADMIN], status_code=204)
def remove_user(name: str, server: Server) -> None:
    server.accounts.remove(name)


@router.get("/tokens")
def list_tokens(user: Reader, server: Server) -> list[Token]:
    return server.accounts.tokens(user)


@router.post("/tokens", status_code=201)
def add_token(user: Reader, new: TokenName, server: Server) -> NewToken:
    """A token that acts as you, with whatever role you have at the time. It is shown only now."""
    return server.accounts.add_token(user, new.name)


@router.delete("/tokens/{id}", status_code=204)
def revoke_token(user: Reader, id: Id, server: Server) -> None:
    server.accounts.remove_token(user, id)
