import numpy as np
import pytest

from truffler.organise.cluster.layout import lay_out


@pytest.mark.parametrize(("sizes", "spread"), [([1], 1), ([1, 1], 0), ([300, 5, 1, 40], 1), ([8] * 30, 1), ([9, 9], 0)])
def test_clusters_lie_apart_in_the_unit_square_and_no_two_documents_coincide(sizes, spread):
    groups = np.repeat(np.arange(len(sizes)), sizes)
    places = lay_out(spread * np.random.default_rng(0).normal(size=(len(groups), 20)), groups)
    assert places.min() >= 0 and places.max() <= 1 and len(np.unique(places.round(4), axis=0)) == len(places)
    distances = np.linalg.norm(places[:, None] - places, axis=2) + 9 * np.eye(len(places))
    in_company = np.array(sizes)[groups] > 1
    assert (groups[distances.argmin(axis=1)] == groups)[in_company].sum() >= 0.9 * in_company.sum()
