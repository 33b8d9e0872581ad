"""Bytes to text, as a browser does it: a byte-order mark, the header, the page's own declaration, then detection."""

import codecs
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

# The WHATWG Encoding Standard reads many labels as a superset, and has labels that Python lacks.
_LABELS = {
    label: codec
    for codec, labels in {
        "utf-8": "unicode-1-1-utf-8 unicode11utf8 unicode20utf8 x-unicode20utf8 utf-8-sig",
        "utf-16-le": "utf-16 unicode ucs-2 csunicode iso-10646-ucs-2 unicodefeff",
        "utf-16-be": "unicodefffe",
        "cp1252": "ascii iso8859-1 iso88591 user-defined",
        "cp1254": "iso8859-9 iso88599",
        "cp874": "tis-620 iso8859-11 windows-874 dos-874",
        "gb18030": "gb2312 gbk csgb2312 gb_2312 gb_2312-80",
        "big5hkscs": "big5 cn-big5 x-big5",
        "cp932": "shift_jis windows-31j",
        "cp949": "euc_kr windows-949 cseuckr csksc56011987 iso-ir-149 ks_c_5601-1989 ksc_5601",
        "euc_jis_2004": "euc_jp cseucpkdfmtjapanese",
        "iso2022_jp_ext": "iso2022_jp",
        "iso8859-6": "iso-8859-6-e iso-8859-6-i",
        "iso8859-8": "iso-8859-8-e iso-8859-8-i logical visual",
        "koi8-r": "koi koi8",
        "koi8-u": "koi8-ru",
        "mac-roman": "mac csmacintosh",
        "mac-cyrillic": "mac-ukrainian",
    }.items()
    for label in labels.split()
}
_ALLOWED = re.compile(
    r"cp\d+|iso8859-\d+|koi8-.|mac-.+|big5hkscs|gb18030|euc_jis_2004|iso2022_jp_ext|utf-(8|(16|32)-.e)"
)
_MULTIBYTE = ("gb18030", "big5hkscs", "cp932", "cp949", "euc_jis_2004")
_OTHER_SCRIPTS = [
    "cp1251", "koi8_r", "cp866", "iso8859_5", "cp1253", "iso8859_7", "cp1255", "cp1256", "iso8859_6", "cp874",
]  # fmt: skip
_LATIN = ("cp1252", "cp1250", "iso8859-2", "cp1254", "cp1257", "mac-roman", "cp850")
# The letters beyond ASCII that occur together in one language.
_ALPHABETS = [
    "àâçéèêëîïôùûüœ", "äöüßé", "áéíñóúü", "áàâãçéêíóôõú", "àèéìòù", "åäöé", "æøåé", "àçéèíïòóúü", "áéíóúýþæðö",
    "äöõüšž", "ąćęłńóśźż", "áčďéěíňóřšťúůýž", "áäčďéíľĺňóôŕšťúýž", "áéíóöőúüű", "čćđšž", "ăâîşţ", "çğıöşüâİ",
    "ąčęėįšųūž", "āčēģīķļņšūž",
]  # fmt: skip
_PUNCTUATION = "\xa0‘’‚“”„–—…•«»€£°©®™§±×·µ²³½¿¡"

_CHARSET = re.compile(r"""charset\s*=\s*["']?\s*([\w.:-]+)""", re.I)
_XML_DECLARATION = re.compile(r"""\s*<\?xml[^>]*?encoding\s*=\s*["']([\w.:-]+)""", re.I)
_META = re.compile(r"<(?:!--.*?(?:-->|\Z)|script\b.*?(?:</script|\Z)|(meta[\s/][^<>]*))", re.I | re.S)
_CHARSET_ATTRIBUTE = re.compile(r"""^meta[\s/]+(?:[\w-]+\s*=\s*(?:"[^"]*"|'[^']*'|[^\s"']+)\s*)*?charset""", re.I)
_DECLARATION_WITHIN = 200_000
_SAMPLE = 200_000


def decode_text(body: bytes, content_type: str = "", *, markup: bool = False) -> str:
    """Never fails: a byte that means nothing becomes U+FFFD. With `markup`, an HTML or XML declaration counts."""
    if marked := "utf-8" if body.startswith(codecs.BOM_UTF8) else wide_encoding(body):
        return body.decode(marked, "replace").lstrip("\ufeff")
    if b"\x1b$B" in body and body.isascii():
        return body.decode("iso2022_jp_ext", "replace")
    header = _codec(found[1]) if (found := _CHARSET.search(content_type)) else None
    if header and header.startswith(("utf-16", "utf-32")) and (b"\0" in body or not _is_utf8(body)):
        return body.decode(header, "replace")
    # Other text is almost never valid UTF-8 by chance, while stale labels on converted pages are common.
    if header not in _MULTIBYTE:
        with suppress(UnicodeDecodeError):
            text = body.decode()
            if not markup or len(body) - len(text) > 20 or len(body) == len(text):
                return text
            if next(_declared(body), None) not in _MULTIBYTE:
                return text
    for declared in (header, *(_declared(body) if markup else ())):
        if declared and (fitting := _decode_if_fitting(body, declared)) is not None:
            return fitting
    return _decode_if_fitting(body, "utf-8") or body.decode(_detect(body, markup), "replace")


@lru_cache(maxsize=256)
def _codec(label: str) -> str | None:
    label = label.lower()
    name = _LABELS.get(label) or _LABELS.get(label.removeprefix("x-")) or label.removeprefix("x-")
    try:
        name = codecs.lookup(name).name
    except LookupError:
        return None
    name = _LABELS.get(name, name)
    return name if _ALLOWED.fullmatch(name) else None


def _declared(body: bytes) -> Iterator[str]:
    start = body[:_DECLARATION_WITHIN].decode("latin-1")
    labels = [found[1]] if (found := _XML_DECLARATION.match(start)) else []
    for tag in filter(None, _META.findall(start)):
        if (found := _CHARSET.search(tag)) and ("content-type" in tag.lower() or _CHARSET_ATTRIBUTE.match(tag[:300])):
            labels.append(found[1])
    for codec in filter(None, map(_codec, labels[:3])):
        # A declaration that can be read as ASCII is not in UTF-16.
        yield "utf-8" if codec.startswith("utf") else codec


def _is_utf8(body: bytes) -> bool:
    return "\ufffd" not in body.decode("utf-8", "replace")


def _decode_if_fitting(body: bytes, codec: str) -> str | None:
    """None if so much of the text is invalid that the label must be wrong."""
    text = body.decode(codec, "replace")
    if codec == "big5hkscs" and "\ufffd" in text:
        text = min(text, body.decode("cp950", "replace"), key=lambda decoded: decoded.count("\ufffd"))
    invalid = text.count("\ufffd")
    beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
    if codec == "utf-8":
        is_cut_short = invalid == 1 and text.endswith("\ufffd") and body[-1] < 0xC0 and body[-2:-1] >= b"\x80"
        return text if invalid * 2 <= beyond_ascii or is_cut_short else None
    return text if invalid <= max(beyond_ascii / 10, 1) else None


def wide_encoding(body: bytes) -> str | None:
    """UTF-16 or UTF-32, by the byte-order mark or by where the zero bytes stand."""
    if body.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    # Spaces, digits and line ends leave zero bytes on one side only, whatever the script.
    start = body[:4096]
    if b"\0" not in start or b"\0\0\0" in start:
        return None
    even, odd = start[::2].count(0), start[1::2].count(0)
    if max(even, odd) < max(len(start) / 50, 2) or min(even, odd) > max(even, odd) / 4:
        return None
    return "utf-16-le" if odd > even else "utf-16-be"


def _detect(body: bytes, markup: bool) -> str:
    if markup:
        body = re.sub(rb"<[^<>]*>", b"\n", body) or body
    sample = b"\n".join(line for line in body.splitlines() if not line.isascii())[:_SAMPLE] or body[:_SAMPLE]
    runs = re.findall(rb"[\x80-\xff]+", sample)
    high = sum(map(len, runs))
    # In Latin scripts accented letters stand alone among plain ones. Statistical detectors fail on so few of them.
    if sum(len(run) for run in runs if len(run) > 3) <= high * 0.4 and high <= max(len(sample) * 0.45, 3):
        return max(_LATIN, key=lambda codec: _latin_fit(sample, codec))
    for codec in ("cp932", "euc_jis_2004"):
        text = sample.decode(codec, "replace")
        if len(re.findall("[ぁ-ん]", text)) > high / 10 + 20 * text.count("\ufffd"):
            return codec
    from charset_normalizer import from_bytes

    candidates = [*_MULTIBYTE, "cp950", *_OTHER_SCRIPTS]
    best = from_bytes(sample, cp_isolation=candidates, preemptive_behaviour=False, threshold=0.4).best()
    return best.encoding if best else "cp1252"


def _latin_fit(sample: bytes, codec: str) -> float:
    text = sample.decode(codec, "replace")
    counts = Counter(re.findall(r"[^\0-\x7f]", text))
    if not counts["á"] + counts["í"]:
        # Without these it is not Icelandic, but Turkish in the wrong table.
        counts["ý"] = counts["þ"] = counts["ð"] = 0
    letters = max(sum(n for sign, n in counts.items() if sign in own or sign.lower() in own) for own in _ALPHABETS)
    punctuation = sum(counts[sign] for sign in _PUNCTUATION)
    # A capital or a symbol inside a word is the mark of a wrong table.
    inside = re.findall(r"(?<=[a-z])[^\0-\x7f](?=[a-z\xdf-\u017f])", text)
    misplaced = sum(not sign.islower() and sign not in "\xa0’–—…·" for sign in inside)
    fit = letters + punctuation - 2 * misplaced
    return fit * 1.02 + 0.5 if codec == "cp1252" else fit
