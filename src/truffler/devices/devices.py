"""`collection.devices`."""

from collections.abc import Callable, Iterator
from os import PathLike
from pathlib import Path

from truffler.devices.table import DeviceTable
from truffler.store.store import Store
from truffler.types.device import Device


class Devices:
    """The devices that are paired with a collection. Iterate over it to list them."""

    def __init__(self, open_store: Callable[[], Store]) -> None:
        self._open = open_store

    def __iter__(self) -> Iterator[Device]:
        return iter(DeviceTable(self._open().database).all())

    def revoke(self, name: str) -> Device:
        """Ends a device's access, within a second if it is connected. Its documents stay."""
        DeviceTable(self._open().database).revoke(name)
        return next(device for device in self if device.name == name.lower())

    def agent(self, output: str | PathLike[str]) -> Path:
        """Writes the program for devices, as one file. It is the same for every collection, and holds no secret."""
        from truffler.devices.packaging import write_agent
        from truffler.export.destination import checked

        checked(output)
        return write_agent(Path(output).expanduser())
