import pytest

from truffler.language.sentences import sentences


@pytest.mark.parametrize(
    "expected",
    [
        ["Dr. J. Smith weighed it, e.g. at 2.5 kg.", "Was it heavy?", "“Very.”", "He left."],
        ["It nests in burrows.[3]", "Its egg is large."],
        ["鳥は飛ぶ。", "魚は泳ぐ。"],
        ["यह पक्षी है।", "वह उड़ता है।"],
    ],
)
def test_sentences_end_where_a_reader_ends_them(expected):
    assert sentences(" ".join(expected)) == expected


def test_a_heading_is_a_sentence_of_its_own():
    assert sentences("Nesting\n\nkiwis dig.") == ["Nesting", "kiwis dig."]
