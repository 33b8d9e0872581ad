from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from truffler.cli import device_display, output
from truffler.cli.options import DEFAULT_FOLDER, Folder, Json
from truffler.collection import Collection
from truffler.types.errors import UsageError

commands = Typer()
group = Typer(no_args_is_help=True, help="Crawl phones and small devices: write their agent, list and revoke them.")
commands.add_typer(group, name="device")


@group.command()
def agent(
    file: Annotated[Path, Option("--output", "-o", metavar="FILE", help="Where to write it.")] = Path(
        "truffler-agent.pyz"
    ),
    folder: Folder = DEFAULT_FOLDER,
    json: Json = False,
) -> None:
    """Write the program for devices: one file that needs only Python 3.9 or newer.

    \b
      truffler device agent --output truffler-agent.pyz
    """
    if file == Path("-"):
        raise UsageError("The agent cannot go to standard output. Name a file with --output.")
    path = Collection(folder).devices.agent(file)
    if json:
        output.emit({"path": path, "size": path.stat().st_size})
    else:
        output.say(f"Wrote {path} ({path.stat().st_size / 1000:.0f} kB). Copy it to each device.")
        output.say('Next: truffler crawl "TOPIC" --devices')


@group.command("list")
def list_(folder: Folder = DEFAULT_FOLDER, json: Json = False) -> None:
    """List the paired devices, with what each has seen and sent.

    \b
      truffler device list -c birds
    """
    with Collection(folder) as collection:
        devices = list(collection.devices)
    if json:
        for device in devices:
            output.emit(device)
    elif devices:
        device_display.table(devices)
    else:
        output.note("No device is paired. `truffler crawl TOPIC --devices` shows the code to pair with.")


@group.command()
def revoke(name: Annotated[str, Argument(metavar="NAME")], folder: Folder = DEFAULT_FOLDER, json: Json = False) -> None:
    """End a device's access. Its documents stay.

    \b
      truffler device revoke old-phone -c birds
    """
    with Collection(folder) as collection:
        device = collection.devices.revoke(name)
    if json:
        output.emit(device)
    else:
        output.say(f"{device.name} is revoked. A crawl that is listening now shows a new pairing code.")
