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


def test_deleted_slides_and_earlier_versions_are_not_read(read):
    stream, edit = b"", 0
    for listed, slides in [([2, 3, 4], [b"Old price", b"Secret", b"Thanks"]), ([2, 4], [b"New price"])]:
        references = (record(0x03F3, struct.pack("<I16x", id)) for id in listed)
        parts = [record(0x03E8, record(0x0FF0, *references, flags=15), flags=15)]
        parts += [record(0x03EE, record(0x0FA8, text), flags=15) for text in slides]
        directory = struct.pack("<I", 1 | len(parts) << 20)
        for part in parts:
            directory += struct.pack("<I", len(stream))
            stream += part
        save = record(0x0FF5, struct.pack("<8xIII8x", edit, len(stream), 1))
        stream += record(0x1772, directory)
        edit = len(stream)
        stream += save
    streams = {"PowerPoint Document": stream, "Current User": struct.pack("<16xI", edit)}
    assert read(compound_file(**streams)).text == "New price\nThanks"
