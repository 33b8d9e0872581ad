"""How added files are judged among each other."""

from tests.crawling import prose


def test_a_file_gains_nothing_from_being_like_the_files_on_the_topic(collection, tmp_path):
    """The two other files differ only in the words that they share with the birds or with the rest."""
    (folder := tmp_path / "library").mkdir()
    texts = {f"bird{n}": f"Birds\nBirds are birds. {prose('wild', 40)} {prose(n, 40)}" for n in range(6)}
    texts |= {f"tax{n}": f"Taxes\nTaxes are due. {prose('law', 40)} {prose(n + 10, 40)}" for n in range(6)}
    texts |= {
        name: f"Notes\n{prose(shared, 40)} {prose(name, 40)}" for name, shared in (("dog", "wild"), ("fee", "law"))
    }
    for name, text in texts.items():
        (folder / f"{name}.txt").write_text(text)
    collection.add(folder, model="none", workers=1)
    collection.topic.change("birds")
    assert abs(collection.document("dog.txt").score - collection.document("fee.txt").score) < 0.01
    assert collection.document("bird0.txt").score > 0.5
