import struct
from itertools import accumulate

from tests.files import compound_file


def doc(*pieces, flags=0, formats=()):
    """Stores the pieces back to front, as a fast save may. `formats` has each paragraph's end and stored format."""
    main, descriptors = bytearray(4096), b""
    for number, piece in enumerate(pieces):
        offset, narrow = 3072 - 512 * number, piece.isascii()
        stored = piece.encode("ascii" if narrow else "utf-16-le")
        main[offset : offset + len(stored)] = stored
        descriptors += struct.pack("<2xI2x", offset * 2 + 0x40000000 if narrow else offset)
    positions = [0, *accumulate(len(piece.encode("utf-16-le")) // 2 for piece in pieces)]
    listing = struct.pack(f"<{len(positions)}I", *positions) + descriptors
    table = b"\x02" + struct.pack("<I", len(listing)) + listing
    struct.pack_into("<HH6xH", main, 0, 0xA5EC, 0xC1, flags | 0x0200)
    struct.pack_into("<II", main, 0x1A2, 0, len(table))
    struct.pack_into("<II", main, 0x102, len(table), 12)
    main[1535] = len(formats)
    for run, (end, stored) in enumerate(formats):
        at = 200 + 16 * run
        struct.pack_into("<I", main, 1024 + 4 * (run + 1), 3072 + end)
        main[1024 + 4 * (len(formats) + 1) + 13 * run] = at // 2
        struct.pack_into("B15s", main, 1024 + at, 3, stored)
    return compound_file(WordDocument=bytes(main), **{"1Table": table + struct.pack("<3I", 0, 4096, 2)})


def test_pieces_are_joined_in_reading_order(read):
    reading = read(doc("The ", "kākā 🦜", ' is \x13 HYPERLINK "https://example.org/" \x14loud\x15\rIt flies\r'))
    assert (reading.type, reading.text) == ("doc", "The kākā 🦜 is loud\nIt flies")
    assert reading.links[0][:2] == ("https://example.org/", "loud")


def test_headings_and_rows_come_from_the_paragraph_formats(read):
    cell, row_end = b"\0\0\x16\x24\x01", b"\0\0\x17\x24\x01"
    body = doc("Kea\rAge\x0712\x07\x07", formats=[(4, b"\x02\0"), (8, cell), (11, cell), (12, row_end)])
    assert read(body).markdown == "## Kea\n\n| Age | 12 |\n| --- | --- |"


def test_a_locked_file_is_called_encrypted(refusal):
    assert refusal(doc("Kea\r", flags=0x0100)).reason == "encrypted"
