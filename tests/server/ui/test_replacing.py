"""Uploading a file whose name is taken."""

from truffler import Collection


def test_both_files_are_kept_unless_replacing_is_ticked(server, open_tab, tmp_path):
    def send(text):
        (tmp_path / "notes.txt").write_text(text)
        tab.choose("Choose files", tmp_path / "notes.txt")

    server.collections.create("Minutes")
    tab = open_tab("editor")
    tab.open("/collections/Minutes/upload")
    send("The club bought a telescope.")
    tab.shows("1 document added")
    with Collection(server.folder / "Minutes") as collection:
        collection.annotate.edit(1, tag=["money"])
        send("The treasurer resigned.")
        tab.shows("Both are kept, the new one as notes (2).txt.")
        tab.page.get_by_label("Replace documents of the same name").check()
        send("The club bought two telescopes.")
        tab.shows("1 updated")
        assert [(document.text, document.tags) for document in collection.documents()] == [
            ("The club bought two telescopes.", ["money"]),
            ("The treasurer resigned.", []),
        ]
