import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from truffler.focus.sorting import falling, rising


@given(st.lists(st.integers(-(2**31), 2**31 - 1) | st.integers(-2, 2)))
def test_integers_rise_in_a_stable_order(values):
    assert rising(np.array(values, np.int32)).tolist() == sorted(range(len(values)), key=values.__getitem__)


@given(st.lists(st.floats(width=32, allow_nan=False) | st.sampled_from([0.0, -0.0, 0.5, -0.5])))
def test_floats_fall_in_a_stable_order(values):
    assert falling(np.array(values)).tolist() == sorted(range(len(values)), key=lambda at: -values[at])
