"""Which model a collection uses."""

import logging
import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from truffler.language.encoder import NO_MODEL, load_encoder
from truffler.language.files import downloaded
from truffler.language.foreign import in_other_script
from truffler.language.models import DEFAULT_MODEL, MULTILINGUAL_MODEL, Choice, announce, best_model
from truffler.store.store import Store
from truffler.types.progress import Progress

log = logging.getLogger(__name__)

# A download that fails at once is tried by every job. One that had to time out is tried again only after a pause,
# in proportion to the wait: a quarter of an hour for a hub that never answers.
_NOTICEABLE_SECONDS = 2
_PAUSE_FACTOR = 225
_LONGEST_PAUSE = 3600


def ready_model(store: Store, progress: Progress, requested: str | None = None, topic: str = "") -> str:
    """`settle_model` for a job with workers. The token table is built now, where its progress can be shown."""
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
        if requested:
            end_fallback(store)
        return stored
    choice, retry_at = _try_models(requested, topic)
    announce(choice)
    with store.database.transaction():
        # Another process may have begun the same collection meanwhile.
        if requested is None and (settled := store.model) is not None:
            return settled
        change_model(store, choice.name)
        if choice.missing:
            store.database.settings.model_fallback = {"retry_at": retry_at}
        else:
            end_fallback(store)
    return choice.name


def change_model(store: Store, model: str) -> None:
    """Stores the model, and marks the vectors and scores of an earlier one as stale."""
    with store.database.transaction():
        stored = store.model
        store.database.settings.model = model
        if stored not in (None, model):
            log.warning("The collection's model changes from %s to %s; its vectors are made again.", stored, model)
            store.documents.forget_vectors()
            store.database.settings.expansion_is_stale = True
            store.forget_scores()


def has_fallback(store: Store) -> bool:
    return store.database.settings.model_fallback is not None


def end_fallback(store: Store) -> None:
    """Makes the collection's model final."""
    del store.database.settings.model_fallback


def better_model(store: Store) -> Choice | None:
    """For a collection that `has_fallback`: the model that it should have, if that can now be had, or a nearer one."""
    fallback, topic = store.database.settings.model_fallback or {}, store.topic
    words = topic.words if topic else ""
    if fallback.get("from_format_1") and _was_downloaded_from_the_start(store, words):
        end_fallback(store)
        return None
    is_due = not 0 < fallback.get("retry_at", 0) - time.time() <= _LONGEST_PAUSE
    choice, retry_at = _try_models(None, words, download=is_due)
    is_better = not choice.missing or (store.model == NO_MODEL and choice.name != NO_MODEL)
    announce(choice if is_better else choice._replace(name=store.model or NO_MODEL))
    if choice.missing and is_due:
        store.database.settings.model_fallback = {"retry_at": retry_at}
    if is_better and store.model == NO_MODEL != choice.name:
        log.warning("The collection was begun without a model, and now gets one. --model none keeps it to words.")
    return choice if is_better else None


def _try_models(requested: str | None, topic: str, *, download: bool = True) -> tuple[Choice, float]:
    """The best model, and the time from which a missing one is worth another try."""
    choice = best_model(requested, topic, download=False)
    if not (choice.missing and download):
        return choice, 0
    start = time.monotonic()
    choice = best_model(requested, topic)
    waited = time.monotonic() - start
    return choice, (time.time() + min(waited * _PAUSE_FACTOR, _LONGEST_PAUSE) if waited > _NOTICEABLE_SECONDS else 0)


def _was_downloaded_from_the_start(store: Store, topic: str) -> bool:
    """Whether the model was downloaded before the first document came. If so, words alone were the user's choice."""
    first = store.database.value("select min(found_at) from documents")
    files = downloaded(MULTILINGUAL_MODEL if in_other_script(topic) else DEFAULT_MODEL)
    with suppress(OSError):
        return bool(first and files and files.tokenizer.stat().st_mtime < datetime.fromisoformat(first).timestamp())
    return False
