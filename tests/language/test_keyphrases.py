import pytest
from hypothesis import given
from hypothesis import strategies as st

from truffler.language.keyphrases import describe, keyphrases
from truffler.language.phrases import noun_phrases

KIWI = (
    "Kiwis are flightless birds of New Zealand. These flightless birds probe the forest floor with their bills. "
    "Various predators threaten the chicks, so rangers use poison bait to protect them. "
    "An important example is the stoat."
)


@pytest.fixture(params=["encoder", "words only"])
def model(request):
    return request.getfixturevalue("encoder") if request.param == "encoder" else None


def test_the_subject_comes_first_and_vague_words_are_left_out(model):
    found = keyphrases("Kiwi", KIWI, "en", model, limit=5)
    assert found[0] == "flightless birds"
    assert {"New Zealand", "forest floor"} <= set(found)
    assert "example" not in found
    assert len(found) == 5


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("The safety valve controls the steam pressure.", ["safety valve", "steam pressure"]),
        ("We model river deltas using satellite images.", ["river deltas", "satellite images"]),
        ("A new rule-based parser is widely used in C++ compilers.", ["rule-based parser", "C++ compilers"]),
        ("Ferries sail to the Isle of Wight.", ["Ferries", "Isle of Wight"]),
    ],
)
def test_phrases_stop_at_verbs(sentence, expected):
    assert noun_phrases(sentence, "en") == expected


@pytest.mark.parametrize(
    ("language", "text", "best"),
    [
        (
            "de",
            "Heute liefern erneuerbare Energien viel Strom. Auch erneuerbare Energien brauchen Netze.",
            "erneuerbare Energien",
        ),
        ("fr", "L'énergie solaire est propre. On aime l'énergie solaire dans le sud.", "énergie solaire"),
        ("ja", "再生可能エネルギーは重要である。日本では再生可能エネルギーの利用が進む。", "再生可能エネルギー"),
        ("zh", "可再生能源十分重要。许多国家发展可再生能源，因为可再生能源很干净。", "可再生能源"),
        ("ko", "공룡은 파충류이다. 공룡의 화석을 찾았다.", "공룡"),
    ],
)
@pytest.mark.parametrize("told", [True, False])
def test_other_languages_give_their_repeated_phrase(language, text, best, told):
    assert keyphrases("", text, language if told else "", None)[0] == best


def test_singular_plural_and_capitalised_forms_are_one_phrase():
    assert keyphrases("Peat Bogs", "A peat bog is wet. Peat bogs are old.", "en", None) == ["peat bog"]


def test_stated_keywords_count_only_if_the_text_bears_them_out():
    found = keyphrases("", KIWI, "en", None, stated=["casino", "Poison Bait", "rest", "", "("], limit=2)
    assert set(found) == {"flightless birds", "poison bait"}


def test_the_name_of_the_site_is_no_keyphrase():
    assert "Feather Gazette" not in keyphrases("Kiwi | Feather Gazette", KIWI, "en", None, limit=30)


def test_the_body_of_a_long_text_outweighs_its_opening():
    text = "The cookie banner is here. " + "It is so, and that is that. " * 100 + "It is in the tidal marsh. " * 500
    assert keyphrases("", text, "en", None)[0] == "tidal marsh"


@given(
    st.text(max_size=20),
    st.text("ab AB.'-:\n鳥のデนก새\u0301", max_size=200),
    st.sampled_from(["en", "de", "ja", "zh", "th", ""]),
)
def test_any_text_gives_distinct_phrases_from_that_text(title, text, language):
    found = keyphrases(title, text, language, None, stated=[title])
    assert len(set(found)) == len(found) <= 10
    assert all("".join(phrase.split()) in "".join((title + text).split()) for phrase in found)
    assert len(describe(title, text * 9, language)) <= 300


def test_empty_documents_have_no_keyphrases_and_no_description(model):
    assert keyphrases("", "", "", model) == []
    assert describe("Kiwi", " \n", "en") == ""


def test_the_description_skips_menus_and_notices():
    text = "Home\nBirds\nWe would like to send you our weekly letter.\n\n" + KIWI
    assert describe("Kiwi", text, "en") == KIWI[: KIWI.index(" Various")]


def test_a_long_sentence_is_cut_at_a_word():
    assert describe("", "feathers " * 100, "en").endswith(" feathers…")
