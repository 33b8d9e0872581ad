"""EPUB books."""

from truffler.reading.documents.archive import ZipParts, beside
from truffler.reading.documents.builder import TextBuilder
from truffler.reading.documents.markup import add_html
from truffler.reading.xml import attribute, text_of
from truffler.types.errors import UnreadableError
from truffler.types.reading import Original, Reading
from truffler.web.charset import decode_markup

_PROPERTIES = ("title", "description", "language", "date")


def read_epub(original: Original, kind: str) -> Reading:
    # No base address: relative links lead to the book's own chapters.
    archive, draft = ZipParts(original.body), TextBuilder()
    package_name = attribute(archive.xml("META-INF/container.xml").find(".//{*}rootfile"), "full-path")
    package = archive.xml(package_name)
    draft.state(**{name: text_of(package.find(f".//{{*}}{name}")) for name in _PROPERTIES})
    draft.state(
        author="; ".join(map(text_of, package.iter("{*}creator"))),
        keywords=";".join(map(text_of, package.iter("{*}subject"))),
    )
    parts = {item.get("id"): beside(package_name, item.get("href", "")) for item in package.iter("{*}item")}
    chapters = dict.fromkeys(parts.get(entry.get("idref"), "") for entry in package.iter("{*}itemref"))
    # Many books scramble their fonts and nothing else.
    if not _scrambled(archive).isdisjoint(chapters):
        raise UnreadableError("encrypted", "the book is locked to a reading program (DRM)")
    for chapter in chapters:
        if chapter in archive and not chapter.endswith((".jpg", ".jpeg", ".png", ".gif")):
            add_html(decode_markup(archive.read(chapter)), draft)
    return draft.reading(kind)


def _scrambled(archive: ZipParts) -> set[str]:
    listing = "META-INF/encryption.xml"
    references = archive.xml(listing).iter("{*}CipherReference") if listing in archive else ()
    return {beside("", reference.get("URI", "")) for reference in references}
