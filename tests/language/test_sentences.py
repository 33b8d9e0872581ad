import pytest
from hypothesis import given
from hypothesis import strategies as st

from truffler.language.sentences import passages, sentences
from truffler.language.words import count_words

SENTENCE = "Kiwis lay very large eggs in burrows under the forest. "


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


def test_passages_end_with_paragraphs():
    paragraph = SENTENCE * 4 + "\n\n"
    assert passages(paragraph * 4) == [(0, 2 * len(paragraph)), (2 * len(paragraph), 4 * len(paragraph))]


@pytest.mark.parametrize("text", [SENTENCE * 90, "cell " * 900, "鳥類学" * 600])
def test_a_long_paragraph_is_cut_to_size(text):
    assert all(20 <= count_words(text[start:end]) <= 140 for start, end in passages(text))


@given(
    st.lists(st.sampled_from([SENTENCE, SENTENCE * 14, "x " * 70, "鳥" * 150, "\n", "\n\n", " ", "Dr. "]), max_size=12)
)
def test_passages_cover_the_text(pieces):
    text = "".join(pieces)
    parts = [text[start:end] for start, end in passages(text)]
    assert "".join(parts) == (text if text.strip() else "")
    assert all(0 < count_words(part) <= 145 for part in parts)
