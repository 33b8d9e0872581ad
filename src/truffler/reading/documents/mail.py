"""E-mail messages, and web pages saved in the same format (MHTML)."""

from contextlib import suppress
from typing import Any

from truffler.reading.documents.archive import encrypted_error
from truffler.reading.documents.builder import TextBuilder, one_line
from truffler.reading.documents.embedded_html import add_html
from truffler.types.reading import Original, Reading
from truffler.web.charset import decode_markup, decode_text


def read_mail(original: Original, kind: str) -> Reading:
    import email
    import email.policy
    import email.utils

    message = email.message_from_bytes(original.body.removeprefix(b"\xef\xbb\xbf"), policy=email.policy.default)
    if message.get_content_type() == "multipart/encrypted" or message.get_param("smime-type") == "enveloped-data":
        raise encrypted_error()
    builder = TextBuilder(original.url)
    builder.set_metadata(title=_header(message, "subject"), author=_header(message, "from"))
    with suppress(ValueError):
        builder.set_metadata(date=email.utils.parsedate_to_datetime(_header(message, "date")))
    _add_part(message, builder)
    reading = builder.reading(kind)
    reading.text = reading.text or reading.title
    return reading


def _header(message: Any, name: str) -> str:
    # The standard parser raises all manner of errors on malformed addresses, which should not cost the text.
    with suppress(Exception):
        return str(message.get(name, ""))
    return ""


def _add_part(part: Any, builder: TextBuilder) -> None:
    content_type = part.get_content_type()
    if part.is_multipart():
        parts = part.get_payload()
        if content_type == "multipart/alternative":
            # The alternatives stand in rising order of fidelity.
            parts = [p for p in parts if p.is_multipart() or p.get_content_subtype() in ("plain", "html")][-1:]
        for inner in parts:
            _add_part(inner, builder)
    elif part.is_attachment() or content_type not in ("text/plain", "text/html"):
        if name := one_line(part.get_filename() or ""):
            builder.metadata.setdefault("attachments", []).append(name)
    else:
        body, declared = part.get_payload(decode=True), _header(part, "content-type")
        if content_type == "text/html":
            add_html(decode_markup(body, declared), builder)
        else:
            builder.paragraph(decode_text(body, declared))
