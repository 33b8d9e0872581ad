import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from truffler.frontier.seen_urls import SeenUrls

key = st.integers(-(2**63), 2**63 - 1) | st.integers(0, 20)


@given(st.lists(key, unique=True, max_size=20), st.lists(st.lists(key, max_size=8), max_size=12))
def test_the_table_agrees_with_a_dict_as_it_grows(stored, batches):
    table, expected = SeenUrls(np.array(stored, np.int64)), {one: id for id, one in enumerate(stored)}
    for batch in batches:
        assert table.find(batch).tolist() == [expected.get(one, -1) for one in batch]
        firsts = [at for at, one in enumerate(batch) if one not in expected and one not in batch[:at]]
        ids, fresh = table.enter(np.array(batch, np.int64))
        assert (ids.tolist(), fresh.tolist()) == ([expected.setdefault(one, len(expected)) for one in batch], firsts)
    assert table.find(list(expected)).tolist() == list(range(len(table)))


def test_keys_keep_their_ids_through_merges_and_replacements():
    keys = np.random.default_rng(0).integers(-(2**63), 2**63 - 1, 10_002)
    table = SeenUrls(keys[:100])
    for batch in np.array_split(keys[:10_000], 37):
        table.enter(batch)
    table.replace({0: int(keys[10_000]), 9999: int(keys[10_001])})
    assert table.find(keys).tolist() == [-1, *range(1, 9999), -1, 0, 9999]
