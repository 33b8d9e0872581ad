import random

import pytest

from tests.files import pdf
from truffler.reading.documents.bidi import logical_order

LEFT = [
    "Kiwi sleep by day in burrows that they",
    "dig among the roots, and come out only",
    "after dark to probe the soft ground for",
    "worms, which they find by smell, using",
]
RIGHT = [
    "nostrils at the very tip of the bill, as no",
    "other bird does, and by feeling for each",
    "small tremor in the soil that is caused",
    "by whatever moves underneath them.",
]
SENTENCE = " ".join(LEFT + RIGHT)


def column(lines, x=50, top=700, size=10):
    return [(x, top - 1.2 * size * n, size, line) for n, line in enumerate(lines)]


def pages(*placed, extra=""):
    drawn = (" ".join(f"BT /F {size} Tf {x} {y} Td ({text}) Tj ET" for x, y, size, text in page) for page in placed)
    return pdf(*(f"{page} {extra}" for page in drawn), size="595 842")


@pytest.mark.parametrize("seed", range(8))
def test_columns_read_alike_in_any_order_of_drawing(read, seed):
    title, after = (
        "The night life of a bird that cannot fly",
        "That is all that anybody has so far been able to learn about the way they feed.",
    )
    placed = [(120, 730, 16, title), *column(LEFT), *column(RIGHT, x=250), (50, 630, 10, after)]
    if seed:
        random.Random(seed).shuffle(placed)
    else:
        placed.sort(key=lambda line: -line[1])
    assert read(pages(placed)).markdown == f"# {title}\n\n{SENTENCE}\n\n{after}"


def test_a_table_is_read_across(read):
    rows = [(f"Brown kiwi of district {n}", f"Counted by rangers in {2000 + n}") for n in range(5)]
    placed = [(x, 700 - 12 * n, 10, cell) for n, row in enumerate(rows) for x, cell in zip((50, 250), row, strict=True)]
    assert " ".join(read(pages(placed)).text.split()) == " ".join(" ".join(row) for row in rows)


def test_furniture_notes_and_stamps_stay_out_of_a_sentence_and_pages_are_known(read):
    def page(lines, number, *more):
        return [(50, 800, 9, "Notes on [ratites]"), *column(lines), *more, (290, 40, 10, str(number))]

    stamp = "BT /F 30 Tf 0.7 0.7 -0.7 0.7 60 620 Tm (Draft copy) Tj ET"
    reading = read(pages(page(LEFT, 7, (50, 100, 8, "* As seen on Stewart Island.")), page(RIGHT, 8), extra=stamp))
    assert reading.text.split("\n") == ["Notes on [ratites]", SENTENCE, "* As seen on Stewart Island.", "Draft copy"]
    opening = [(fragment, reading.markdown[offset : offset + 8]) for offset, fragment in reading.metadata["anchors"]]
    assert opening == [("page=1", "Notes on"), ("page=2", "nostrils"), ("page=1", "\\* As se")]


def test_the_numbers_of_a_manuscripts_lines_are_left_out(read):
    lines = LEFT + RIGHT[:3] + LEFT[1:] + RIGHT
    placed = column(lines) + column([str(n) for n in range(41, 41 + len(lines))], x=20)
    assert read(pages(sorted(placed, key=lambda line: (-line[1], line[0])))).text == " ".join(lines)


def test_raised_and_lowered_characters_keep_their_meaning(read):
    def shifted(text, rise):
        return f"/F 7 Tf {rise} Ts ({text}) Tj /F 10 Tf 0 Ts"

    line = (
        f"(About 10) Tj {shifted(5, 4)} ( drank H) Tj {shifted(2, -2)} (O in 2019) Tj {shifted(3, 4)} (, we think.) Tj"
    )
    assert read(pdf(f"BT /F 10 Tf 20 150 Td {line} ET")).text == "About 10⁵ drank H₂O in 2019³, we think."


def test_a_hyphen_stays_only_where_the_word_has_one(read):
    lines = [
        "A long-tailed cuckoo, and then a long-",
        "tailed bat, flew over the state-of-the-",
        "art hide in which we kept our obser-",
        "vations.",
    ]
    expected = "A long-tailed cuckoo, and then a long-tailed bat, flew over the state-of-the-art hide in which "
    expected += "we kept our observations."
    assert read(pages(column(lines))).text == expected


@pytest.mark.parametrize(
    ("seen", "read"),
    [
        (
            [".", "דחא", " Blue Tit ", "םע", " ,2019 ", "(", "רקוב", ") ", "רופיצה"],
            "הציפור (בוקר) 2019, עם Blue Tit אחד.",
        ),
        (["The words ", "םלוע םולש", " greet the world."], "The words שלום עולם greet the world."),
        (["12.5% ", "ןה םירופיצה"], "הציפורים הן 12.5%"),
    ],
)
def test_right_to_left_lines_come_in_the_order_in_which_they_are_read(seen, read):
    assert logical_order(list("".join(seen))) == read
