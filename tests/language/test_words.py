import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from truffler.language.stopwords import stop_lists
from truffler.language.words import (
    count_words,
    spans,
    split_identifier,
    stems,
    stop_words,
    term_frequencies,
    terms,
    words,
)

AWKWARD = st.text("acsAC+#'’_ -.1éİßﬁ\u0301\u00ad\u200dहिन्鳥類のデｶﾞーนกเป็새\n\ud800", max_size=30)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("C++, C# and C", ["c++", "c#", "and", "c"]),
        ("a+b page#top", ["a", "b", "page", "top"]),
        ("The bird's nest, the BIRD’S egg", ["the", "bird", "nest", "the", "bird", "egg"]),
        ("l'oiseau", ["l", "oiseau"]),
        ("New_Zealand", ["new", "zealand"]),
        ("ﬁsh Ｐｙｔｈｏｎ Java™", ["fish", "python", "java"]),
        ("Vo\u0308gel Wirbel\u00adtiere", ["vögel", "wirbeltiere"]),
        ("İstanbul", ["istanbul"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("طُيُور", ["طُيُور"]),
        ("鸟类学", ["鸟类", "类学"]),
        ("鳥のDNA", ["鳥", "の", "dna"]),
        ("ﾃﾞｰﾀ", ["デー", "ータ"]),
        ("สัตว์", ["สัต", "ตว์"]),
        ("", []),
    ],
)
def test_words_of_each_script(text, expected):
    assert words(text) == expected


@given(AWKWARD | st.text(max_size=30))
def test_spans_give_the_same_words_in_order(text):
    found = spans(text)
    assert [word for word, _, _ in found] == words(text)
    assert [start for _, start, _ in found] == sorted(start for _, start, _ in found)
    assert all(word and 0 <= start < end <= len(text) for word, start, end in found)


def test_spans_point_at_the_words_as_written():
    text = "İyi ﬁsh, Kiwi's 鳥類学"
    assert [text[start:end] for _, start, end in spans(text)] == ["İyi", "ﬁsh", "Kiwi", "鳥類", "類学"]


@pytest.mark.parametrize(
    ("language", "query", "text"),
    [
        ("en", "nesting cafe", "The cafés nested"),
        ("de-AT", "Vogel", "Die Vögel"),
        ("fr", "oiseau", "Les oiseaux"),
        ("ru", "птица", "и птицы"),
        ("ja", "恐竜", "鳥類は恐竜類の子孫"),
        ("ko", "공룡", "새는 공룡의 후손이다"),
        ("th", "สัตว์", "นกเป็นสัตว์มีปีก"),
    ],
)
def test_a_query_has_the_terms_of_its_inflected_text(language, query, text):
    assert set() < set(terms(query, language)) <= set(terms(text, language))


def test_stop_words_follow_the_language_and_spare_subject_words():
    assert terms("die fire system", "en") == ["die", "fire", "system"]
    assert terms("die Welt", "de") == ["welt"]


@pytest.mark.parametrize("language", ["", "xx", "sw", "日本語"])
def test_an_unknown_language_has_no_stemming_and_no_stop_words(language):
    assert terms("The running birds", language) == ["the", "running", "birds"]
    assert not stop_words(language)


def test_every_stop_word_is_spelled_as_words_gives_it():
    odd = [word for entries in stop_lists().values() for word in entries if words(word) != [word]]
    assert odd == []
    assert all(unicodedata.is_normalized("NFKC", word) for word in stop_words("vi"))


def test_threads_get_the_same_stems():
    tokens = [f"{letter}nesting" * n for letter in "abcdefgh" for n in range(1, 30)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(stems, [tokens] * 8)) == [stems(tokens)] * 8


def test_term_frequencies_come_most_frequent_first():
    assert list(term_frequencies("An egg, nests, a nest, nesting birds and a bird", "en", 2).items()) == [
        ("nest", 3),
        ("bird", 2),
    ]


@pytest.mark.parametrize(
    ("text", "count"), [("one, two\nthree", 3), ("", 0), ("鸟类学研究。 DNA", 4), ("새는 난다", 2)]
)
def test_words_are_counted_with_or_without_spaces(text, count):
    assert count_words(text) == count


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("getZIPCode_v2", "get zip code v 2"),
        ("listURLs", "list urls"),
        ("has-part.ofThing", "has part of thing"),
        ("größeÄndern", "größe ändern"),
        ("", ""),
    ],
)
def test_identifiers_split_at_case_and_signs(name, expected):
    assert split_identifier(name) == expected.split()
