"""The text index."""

from truffler.store.store import Store


def catch_up(store: Store) -> None:
    """Brings the index up to the end of the change log."""
    (store.folder / "index").mkdir(exist_ok=True)
