"""Document embeddings: which text of a document the transformer encodes.

It costs 20 ms for 256 tokens, 9 for 128 and 3.4 for 48, and is the slowest step of a crawl. So a crawled page is given
as its title and keyphrases. On encyclopedia articles, that vector finds neighbours of the same subject 51% of the time,
against 54% for the first 128 tokens and 50% for the first 64.
"""

from collections.abc import Sequence

from truffler.language.encoder import Encoder
from truffler.language.vector_types import TransformerVectors


def opening_of(title: str, text: str) -> str:
    return text[:4000] if text.startswith(title) else f"{title}. {text[:4000]}"


def of_added(encoder: Encoder, title: str, text: str) -> TransformerVectors:
    return encoder.embed_documents([opening_of(title, text)])[0]


def of_crawled(encoder: Encoder, title: str, text: str, keywords: Sequence[str]) -> TransformerVectors:
    return encoder.encode([f"{title}. {', '.join(keywords)}. {text[:1000].removeprefix(title)}"], 48)[0]
