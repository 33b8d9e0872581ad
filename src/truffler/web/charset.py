"""Bytes to text by w3lib, which follows browsers: byte-order mark, Content-Type, the page's declaration, detection.

Decoding never fails: an invalid byte becomes U+FFFD.
"""

from w3lib.encoding import html_to_unicode, to_unicode


def decode_markup(body: bytes, content_type: str = "", url: str = "") -> str:
    """Decodes HTML or XML. The top-level domain of `url` is a hint for a page that declares no charset."""
    return html_to_unicode(content_type, body, url=url or None)[1]


def decode_text(body: bytes, content_type: str = "") -> str:
    """Decodes anything else, such as plain text, CSV or JSON."""
    return to_unicode(body, text_codec(body, content_type)).removeprefix("\ufeff")


def text_codec(body: bytes, content_type: str = "") -> str:
    """The name of the Python codec for text that is not markup."""
    # Tags are masked, since a <meta charset> that a text merely quotes says nothing about the text.
    return html_to_unicode(content_type, body.replace(b"<", b" "))[0]
