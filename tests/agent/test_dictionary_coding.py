import zlib
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.crawling import prose
from truffler.agent.errors import WireError
from truffler.agent.html import read_html
from truffler.agent.web import dictionary_coding, excerpt
from truffler.agent.web.dictionary_coding import Reader, Writer

PIECES = ["owl", " owl", " сова", "梟", "\x02link\x03", "\x02", ".", "1", " the barn owl hunts at night, by ear alone"]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=40).map("".join), max_size=4))
def test_texts_arrive_as_they_were(texts):
    writer, reader = Writer(), Reader()
    assert [reader.read(writer.write(text)) for text in texts] == texts


def test_both_ends_stay_in_step_when_their_lists_fill(monkeypatch):
    monkeypatch.setattr(dictionary_coding, "_MOST_WORDS", 400)
    monkeypatch.setattr(dictionary_coding, "_MOST_HISTORY", 300)
    writer, reader = Writer(), Reader()
    texts = [prose(n % 3, words) + " ещё" for n, words in enumerate([50, 50, 50, 50, 50, 50, 50, 50, 600, 20, 600, 20])]
    assert [reader.read(writer.write(text)) for text in texts] == texts


def test_what_was_sent_long_ago_costs_little():
    writer = Writer()
    first, _, again = (
        len(zlib.compress(writer.write(text))) for text in (prose(1, 500), prose(2, 8000), prose(1, 500))
    )
    assert again < first / 20


def test_a_small_message_cannot_unfold_without_bound():
    writer = Writer()
    with pytest.raises(WireError, match="too long"):
        Reader().read(writer.write(("\x02" + "x" * 2000 + "\x03") * 1000))


@given(st.integers(0, 60), st.integers(0, 255))
def test_damage_is_refused_or_gives_some_text(place, byte):
    data = bytearray(Writer().write("Tthe barn owl hunts at night, by ear. " * 3))
    data[place % len(data)] = byte
    with suppress(WireError):
        assert excerpt.from_text(Reader().read(bytes(data))).title


def test_a_page_survives_as_text():
    body = b"<html lang=en><title>Owl</title><nav><a href=/>Up</a></nav><h1>Owl</h1><pre>a\n b</pre><li><a href=x>x</a>"
    page = read_html(body, "http://site.test/")
    assert excerpt.from_text(excerpt.to_text(page)) == page
