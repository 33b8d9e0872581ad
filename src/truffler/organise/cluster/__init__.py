"""Grouping documents by likeness."""

from truffler.store.store import Store


def join_arrivals(store: Store) -> None:
    """The stage that puts new and changed documents into the nearest cluster, once there are clusters."""
    if store.database.value("select exists (select 1 from clusters)"):
        from truffler.organise.cluster.clusters import catch_up

        catch_up(store)
