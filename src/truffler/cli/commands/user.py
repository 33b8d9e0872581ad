import getpass
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option, Typer

from truffler.cli import output
from truffler.cli.options import Json
from truffler.cli.served import Served, State, collections_of
from truffler.types.errors import UsageError

if TYPE_CHECKING:
    from truffler.server.accounts import Accounts

commands = Typer()
user = Typer(no_args_is_help=True)
commands.add_typer(user, name="user")

Name = Annotated[str, Argument(metavar="NAME")]
Role = Literal["reader", "editor", "admin"]


@user.callback()
def _about() -> None:
    """Manage the accounts of `truffler serve`, whether or not it is running.

    \b
      truffler user add ada --role admin
      truffler user token ada
    """


@user.command()
def add(
    name: Name,
    role: Annotated[Role, Option(help="Readers search; editors also crawl and write.")] = "reader",
    state: State = None,
    folder: Served = None,
    json: Json = False,
) -> None:
    """Make an account. The password is asked for, or read from a pipe.

    \b
      truffler user add ada --role editor
      truffler user add ada < password.txt
    """
    made = _accounts(folder, state).add(name, _password(), role)
    _tell(made, f"Added {made.name} as {made.role}.", json)


@user.command("list")
def list_(state: State = None, folder: Served = None, json: Json = False) -> None:
    """List the accounts.

    \b
      truffler user list
    """
    users = _accounts(folder, state).users()
    if json:
        for found in users:
            output.emit(found)
    elif users:
        output.table((found.name, found.role, found.created_at) for found in users)
    else:
        output.note("There are no accounts. Make one with: truffler user add NAME --role admin")


@user.command()
def change(
    name: Name,
    role: Annotated[Role | None, Option(help="The new role.")] = None,
    password: Annotated[bool, Option("--password", help="Ask for a new password, and end their sessions.")] = False,
    state: State = None,
    folder: Served = None,
    json: Json = False,
) -> None:
    """Change an account's role or password.

    \b
      truffler user change ada --role admin
      truffler user change ada --password
    """
    if not (role or password):
        raise UsageError("Say what to change: --role ROLE or --password.")
    accounts = _accounts(folder, state)
    changed = accounts.change(accounts.get(name).name, role=role, password=_password() if password else None)
    _tell(changed, f"Changed {changed.name}, who is {changed.role}.", json)


@user.command()
def remove(name: Name, state: State = None, folder: Served = None, json: Json = False) -> None:
    """Delete an account, with its sessions and tokens.

    \b
      truffler user remove ada
    """
    removed = _accounts(folder, state).remove(name)
    _tell(removed, f"Removed {removed.name}.", json)


@user.command()
def token(name: Name, state: State = None, folder: Served = None, json: Json = False) -> None:
    """Print a new API token that acts as this user.

    \b
      curl -H "Authorization: Bearer $(truffler user token ada)" http://127.0.0.1:8000/api/v1/collections
    """
    accounts = _accounts(folder, state)
    made = accounts.add_token(accounts.get(name), "command line")
    _tell(made, made.token, json)


def _accounts(folder: Path | None, state: Path | None) -> "Accounts":
    from truffler.server.accounts import Accounts

    return Accounts(collections_of(folder, state).state)


def _password() -> str:
    if not sys.stdin.isatty():
        return sys.stdin.readline().removeprefix("\ufeff").rstrip("\r\n")
    password = getpass.getpass()
    if getpass.getpass("Again: ") != password:
        raise UsageError("The two passwords differ. Try again.")
    return password


def _tell(value: object, line: str, json: bool) -> None:
    if json:
        output.emit(value)
    else:
        output.say(line)
