"""Term frequencies of what a page says about itself."""

from truffler.language.words import term_frequencies
from truffler.types.document import Document

_DESCRIPTIONS = ("description", "dc.description", "dcterms.abstract", "abstract", "subject")


def meta_terms(document: Document, limit: int | None) -> dict[str, int]:
    """From the title, the stated keywords and the stated descriptions. A text given in several tags counts once."""
    metadata = document.metadata
    stated = [metadata.get("meta", {}).get(name, "") for name in _DESCRIPTIONS]
    stated += [metadata.get("open_graph", {}).get(name, "") for name in ("title", "description")]
    stated += [document.title, metadata.get("keywords", [])]
    texts = dict.fromkeys(text for value in stated for text in (value if isinstance(value, list) else [value]))
    return term_frequencies("\n".join(texts), document.language or "en", limit)
