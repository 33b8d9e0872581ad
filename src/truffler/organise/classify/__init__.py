"""Filing documents under concepts, with examples or without."""

from truffler.store.store import Store


def file_arrivals(store: Store) -> None:
    """The stage that classifies new and changed documents, once there is an ontology or something to learn from."""
    query = """
        select exists (select 1 from concepts) or exists (select 1 from examples)
        or exists (select 1 from corrections) or exists (select 1 from fitted where job = 'classify')
    """
    if store.database.value(query):
        from truffler.organise.classify.assignments import AssignmentUpdater

        AssignmentUpdater(store).update()
