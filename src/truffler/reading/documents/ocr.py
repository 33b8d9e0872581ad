"""Text in pictures, read by the Tesseract program."""

import os
import re
import struct
import subprocess

from truffler.reading.documents.builder import TextBuilder, one_line
from truffler.types.errors import UnreadableError
from truffler.types.reading import Original, Reading

MAX_PIXELS = 100_000_000
SECONDS_A_PICTURE = 120
LANGUAGES_VARIABLE = "TRUFFLER_OCR_LANGUAGES"


def read_image(original: Original) -> Reading:
    body = original.body
    if body.startswith(b"\x89PNG"):
        width, height = struct.unpack_from(">II", body, 16)
        if width * height > MAX_PIXELS:
            raise UnreadableError("too large", f"the image has over {MAX_PIXELS:,} pixels; scale it down")
    builder = TextBuilder(original.url)
    builder.metadata["ocr"] = True
    for paragraph in recognise(body):
        builder.paragraph(paragraph)
    return builder.reading("image")


def recognise(picture: bytes) -> list[str]:
    """The paragraphs in a picture file."""
    languages = os.environ.get(LANGUAGES_VARIABLE) or "eng"
    try:
        done = subprocess.run(
            ["tesseract", "stdin", "stdout", "-l", languages],
            input=picture,
            capture_output=True,
            timeout=SECONDS_A_PICTURE,
            # Its threads gain little, and stall each other when every core already has a reader.
            env={**os.environ, "OMP_THREAD_LIMIT": "1"},
        )
    except FileNotFoundError:
        remedy = "--ocr needs the Tesseract program: apt install tesseract-ocr, or brew install tesseract"
        raise UnreadableError("no text layer", remedy) from None
    except subprocess.TimeoutExpired:
        raise UnreadableError("too large", f"Tesseract took over {SECONDS_A_PICTURE} s for one picture") from None
    if b"Failed loading language" in done.stderr:
        remedy = f"Tesseract lacks the data for {languages!r}; install it or change {LANGUAGES_VARIABLE}"
        raise UnreadableError("no text layer", remedy)
    if done.returncode:
        raise UnreadableError("damaged", "Tesseract could not read the picture")
    text = re.sub(r"(?<=[^\W\d])-\n(?=[a-z])", "", done.stdout.decode("utf-8", "replace").replace("\r", ""))
    return [paragraph for block in text.split("\n\n") if (paragraph := one_line(block))]
