"""Tells pictures, sound and film by their first bytes, so that they are not downloaded."""

import re

from truffler.web.content_encoding import looks_like_document

SNIFF_BYTES = 512

_IMAGE = re.compile(
    rb"\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\x00|MM\x00\*|BM....\x00{4}|\x00\x00\x01\x00[^\x00]\x00"
    rb"|\x00...ftyp(?:avif|hei[cx]|mif1)|\x00\x00\x00\x0c(?:jP  |JXL )|8BPS\x00",
    re.DOTALL,
)
_SOUND_OR_FILM = re.compile(
    rb"ID3[\x02-\x04]|\xff[\xfb\xfa\xf3\xf2\xf1\xf9\xe3]|OggS\x00|fLaC[\x00\x80]|RIFF....(?:WAVE|AVI )|FORM....AIF[FC]"
    rb"|\x00...(?:ftyp|moov)|\x1a\x45\xdf\xa3|FLV\x01|\x00\x00\x01[\xba\xb3]|\x30\x26\xb2\x75|MThd\x00",
    re.DOTALL,
)


def media_kind(start: bytes, content_type: str) -> str | None:
    """The kind of media that `start` begins, or None for what a reader should see."""
    if _IMAGE.match(start):
        return "image"
    if _SOUND_OR_FILM.match(start):
        return "audio or video"
    # A live stream is joined in mid-frame and has no signature. The label counts if the bytes do not contradict it.
    family = content_type.lower().partition("/")[0]
    if family in ("audio", "video", "image") and not looks_like_document(start):
        return "image" if family == "image" else "audio or video"
    return None
