"""EPUB books."""

from truffler.reading.documents.archive import ZipParts, resolve_part
from truffler.reading.documents.builder import TextBuilder
from truffler.reading.documents.embedded_html import add_html
from truffler.reading.xml import attribute, text_of
from truffler.types.errors import UnreadableError
from truffler.types.reading import Original, Reading
from truffler.web.charset import decode_markup

_PROPERTIES = ("title", "description", "language", "date")


def read_epub(original: Original, kind: str) -> Reading:
    # No base URL: relative links lead to the book's own chapters.
    archive, builder = ZipParts(original.body), TextBuilder()
    package_name = attribute(archive.xml("META-INF/container.xml").find(".//{*}rootfile"), "full-path")
    package = archive.xml(package_name)
    builder.set_metadata(**{name: text_of(package.find(f".//{{*}}{name}")) for name in _PROPERTIES})
    builder.set_metadata(
        author="; ".join(map(text_of, package.iter("{*}creator"))),
        keywords=";".join(map(text_of, package.iter("{*}subject"))),
    )
    parts = {item.get("id"): resolve_part(package_name, item.get("href", "")) for item in package.iter("{*}item")}
    chapters = dict.fromkeys(parts.get(entry.get("idref"), "") for entry in package.iter("{*}itemref"))
    # Many books scramble their fonts and nothing else.
    if not _encrypted_parts(archive).isdisjoint(chapters):
        raise UnreadableError("encrypted", "the book is locked to a reading program (DRM)")
    for chapter in chapters:
        if chapter in archive and not chapter.endswith((".jpg", ".jpeg", ".png", ".gif")):
            add_html(decode_markup(archive.read(chapter)), builder)
    return builder.reading(kind)


def _encrypted_parts(archive: ZipParts) -> set[str]:
    listing = "META-INF/encryption.xml"
    references = archive.xml(listing).iter("{*}CipherReference") if listing in archive else ()
    return {resolve_part("", reference.get("URI", "")) for reference in references}
