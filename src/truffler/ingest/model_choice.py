"""Which model a collection uses."""

import logging
from pathlib import Path

from truffler.ingest.judging import forget_judgements
from truffler.language.encoder import load_encoder
from truffler.language.models import choose_model
from truffler.model.progress import Progress
from truffler.store.store import Store

log = logging.getLogger(__name__)


def ready_model(store: Store, progress: Progress, requested: str | None = None, topic: str = "") -> str:
    """`settle_model` for a job with readers. The token table is built now, where its progress can be shown."""
    model = settle_model(store, requested, topic)
    if encoder := load_encoder(model):
        encoder.prepare(progress)
    return model


def settle_model(store: Store, requested: str | None = None, topic: str = "") -> str:
    """The collection's model. Asking for another one than it has drops its vectors, to be made again."""
    stored = store.model
    if requested and Path(requested).is_dir():
        requested = str(Path(requested).resolve())
    if stored is not None and requested in (None, stored):
        return stored
    chosen = choose_model(requested, topic)
    with store.database.transaction():
        store.database.set_setting("model", chosen)
        if stored is not None:
            log.warning("The collection's model changes from %s to %s; its vectors are made again.", stored, chosen)
            store.database.execute("delete from vectors")
            store.database.execute("update documents set finished = 0")
            forget_judgements(store)
            store.documents.touch(store.documents.ids())
    return chosen
