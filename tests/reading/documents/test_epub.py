from tests.files import zipped


def book(scrambled):
    items = '<item id="a" href="one%20a.xhtml"/><item id="b" href="two.xhtml"/><itemref idref="b"/><itemref idref="a"/>'
    return zipped(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": '<container><rootfile full-path="b/book.opf"/></container>',
            "META-INF/encryption.xml": f'<encryption><CipherReference URI="{scrambled}"/></encryption>',
            "b/book.opf": f"<package><title>Rails</title><creator>Zoë</creator>{items}</package>",
            "b/one a.xhtml": '<p><a href="two.xhtml">Back</a> or <a href="https://example.org/">out</a></p>',
            "b/two.xhtml": "<html><head><title/></head><body><h1>Weka</h1><ul><li>bold</li></ul>loose</body></html>",
        }
    )


def test_chapters_come_in_reading_order(read):
    reading = read(book("b/font.otf"), url="https://example.org/book")
    assert (reading.type, reading.title, reading.metadata) == ("epub", "Rails", {"author": "Zoë"})
    assert reading.markdown == "# Weka\n\n- bold\n\nloose\n\nBack or out"
    assert [link.url for link in reading.links] == ["https://example.org/"]


def test_a_book_with_locked_chapters_is_called_encrypted(refusal):
    assert refusal(book("b/two.xhtml")).reason == "encrypted"
