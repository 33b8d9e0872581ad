import random

import pytest

from truffler.ingest.fingerprint import NearIndex, fingerprint


def prose(seed, words=400):
    chance = random.Random(seed)
    return " ".join("".join(chance.choices("abcdefghijklmnop", k=chance.randint(2, 9))) for _ in range(words))


def is_copy(first, second):
    index = NearIndex()
    index.add(7, fingerprint(*first))
    return index.find(fingerprint(*second)) == 7


def test_case_and_spacing_do_not_change_the_exact_hash():
    one, other = fingerprint("Owls", "They hunt.\n"), fingerprint(" OWLS", "they\xa0 hunt.")
    assert one == other
    assert -(2**63) <= one.exact < 2**63
    assert one.exact != fingerprint("Owls", "They sleep.").exact


@pytest.mark.parametrize("seed", range(10))
def test_a_changed_date_counter_or_banner_makes_a_near_copy(seed):
    text = prose(seed)
    assert is_copy(("T", f"{text} 3 May, 120 views"), ("T", f"Closed for the holidays. {text} 9 June, 131 views"))


def test_near_copies_are_found_in_text_without_spaces():
    text = "".join(map(chr, random.Random(1).choices(range(0x4E00, 0x5E00), k=500)))
    assert is_copy(("梟", f"{text}五月三日"), ("梟", f"{text}六月九日"))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (("Record 1", prose(1)), ("Record 2", prose(1))),
        (("Shop", "Boots cost 30 and are in stock"), ("Shop", "Boots cost 45 and are in stock")),
        (("Site", prose(1) + prose(2, 60)), ("Site", prose(1) + prose(3, 60))),
        (("Site", prose(1, 4000)), ("Site", prose(1, 4000) + prose(2, 200))),
        (("Site", ""), ("Site", "")),
    ],
    ids=["other title", "short record", "shared template", "added section", "no text"],
)
def test_pages_that_only_look_alike_are_not_copies(first, second):
    assert not is_copy(first, second)


def test_each_of_many_pages_is_found_under_its_own_id():
    index, texts = NearIndex(), [prose(seed, 20 if seed % 3 else 300) for seed in range(300)]
    for number, text in enumerate(texts):
        assert index.find(fingerprint("Site", text)) is None
        index.add(number * 10, fingerprint("Site", text))
    for number, text in enumerate(texts):
        assert index.find(fingerprint("Site", text if number % 3 else f"{text} today")) == number * 10
