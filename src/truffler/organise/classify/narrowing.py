"""Keeps a document at a broad concept unless it shows what a narrower one adds to that concept.

"Birds of prey" is mostly "Birds", so every text on a bird is near to it, and the nearest kind is often a wrong one.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import expit

from truffler.language.encoder import Vectors, unit
from truffler.organise.classify.labels import Label
from truffler.types.concept import Ontology

_DEMAND, _DEMAND_FROM = 1.5, 0.2
"""The evidence that a narrower concept needs for each unit of cosine with its parent above the second number.

Few texts are near to a field such as Science, so a field seldom keeps any.
"""
_FEW = 3
"""Among more siblings than this each needs less evidence, since together they cover more of their parent."""
_STEEPNESS = 25


def parent_columns(labels: Sequence[Label], ontology: Ontology | None) -> NDArray[np.int64]:
    """For each label, the column of its first broader concept, or its own if it has none."""
    columns = {label.concept: column for column, label in enumerate(labels)}
    above = {concept.iri: concept.broader[0] for concept in ontology or () if concept.broader}
    return np.array([columns[above.get(label.concept, label.concept)] for label in labels], np.int64)


def narrowed(
    shares: Vectors, documents: Vectors, labels: Vectors, parents: NDArray[np.int64], support: Vectors
) -> Vectors:
    """The shares, with the part that a narrower concept has no evidence for given to its parent.

    The evidence is the document's cosine with the part of the label's vector that is orthogonal to its parent's, plus
    `support`: whatever else speaks for each document and label. A document with no vector keeps its shares.
    """
    count, above = len(parents), labels[parents]
    added = unit(labels - np.einsum("ij,ij->i", labels, above)[:, None] * above)
    siblings = np.bincount(parents[parents != np.arange(count)], minlength=count)[parents]
    needed = _DEMAND * (documents @ above.T - _DEMAND_FROM) * _FEW / np.maximum(siblings, _FEW)
    doubt = expit(_STEEPNESS * (needed - documents @ added.T - support)) * documents.any(axis=1, keepdims=True)
    upward: Any = csr_array((np.ones(count, np.float32), (np.arange(count), parents)), (count, count))
    return np.asarray(shares * (1 - doubt) + (shares * doubt) @ upward, np.float32)
