"""Changes to a collection's topic, as `crawl` and `topic` make them."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from truffler.focus.topic.reading import read_topic, reading_of
from truffler.steering.examples import Examples
from truffler.store.store import Store
from truffler.types.errors import UsageError
from truffler.types.topic import Topic

log = logging.getLogger(__name__)


def check_threshold(threshold: float | None) -> None:
    if threshold is not None and not 0 <= threshold <= 1:
        raise UsageError(f"The threshold cannot be {threshold}. It must be from 0 (keep all) to 1.")


def topic_to_change(store: Store) -> Topic | None:
    """The stored topic, for a crawl or an edit. From here on it is literal only if the user has said so."""
    topic = store.topic
    return topic and replace(topic, literal=store.database.settings.topic.get("literal", False))


def announce_reading(topic: Topic) -> None:
    """Tells the user how the words were read, unless all of them say what is wanted."""
    if (reading := reading_of(topic)).wanted != topic.words:
        excluded = "".join(f', not "{phrase}"' for phrase in reading.excluded)
        log.warning('Looking for "%s"%s. If that is misread, reword it or give --literal.', reading.wanted, excluded)


def is_other(topic: Topic, words: str | None) -> bool:
    return words is not None and words.casefold().split() != topic.words.casefold().split()


def reworded(old: Topic | None, words: str) -> Topic:
    """Examples, vetoes and unwanted phrases are the user's own work, so they stay, though they may no longer fit."""
    words = " ".join(words.split())
    return replace(old, words=words, expansion=(), contrast=(), literal=False, allowed=()) if old else Topic(words)


def edited(
    topic: Topic,
    *,
    veto: Sequence[str] = (),
    unwanted: Sequence[str] = (),
    allow: Sequence[str] = (),
    literal: bool | None = None,
) -> Topic:
    """`topic` with more vetoes and unwanted phrases, and without those in `allow`, even if its words exclude them."""
    dropped = {phrase.casefold() for phrase in allow}
    excluded = read_topic(topic.words).excluded

    def joined(*phrases: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(phrase for phrase in phrases if phrase.casefold() not in dropped))

    return replace(
        topic,
        vetoed=joined(*topic.vetoed, *veto),
        unwanted=joined(*topic.unwanted, *unwanted),
        literal=topic.literal if literal is None else literal,
        allowed=tuple(sorted({*topic.allowed, *dropped.intersection(map(str.casefold, excluded))})),
    )


def save_topic(store: Store, topic: Topic, examples: Examples, threshold: float | None) -> None:
    """Call it in a transaction."""
    database, old = store.database, store.topic
    if old and is_other(old, topic.words):
        if topic.examples or database.value("select count(mark) from documents"):
            log.warning("Your examples and marks still hold. `topic --allow` and `mark --clear` take them back.")
        store.documents.clear_vouched()
    store.set_topic(topic)
    examples.save(store)
    if threshold is not None:
        database.settings.threshold = threshold
        store.documents.forget_uncrawled_scores()
