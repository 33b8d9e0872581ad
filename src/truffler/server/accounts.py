"""Users, their sessions and their API tokens. Of every secret only a hash is stored."""

import hashlib
import re
import secrets
import sqlite3
import threading
import unicodedata
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Literal, get_args

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from truffler.server.databases import ServerDatabase
from truffler.server.refusals import RefusalError
from truffler.types import clock
from truffler.types.errors import TrufflerError, UsageError
from truffler.types.names import without_marks

Role = Literal["reader", "editor", "admin"]
ROLES: tuple[Role, ...] = get_args(Role)
SESSION = timedelta(days=14)
PASSWORD_LENGTHS = range(10, 1001)
MAX_TOKENS = 100

_SCHEMA = """
    create table if not exists users (
        key text primary key,  -- the name without regard to case
        name text not null, role text not null, password text not null, created_at text not null
    );
    create table if not exists sessions (
        hash text primary key, user text not null references users on delete cascade, ends_at text not null
    );
    create table if not exists tokens (
        id integer primary key autoincrement, hash text not null unique,
        user text not null references users on delete cascade, name text not null, created_at text not null
    );
    create table if not exists invitation (hash text not null);
"""
_HASHER = PasswordHasher()
# Each hash takes 64 MB.
_HASHING = threading.Semaphore(2)


@dataclass(frozen=True, slots=True)
class User:
    name: str
    role: Role
    created_at: str

    def may_act_as(self, role: Role) -> bool:
        return ROLES.index(self.role) >= ROLES.index(role)


@dataclass(frozen=True, slots=True)
class Token:
    id: int
    name: str
    created_at: str


@dataclass(frozen=True, slots=True)
class NewToken(Token):
    token: str
    """Shown this once."""


class Accounts:
    """The database of accounts. Passwords are hashed with Argon2id, and sessions and tokens with SHA-256."""

    def __init__(self, state: Path) -> None:
        self._records = ServerDatabase(state / "accounts.db", _SCHEMA)

    def users(self) -> list[User]:
        return self._users("order by key")

    def get(self, name: str) -> User:
        for user in self._users("where key = ?", user_key(name)):
            return user
        raise RefusalError(404, f'There is no user "{name}". Check the list of users.')

    def add(self, name: str, password: str, role: Role, *, invitation: str | None = None) -> User:
        name = unicodedata.normalize("NFKC", name.strip())
        if not re.fullmatch(r"\w[\w.@+-]{0,99}", without_marks(name)) or len(name) > 100 or not name.isprintable():
            raise UsageError("A user's name is up to 100 letters, digits and . @ + - _, with no space.")
        hashed = _hashed(password)
        with self._records.transaction() as database:
            spend = "delete from invitation where hash = ?"
            if invitation is not None and not database.execute(spend, [digest(invitation)]).rowcount:
                raise RefusalError(
                    403, "This link is used up or out of date. Take the one that the server printed last."
                )
            row = (user_key(name), name, role, hashed, clock.now())
            if not database.execute("insert or ignore into users values (?, ?, ?, ?, ?)", row).rowcount:
                raise TrufflerError(f'The name "{name}" is taken. Choose another.')
        return self.get(name)

    def change(
        self,
        name: str,
        *,
        role: Role | None = None,
        password: str | None = None,
        keep_session: str = "",
        stamp: str = "",
    ) -> User:
        """A new password ends all the user's sessions but `keep_session`. `stamp` comes from `password_stamp`."""
        key, hashed = user_key(self.get(name).name), None if password is None else _hashed(password)
        with self._records.transaction() as database:
            _expect_unchanged(database, key, stamp)
            if role not in (None, "admin"):
                _keep_an_admin(database, key)
            database.execute(
                "update users set role = coalesce(?, role), password = coalesce(?, password) where key = ?",
                (role, hashed, key),
            )
            if hashed:
                database.execute("delete from sessions where user = ? and hash != ?", (key, digest(keep_session)))
        return self.get(name)

    def remove(self, name: str) -> User:
        user = self.get(name)
        with self._records.transaction() as database:
            _keep_an_admin(database, user_key(name))
            database.execute("delete from users where key = ?", [user_key(name)])
        return user

    def needs_setup(self) -> bool:
        return not self._users("where role = 'admin' limit 1")

    def invite(self) -> str:
        """A secret that makes an admin, once. It replaces the one before."""
        secret = secrets.token_urlsafe()
        with self._records.transaction() as database:
            database.execute("delete from invitation")
            database.execute("insert into invitation values (?)", [digest(secret)])
        return secret

    def verify(self, name: str, password: str) -> User | None:
        rows = self._records.rows("select password from users where key = ?", user_key(name))
        with _HASHING:
            if not rows:  # The same work, so that the time does not tell which names exist.
                _HASHER.hash(_typed(password))
                return None
            try:
                _HASHER.verify(rows[0]["password"], _typed(password))
            except VerificationError:
                return None
        return self.get(name)

    def password_stamp(self, name: str) -> str:
        """A digest of the stored password. Take it before `verify`: calls given it fail if the password has changed."""
        rows = self._records.rows("select password from users where key = ?", user_key(name))
        return digest(rows[0]["password"] if rows else "")

    def open_session(self, user: User, stamp: str = "") -> str:
        secret, end = secrets.token_urlsafe(), clock.stamp(datetime.now(UTC) + SESSION)
        with self._records.transaction() as database:
            _expect_unchanged(database, user_key(user.name), stamp)
            database.execute("delete from sessions where ends_at < ?", [clock.now()])
            database.execute("insert into sessions values (?, ?, ?)", (digest(secret), user_key(user.name), end))
        return secret

    def close_session(self, secret: str) -> None:
        self._records.rows("delete from sessions where hash = ?", digest(secret))

    def by_session(self, secret: str) -> User | None:
        where = "where key = (select user from sessions where hash = ? and ends_at > ?)"
        return next(iter(self._users(where, digest(secret), clock.now())), None)

    def by_token(self, secret: str) -> User | None:
        return next(iter(self._users("where key = (select user from tokens where hash = ?)", digest(secret))), None)

    def tokens(self, user: User) -> list[Token]:
        query = "select id, name, created_at from tokens where user = ? order by id"
        return [Token(*row) for row in self._records.rows(query, user_key(user.name))]

    def add_token(self, user: User, name: str) -> NewToken:
        key, secret = user_key(user.name), f"truffler_{secrets.token_urlsafe()}"
        with self._records.transaction() as database:
            _expect_unchanged(database, key, "")
            if database.execute("select count(*) from tokens where user = ?", [key]).fetchone()[0] >= MAX_TOKENS:
                raise TrufflerError(f"A user can have {MAX_TOKENS} tokens. Revoke one first.")
            [(id, created_at)] = database.execute(
                "insert into tokens values (null, ?, ?, ?, ?) returning id, created_at",
                (digest(secret), key, name, clock.now()),
            )
        return NewToken(id, name, created_at, secret)

    def remove_token(self, user: User, id: int) -> None:
        if not self._records.rows("delete from tokens where id = ? and user = ? returning id", id, user_key(user.name)):
            raise RefusalError(404, f"{user.name} has no token {id}. Check the list of tokens.")

    def _users(self, clauses: str, *values: str) -> list[User]:
        return [
            User(*row) for row in self._records.rows(f"select name, role, created_at from users {clauses}", *values)
        ]


def user_key(name: str) -> str:
    return unicodedata.normalize("NFKC", name.strip()).casefold().encode(errors="replace").decode()


def digest(secret: str) -> str:
    """These secrets are 256 random bits, so a fast hash is enough."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _typed(password: str) -> bytes:
    """Keyboards differ in how they encode an accent."""
    return unicodedata.normalize("NFKC", password).encode(errors="replace")


def _hashed(password: str) -> str:
    if len(password) not in PASSWORD_LENGTHS:
        raise UsageError("A password has from 10 to 1,000 characters. A few unrelated words make a good one.")
    with _HASHING:
        return _HASHER.hash(_typed(password))


def _expect_unchanged(database: sqlite3.Connection, key: str, stamp: str) -> None:
    """Checking a password takes long enough for an admin to replace it, or to remove the user, meanwhile."""
    row = database.execute("select password from users where key = ?", [key]).fetchone()
    if row is None or stamp not in ("", digest(row["password"])):
        raise RefusalError(401, "This account was changed or removed just now. Log in again.")


def _keep_an_admin(database: sqlite3.Connection, key: str) -> None:
    if [row["key"] for row in database.execute("select key from users where role = 'admin'")] == [key]:
        raise TrufflerError("This is the last admin. Make another user an admin first.")
