import struct

from tests.files import compound_file


def record(kind, *content, flags=0):
    data = b"".join(content)
    return struct.pack("<HHI", flags, kind, len(data)) + data


def test_slides_are_read_and_their_template_is_not(read):
    master = record(0x03F8, record(0x0FA8, b"Click to edit"), flags=15)
    title = record(0x0F9F, b"\0\0\0\0") + record(0x0FA0, "Kākā".encode("utf-16-le"))
    body = record(0x0F9F, b"\1\0\0\0") + record(0x0FA8, b"Loud\rBold")
    reading = read(compound_file(**{"PowerPoint Document": master + record(0x03EE, title, body, flags=15)}))
    assert (reading.type, reading.markdown) == ("ppt", "## Kākā\n\nLoud\n\nBold")


def test_a_locked_file_is_called_encrypted(refusal):
    streams = {"PowerPoint Document": b"", "Current User": struct.pack("<12xI", 0xF3D1C4DF)}
    assert refusal(compound_file(**streams)).reason == "encrypted"
