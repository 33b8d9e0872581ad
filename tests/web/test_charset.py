import codecs

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from truffler.web.charset import decode_markup, decode_text

JAPANESE = "ふくろうは夜に狩りをする鳥です。森の中で静かに獲物を待っています。"
RUSSIAN = "Совы охотятся ночью и находят добычу по звуку, даже когда она прячется под снегом."
ARABIC = "البومة طائر جارح ينشط في الليل"


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16"])
def test_a_mark_outranks_every_label(codec):
    page = f'<meta charset="koi8-r">{RUSSIAN}'
    assert decode_markup(page.encode(codec), "text/html; charset=gbk") == page


def test_the_header_outranks_the_page():
    page = f'<meta charset="koi8-r">{RUSSIAN}'
    assert decode_markup(page.encode("cp1251"), 'text/html; Charset="Windows-1251"') == page


@pytest.mark.parametrize("codec", ["utf-8", "iso-8859-6"])
def test_a_late_declaration_counts(codec):
    page = f"<head>{'<link rel=x>' * 900}<meta charset={codec}><title>{ARABIC}</title>"
    assert decode_markup(page.encode(codec), "text/html") == page


def test_only_a_real_declaration_counts():
    page = """<script charset="utf-8">"<meta charset=big5>"</script><!-- <meta charset=gbk> -->
        <meta name="description" content="On charset=euc-kr">
        <meta http-equiv="Content-Type" content="text/html; charset=Shift_JIS">梟①"""
    assert decode_markup(page.encode("cp932")) == page


@pytest.mark.parametrize(
    ("label", "codec", "text"),
    [
        ("gb2312", "gbk", "貓頭鷹"),
        ("iso-8859-1", "cp1252", "“€5”"),
        ("us-ascii", "cp1252", "café"),
        ("x-sjis", "cp932", "①梟"),
        ("ks_c_5601-1987", "cp949", "똠 올빼미"),
        ("x-mac-cyrillic", "mac_cyrillic", "Сова"),
        ("iso-2022-jp", "iso2022_jp", "梟"),
    ],
)
def test_a_label_means_what_it_means_in_a_browser(label, codec, text):
    page = f'<?xml version="1.0" encoding="{label}"?>{text}'
    assert decode_markup(page.encode(codec)) == page
    assert decode_text(text.encode(codec), f"text/plain; charset={label}") == text


@pytest.mark.parametrize("label", ["utf-7", "base64", "unicode_escape", "idna", "nonsense"])
def test_an_unknown_or_unsafe_label_is_passed_over(label):
    assert decode_text("+AGE- café \\x41".encode("cp1252"), f"text/plain; charset={label}") == "+AGE- café \\x41"


def test_an_invalid_byte_costs_only_itself():
    assert decode_text(RUSSIAN.encode() + b"\xff.", "text/plain; charset=utf-8") == RUSSIAN + "\ufffd."


def test_a_declaration_that_a_text_quotes_does_not_count():
    row = '{"html": "<meta charset=iso-8859-1>café"}'
    assert decode_text(row.encode()) == row


def test_the_top_level_domain_is_a_hint():
    assert decode_markup(b"<p>A \xa35 bet", url="https://example.co.uk/") == "<p>A £5 bet"


@pytest.mark.parametrize(
    ("text", "codec"),
    [
        ("Le café est chaud", "cp1252"),
        ("Größe: 5 €", "cp1252"),
        ("São João, informação", "cp1252"),
        ("Zażółć gęślą jaźń, powiedziała sowa i poleciała do lasu", "cp1250"),
        ("Sova loví v noci a kořist najde podle zvuku, i když je pod sněhem", "cp1250"),
        (RUSSIAN, "cp1251"),
        (RUSSIAN, "koi8_r"),
        (JAPANESE, "cp932"),
        (JAPANESE, "euc_jp"),
    ],
)
def test_text_without_a_label_is_detected(text, codec):
    assert decode_text(text.encode(codec)) == text


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.sampled_from([b"", codecs.BOM_UTF16_LE, b"<meta charset=big5>"]), st.binary(max_size=40))
def test_any_bytes_give_text_that_can_be_stored(start, body):
    text = decode_markup(start + body)
    assert text.encode().decode() == text
