import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from truffler import UsageError
from truffler.types.policy import Policy, compile_pattern


@pytest.mark.parametrize(
    ("name", "typed", "value"),
    [
        ("max_storage", "1.5 GB", 1_500_000_000),
        ("max_storage", "2MiB", 2 * 2**20),
        ("max_time", "1h30m", 5400),
        ("max_time", 90, 90),
        ("max_pages", "10,000", 10_000),
        ("max_pages", "None", None),
        ("max_depth", 0, 0),
        ("delay", "250ms", 0.25),
        ("scope", " Domain", "domain"),
    ],
)
def test_values_are_read_as_people_type_them(name, typed, value):
    assert getattr(Policy().changed({name: typed}), name) == value


@pytest.mark.parametrize(
    ("name", "typed"),
    [("max_pages", 0), ("max_pages", "1,5"), ("delay", -1), ("delay", "nan"), ("max_time", "soon"), ("exclude", "[a")],
)
def test_a_bad_value_names_its_setting_and_what_is_wanted(name, typed):
    with pytest.raises(UsageError, match=f"{name.replace('_', '-')} cannot be .* It must be"):
        Policy().changed({name: typed})


@given(
    st.sampled_from(list(Policy().to_dict())),
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.lists(st.text(), max_size=3),
)
def test_any_value_is_refused_or_survives_being_stored(name, value):
    try:
        policy = Policy().changed({name: value})
    except UsageError:
        return
    assert Policy().changed(json.loads(json.dumps(policy.to_dict()))) == policy


@pytest.mark.parametrize(
    ("pattern", "url", "matches"),
    [
        ("*.pdf", "http://a/x.pdf", True),
        ("*.pdf", "http://a/xpdf", False),
        ("?action=", "http://a/?action=edit", True),
        ("/tag/*/page", "http://a/tag/owls/page/2", True),
        (r"\d{4}$", "http://a/2020/x", False),
    ],
)
def test_patterns_are_wildcards_or_regular_expressions(pattern, url, matches):
    assert bool(compile_pattern(pattern).search(url)) == matches
