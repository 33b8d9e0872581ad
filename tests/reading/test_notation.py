import pytest

from truffler.reading.notation import fraction, subscript, superscript


@pytest.mark.parametrize(
    ("raised", "written"),
    [
        ("5", "⁵"),
        ("−2 ", "⁻² "),
        ("2+", "²⁺"),
        ("1, 2", "¹,²"),
        ("2.5", "^(2.5)"),
        ("th", "th"),
        ("®", "®"),
        (" ", " "),
    ],
)
def test_superscripts(raised, written):
    assert superscript(raised) == written


def test_subscripts_and_fractions():
    assert [subscript("2"), subscript("max"), subscript("y")] == ["₂", "_(max)", "_(y)"]
    assert [fraction("3", "4"), fraction("a+b", "2")] == ["3/4", "(a+b)/2"]
