import pytest
from hypothesis import given
from hypothesis import strategies as st

from truffler.watching.text_changes import changed_sentences

BODY = "The kiwi is a flightless bird.\nIt lays one large egg.\n"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Last updated: 2021-03-01T10:15:00Z", "Last updated: 2021-04-17T09:02:11Z"),
        ("This page was last edited on 30 April 2021, at 10:15.", "This page was last edited on 2 May 2021, at 09:00."),
        ("Monday, March 1st, 2021", "Tuesday, March 2nd, 2021"),
        ("Posted 3 days ago by Ada Marsh", "Posted a week ago by Ada Marsh"),
        ("Päivitetty 3.1.2021", "Päivitetty 14.2.2021"),
        ("Zuletzt geändert am 3. März 2021", "Zuletzt geändert am 4. April 2021"),
        ("最終更新 2021年3月1日", "最終更新 2021年4月12日"),
        ("1,204 views · 3 comments", "1.3k views · 4 comments"),
        ("You are visitor number 1041.", "You are visitor number 1042."),
        ("This page has been accessed 9,999 times.", "This page has been accessed 10,000 times."),
        ("Page generated in 0.031 seconds", "Page generated in 0.4 seconds"),
        ("© 2020 Field Notes", "© 2020–2021 Field Notes"),
        ("No comments", "1 comment"),
        ("004211", "004212"),
        ("", "Updated 3 March 2021"),
        ("One thing. Another thing.", "Another thing.\nOne  thing."),
    ],
)
def test_stamps_counters_and_order_are_not_news(old, new):
    assert changed_sentences(BODY + old, BODY + new) == changed_sentences(BODY + new, BODY + old) == ([], [])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("The survey counted 412 pairs.", "The survey counted 214 pairs."),
        ("Price: 30 EUR", "Price: 35 EUR"),
        ("Deadline: 3 March 2190", "Deadline: 10 March 2190"),
        ("Version 1.2.3 is out.", "Version 1.2.4 is out."),
        ("2020 | 412 | 17", "2020 | 413 | 17"),
        (
            "The last known bird of the species died in a zoo in Cincinnati, where it had lived, on 1 May 1914.",
            "The last known bird of the species died in a zoo in Cincinnati, where it had lived, on 1 June 1914.",
        ),
        ("", "Update, 3 March 2021, 10:00:00: a new survey counted 412 breeding pairs."),
        ("", "Retracted."),
        ("", "Cancelled on 3 March 2021."),
    ],
)
def test_a_changed_statement_is_news(old, new):
    assert changed_sentences(BODY + old, BODY + new) == ([new], [old] if old else [])


@given(st.text("ab 1.:\n©-"), st.text("ab 1.:\n©-"))
def test_the_comparison_is_the_same_both_ways(old, new):
    assert changed_sentences(old, new) == changed_sentences(new, old)[::-1]
    assert changed_sentences(old, old) == ([], [])
