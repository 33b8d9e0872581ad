import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from truffler.crawl import keys

key = st.integers(-(2**63), 2**63 - 1) | st.integers(0, 20)


@given(st.lists(st.lists(key, max_size=8), max_size=12))
def test_the_table_agrees_with_a_dict_through_compactions(batches):
    table, expected = keys.KeyTable(np.empty(0, np.int64), recent=3), {}
    for batch in batches:
        assert table.find(batch).tolist() == [expected.get(one, -1) for one in batch]
        new = [one for one in batch if one not in expected]
        assert table.add(new) == [expected.setdefault(one, len(expected)) for one in new]
    assert table.find(list(expected)).tolist() == list(range(len(table)))
