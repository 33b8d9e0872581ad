"""An open collection folder."""

from pathlib import Path

from truffler.store.archive import Archive
from truffler.store.database import Database
from truffler.store.documents import Documents


class Store:
    def __init__(self, folder: Path, *, create: bool = False) -> None:
        self.folder = folder
        self.database = Database(folder, create=create)
        self.documents = Documents(self.database)
        self.archive = Archive(self.database)

    @property
    def model(self) -> str | None:
        """The name of the model that made the collection's vectors; None before anything has needed one."""
        name: str | None = self.database.setting("model")
        return name

    def size(self) -> int:
        """Bytes on disk."""
        total = 0
        for path in self.folder.rglob("*"):
            try:
                total += path.stat().st_size if path.is_file() else 0
            except FileNotFoundError:  # The index merges its files as it goes.
                continue
        return total
