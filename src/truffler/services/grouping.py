"""Groups the services that do the same, by average-linkage clustering of their embeddings."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from truffler.language.encoder import Vectors, unit
from truffler.language.vector_types import TransformerVectors
from truffler.services.entries import CatalogueEntry

_LEAST_SIMILARITY = 0.47


def groups(
    entries: Sequence[CatalogueEntry], operations: Vectors, gists: TransformerVectors
) -> list[list[CatalogueEntry]]:
    """Largest first, and in each the most typical service first. `operations` has a row for each of their profiles."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    if len(entries) < 2:
        return [list(entries)]
    starts = np.cumsum([0, *(len(entry.profiles) for entry in entries)])[:-1]
    # By their operations alone, all large services look alike: they list, create and delete things.
    services = unit(np.hstack([unit(np.add.reduceat(operations, starts)), gists]))
    similarity = services @ services.T
    tree = linkage(squareform(np.maximum(1 - similarity, 0), checks=False), "average")
    members = defaultdict(list)
    for place, group in enumerate(fcluster(tree, 1 - _LEAST_SIMILARITY, "distance")):
        members[group].append(place)
    return [
        [entries[places[at]] for at in np.argsort(-similarity[np.ix_(places, places)].sum(axis=1), kind="stable")]
        for places in sorted(members.values(), key=len, reverse=True)
    ]
