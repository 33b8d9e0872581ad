import codecs

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from truffler.reading.encoding import decode_text

JAPANESE = "ふくろうは夜に狩りをする鳥です。森の中で静かに獲物を待っています。"
RUSSIAN = "Совы охотятся ночью и находят добычу по звуку, даже когда она прячется под снегом."
ARABIC = "البومة طائر جارح ينشط في الليل"


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16", "utf-32"])
def test_a_mark_outranks_every_label(codec):
    page = f'<meta charset="koi8-r">{RUSSIAN}'
    assert decode_text(page.encode(codec), "text/html; charset=gbk", markup=True) == page


def test_the_header_outranks_the_page():
    page = f'<meta charset="koi8-r">{RUSSIAN}'
    assert decode_text(page.encode("cp1251"), 'text/html; Charset="Windows-1251"', markup=True) == page


@pytest.mark.parametrize("codec", ["utf-8", "iso-8859-6"])
def test_a_late_declaration_counts(codec):
    page = f"<head>{'<link rel=x>' * 900}<meta charset={codec}><title>{ARABIC}</title>"
    assert decode_text(page.encode(codec), "text/html", markup=True) == page


def test_only_a_real_declaration_counts():
    page = """<script charset="utf-8">"<meta charset=big5>"</script><!-- <meta charset=gbk> -->
        <meta name="description" content="On charset=euc-kr">
        <meta http-equiv="Content-Type" content="text/html; charset=Shift_JIS">梟①"""
    assert decode_text(page.encode("cp932"), markup=True) == page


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
        ("utf-16", "utf-8", "café"),
    ],
)
def test_a_label_means_what_it_means_in_a_browser(label, codec, text):
    page = f'<?xml version="1.0" encoding="{label}"?>{text}'
    assert decode_text(page.encode(codec), markup=True) == page
    assert decode_text(text.encode(codec), f"text/plain; charset={label}") == text


@pytest.mark.parametrize("label", ["utf-8", "utf-7", "base64", "unicode_escape", "idna", "nonsense"])
def test_a_wrong_or_unsafe_label_is_passed_over(label):
    assert decode_text("+AGE- café \\x41".encode("cp1252"), f"text/plain; charset={label}") == "+AGE- café \\x41"


def test_utf8_survives_a_stale_label_and_a_stray_byte():
    assert decode_text("café".encode(), "text/html; charset=iso-8859-1") == "café"
    assert decode_text(RUSSIAN.encode() + b"\xff") == RUSSIAN + "\ufffd"


@pytest.mark.parametrize(
    ("text", "codec"),
    [
        ("café", "cp1252"),
        ("Größe: 5 €", "cp1252"),
        ("It’s “naïve” – £2", "cp1252"),
        ("São João, informação", "cp1252"),
        ("Zażółć gęślą jaźń, powiedziała sowa i poleciała do lasu", "cp1250"),
        ("Sova loví v noci a kořist najde podle zvuku, i když je pod sněhem", "cp1250"),
        ("Baykuşlar geceleri avlanır ve ağaçlarda yaşar", "cp1254"),
        ("Die Eule hört Mäuse und frisst sie früh", "mac_roman"),
        ("name\tcount\nowl\t3", "utf-16-le"),
        (RUSSIAN, "utf-16-be"),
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
    text = decode_text(start + body, markup=True)
    assert text.encode().decode() == text
