from email.message import EmailMessage


def test_a_message_gives_one_of_its_bodies_and_names_its_attachments(read):
    message = EmailMessage()
    message["Subject"], message["From"] = "Kākā seen", "Zoe <zoe@example.org>"
    message["Date"] = "Mon, 03 Feb 2020 10:00:00 +0000"
    message.set_content("Près du lac")
    message.add_alternative('<p>Près du <a href="https://example.org/">lac</a></p>', subtype="html", charset="latin-1")
    message.add_attachment(b"\0\1", maintype="image", subtype="png", filename="kaka.png")
    reading = read(bytes(message))
    assert (reading.type, reading.title, reading.text) == ("eml", "Kākā seen", "Près du lac")
    assert reading.metadata == {"author": "Zoe <zoe@example.org>", "date": "2020-02-03", "attachments": ["kaka.png"]}
    assert reading.links[0].anchor == "lac"


HTML_MAIL = "From: a@example.org\nSubject: Birds\nContent-Type: text/html\n\n"


def test_words_part_at_blocks_and_nowhere_else(read):
    blocks = "<center>One</center>two<header>three</header><footer>four</footer>"
    table = "<table><tr><td>H<sub>2</sub>O<style>td {}</style><td><b>K</b>ea<br>tui</table>"
    assert read(HTML_MAIL + blocks + table).text == "One\ntwo\nthree\nfour\nH₂O\tKea tui"


def test_a_saved_page_may_declare_its_own_encoding(read):
    saved = HTML_MAIL + '<meta charset="koi8-r"><p>An owl is a сова'
    assert read(saved.encode("koi8-r")).text == "An owl is a сова"
