import pytest


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (r"caf\'e9 \{x\}", "café {x}"),
        (r"\ansicpg1251 \'ea\'ee\'f2", "кот"),
        (r"{\fonttbl{\f1\fcharset128 Mincho;}}\f1 \'92\'b9", "鳥"),
        (r"k\u257?k\u257\'3f {\uc2\u-10178??\u-8804??}", "kākā 🦜"),
        (r"one{\*\unknown hidden}{\pict 00ff}{\pict\bin3 }}}}\par two", "one\ntwo"),
        (r"one{\footnote noted} two\par", "one two\nnoted"),
    ],
)
def test_text_is_decoded_and_the_rest_left_out(read, source, text):
    assert read(r"{\rtf1 " + source + "}").text == text


def test_properties_links_and_tables_are_kept(read):
    reading = read(
        r"{\rtf1{\info{\title Rails}{\author Zo\'eb}{\creatim\yr2020\mo2\dy3}}\outlinelevel0 Weka\par\pard "
        r'{\field{\*\fldinst HYPERLINK "https://example.org/"}{\fldrslt More}}\par\intbl Age\cell 12\cell\row}'
    )
    assert reading.title == "Rails"
    assert reading.markdown == "# Weka\n\nMore\n\n| Age | 12 |\n| --- | --- |"
    assert reading.links[0][:2] == ("https://example.org/", "More")
    assert reading.metadata == {"author": "Zoë", "date": "2020-02-03", "pairs": [["Age", "12"]]}


def test_endless_nesting_is_refused(refusal):
    assert refusal(r"{\rtf1" + "{" * 5000).reason == "too large"


def test_of_a_title_that_is_given_twice_the_one_in_unicode_counts(read):
    reading = read(r"{\rtf1{\info{\upr{\title K?k?}{\*\ud{\title K\u257?k\u257?}}}{\author Ann}}Text}")
    assert (reading.title, reading.text, reading.metadata) == ("Kākā", "Text", {"author": "Ann"})
