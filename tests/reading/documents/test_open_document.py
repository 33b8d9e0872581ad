from tests.files import open_document


def test_text_keeps_headings_lists_tables_notes_and_links(read):
    cell = "<table:table-cell><text:p>{}</text:p></table:table-cell>".format
    noted = "<text:note-body><text:p>Noted</text:p></text:note-body>"
    note = f"<text:note><text:note-citation>1</text:note-citation>{noted}</text:note>"
    body = (
        '<text:h text:outline-level="2">Kea</text:h>'
        f'<text:p>An<text:s/><text:a xlink:href="https://example.org/alps">alpine</text:a>{note} parrot</text:p>'
        "<text:list><text:list-item><text:p>Bold</text:p>"
        "<text:list><text:list-item><text:p>Very</text:p></text:list-item></text:list></text:list-item></text:list>"
        f"<table:table><table:table-row>{cell('Wings')}{cell('2')}</table:table-row></table:table>"
    )
    reading = read(open_document("text", body, {"meta.xml": "<meta><initial-creator>Zoë</initial-creator></meta>"}))
    assert (reading.type, reading.title) == ("odt", "Kea")
    assert (
        reading.markdown
        == "## Kea\n\nAn alpine[^1] parrot\n\n- Bold\n  - Very\n\n| Wings | 2 |\n| --- | --- |\n\n[^1]: Noted"
    )
    assert reading.links[0][:3] == ("https://example.org/alps", "alpine", "An parrot")
    assert reading.metadata == {"author": "Zoë", "pairs": [["Wings", "2"]]}


def test_a_presentation_gives_the_text_of_its_frames(read):
    page = "<draw:page><draw:frame><draw:text-box><text:p>Tui</text:p></draw:text-box></draw:frame></draw:page>"
    reading = read(open_document("presentation", page))
    assert (reading.type, reading.text) == ("odp", "Tui")


def test_a_locked_file_is_called_encrypted(refusal):
    locked = open_document("text", "", {"META-INF/manifest.xml": "<manifest><encryption-data/></manifest>"})
    assert refusal(locked).reason == "encrypted"
