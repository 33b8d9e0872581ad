"""Shows devices, and how to pair one."""

import io
import sys
from collections.abc import Sequence

from truffler.cli import output
from truffler.types.device import Device, Invitation


def table(devices: Sequence[Device]) -> None:
    rows = [
        (
            d.name,
            d.state,
            d.items,
            _size(d.bytes_seen),
            _size(d.bytes_sent),
            f"{d.saving:.0%}",
            d.seen_at[:16].replace("T", " "),
        )
        for d in devices
    ]
    output.table([("Device", "State", "Items", "Seen", "Sent", "Saving", "Last heard (UTC)"), *rows])


def invite(invitation: Invitation) -> None:
    is_everywhere = invitation.address.startswith("0.0.0.0:")
    where = f"port {invitation.address[8:]} of every network of this machine" if is_everywhere else invitation.address
    output.note(f"Listening for devices on {where}, until Ctrl-C or a limit such as --max-time.")
    if sys.stderr.isatty():
        _draw(invitation.code)
    output.note(f"Pairing code: {invitation.code}")
    home = "" if invitation.is_discoverable else f" --home {invitation.address.replace('0.0.0.0', 'THIS-MACHINE')}"
    output.note(f"On the device: python truffler-agent.pyz --pair {invitation.code}{home} --share FOLDER")


def _draw(code: str) -> None:
    import segno

    drawing = io.StringIO()
    segno.make_qr(code).terminal(drawing, compact=True)
    # The blocks are the light squares, so the colours are set, whatever the terminal's own.
    output.console(stderr=True).print(drawing.getvalue(), style="bright_white on black", end="")


def _size(size: int) -> str:
    return f"{size / 1e3:,.0f} kB" if size < 1e6 else f"{size / 1e6:,.1f} MB"
