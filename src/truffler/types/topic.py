"""What the user is looking for, in the user's own terms."""

from dataclasses import dataclass

from truffler.types.errors import UsageError, require_text

MAX_TOPIC_CHARACTERS = 2000


@dataclass(frozen=True, slots=True)
class Topic:
    words: str
    examples: tuple[str, ...] = ()
    """The title and opening text of each page that the user gave as an example."""
    unwanted: tuple[str, ...] = ()
    """Phrases for what the topic is not."""
    vetoed: tuple[str, ...] = ()
    """Words that must not count as evidence for the topic."""
    expansion: tuple[tuple[str, float], ...] = ()
    """Phrases that an ontology puts on the topic, each with a weight from 0 to 1."""
    contrast: tuple[str, ...] = ()
    """Phrases that an ontology puts beside the topic."""
    literal: bool = False
    """Whether all the words say what is wanted, so that none is read as a lead-in or an exclusion."""
    allowed: tuple[str, ...] = ()
    """Exclusions that were read from the words and that the user has taken back, case-folded."""

    def __post_init__(self) -> None:
        require_text(self.words, *self.unwanted)
        if not any(character.isalnum() for character in self.words):
            raise UsageError('The topic is empty. Say in a few words what to look for, such as "coral reefs".')
        if len(self.words) > MAX_TOPIC_CHARACTERS:
            raise UsageError(f"The topic is over {MAX_TOPIC_CHARACTERS} characters. Give long text with --example.")


@dataclass(frozen=True, slots=True)
class TopicReading:
    """How the words of a topic are understood."""

    wanted: str
    """The words without lead-ins and exclusions: "biographies of painters"."""
    theme: str
    """`wanted` without the words that name its kind: "painters"."""
    kind: str = ""
    """The kind of page asked for, if any: individual, instructions, biographies, research, news or reviews."""
    excluded: tuple[str, ...] = ()
    """The phrases that the words rule out."""
