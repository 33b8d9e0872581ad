import json
import random

import pytest

from tests.crawling import article, crawl, stored
from truffler.ingest.dedup.comparison import PageText, is_near_copy
from truffler.ingest.dedup.near_index import NearIndex
from truffler.reading.fingerprint import SKETCH, Fingerprint, fingerprint


def prose(seed, words=400):
    chance = random.Random(seed)
    return " ".join("".join(chance.choices("abcdefghijklmnop", k=chance.randint(2, 9))) for _ in range(words))


def is_copy(first, second):
    index = NearIndex()
    index.add(7, fingerprint(*first))
    return 7 in index.matches(fingerprint(*second)) and is_near_copy(PageText(*first), PageText(*second))


def test_case_and_spacing_do_not_change_the_exact_hash():
    one, other = fingerprint("Owls", "They hunt.\n"), fingerprint(" OWLS", "they\xa0 hunt.")
    assert one == other
    assert -(2**63) <= one.exact < 2**63
    assert one.exact != fingerprint("Owls", "They sleep.").exact


@pytest.mark.parametrize("seed", range(10))
def test_a_changed_date_counter_or_banner_makes_a_near_copy(seed):
    text = prose(seed)
    assert is_copy(("T", f"{text} 3 May, 120 views"), ("T", f"Closed for the holidays. {text} 9 June, 131 views"))


def test_near_copies_are_found_in_text_without_spaces():
    text = "".join(map(chr, random.Random(1).choices(range(0x4E00, 0x5E00), k=500)))
    assert is_copy(("梟", f"{text}五月三日"), ("梟", f"{text}六月九日"))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (("Record 1", prose(1)), ("Record 2", prose(1))),
        (("Shop", "Boots cost 30 and are in stock"), ("Shop", "Boots cost 45 and are in stock")),
        (("Site", prose(1) + prose(2, 60)), ("Site", prose(1) + prose(3, 60))),
        (("Site", prose(1, 4000)), ("Site", prose(1, 4000) + prose(2, 200))),
        (("Site", ""), ("Site", "")),
    ],
    ids=["other title", "short record", "shared template", "added section", "no text"],
)
def test_pages_that_only_look_alike_are_not_copies(first, second):
    assert not is_copy(first, second)


def test_each_of_many_pages_is_found_under_its_own_id():
    index, texts = NearIndex(), [prose(seed, 20 if seed % 3 else 300) for seed in range(300)]
    for number, text in enumerate(texts):
        assert not list(index.matches(fingerprint("Site", text)))
        index.add(number * 10, fingerprint("Site", text))
    for number, text in enumerate(texts):
        assert next(index.matches(fingerprint("Site", text if number % 3 else f"{text} today"))) == number * 10


TERMS = prose("terms", 900)


def shop(*blocks, head=""):
    return f"<title>Shop</title>{head}<main>{''.join(blocks)}<h2>Delivery</h2><p>{TERMS}.</p></main>"


@pytest.mark.parametrize("head", ["", '<link rel="canonical" href="/">'], ids=["plain", "one canonical link"])
def test_pages_with_one_title_and_little_text_of_their_own_are_all_stored(collection, serve, head):
    def product(name, words, date="3 May 2021, 120 views"):
        return shop(f"<h1>{name}</h1><p>{words}.</p><p>Updated {date}</p>", head=head)

    pages = {
        "/boots": product("Boots", prose(1, 12)),
        "/heading": product("Red boots", prose(1, 12)),
        "/paragraph": product("Boots", prose(2, 30)),
        "/lot17": product("Lot 17", prose(1, 12)),
        "/lot18": product("Lot 18", prose(1, 12)),
        "/later": product("Boots", prose(1, 12), "17 June 2022, 1,377 views"),
    }
    site = serve({"/": article("front", *pages)} | pages)
    crawl(collection, site, strategy="breadth", concurrency=1)
    assert stored(collection, site) == sorted({"/", *pages} - {"/later"})
    assert collection.why(site.url("/later")).reason == f"duplicate of {site.url('/boots')}"


def test_added_files_are_grouped_by_the_same_rule(collection, tmp_path):
    files = [tmp_path / f"{n}.html" for n in range(3)]
    for file, (name, views) in zip(files, [("Boots", 1), ("Socks", 1), ("Socks", 2)], strict=True):
        file.write_text(shop(f"<h1>{name}</h1><p>Seen {views} times since it was put up.</p>"))
    collection.add(*files, model="none", workers=1)
    assert [document.duplicate_of for document in collection.documents()] == [None, None, 2]


@pytest.mark.parametrize(
    ("first", "second", "is_same"),
    [
        ("We are closed today.\nShop\n{}", "Our summer sale has begun.\nShop\n{}", True),
        ("Shop\nStand: 3. März 2021\n{}", "Shop\nStand: 3. Juni 2021\n{}", True),
        ("Shop\nColour: red\n{}", "Shop\nColour: blue\n{}", False),
        ("Shop\n{}", "Shop\nThese boots are made of felt.\n{}", False),
        ("Lot 17\n{}", "Lot 18\n{}", False),
        ("Shop\n" + "mm 1 2 3 of rain\n" * 9 + "{}", "Shop\n" + "mm 4 5 6 of rain\n" * 9 + "{}", False),
    ],
    ids=["changed banner", "month in German", "one word", "added paragraph", "numbered heading", "table of figures"],
)
def test_what_tells_two_pages_apart(first, second, is_same):
    one, other = (PageText("Shop", text.format(TERMS)) for text in (first, second))
    assert is_near_copy(one, other) == is_near_copy(other, one) == is_same


def test_fingerprints_are_still_found_after_the_index_has_grown():
    index, chance = NearIndex(), random.Random(0)
    prints = [Fingerprint(chance.getrandbits(63) - 2**62, chance.randbytes(SKETCH)) for _ in range(5000)]
    for id, one in enumerate(prints):
        index.add(id, one)
    assert all(list(index.matches(one)) == [id, id] for id, one in list(enumerate(prints))[::50])


def test_a_long_text_under_another_title_is_a_copy(collection, serve, tmp_path):
    def titled(title, text):
        return f"<title>{title}</title><main><p>{text}.</p></main>"

    texts = {"/a": TERMS, "/b": TERMS, "/edited": f"Not so. {TERMS}", "/short": prose(1, 60), "/brief": prose(1, 60)}
    pages = {path: titled(text.split()[3 * n], text) for n, (path, text) in enumerate(texts.items())}
    pages |= {f"/{colour}": titled(f"A {colour} kite", prose("delivery")) for colour in ("red", "blue")}
    site = serve({"/": article("front", *pages)} | pages)
    crawl(collection, site, strategy="breadth")
    assert len(stored(collection, site)) == 7 and len({"/a", "/b"} & {*stored(collection, site)}) == 1

    first, second = prose(2).split()[:2]
    for name in (first, second, "kite"):
        (tmp_path / f"{name}.html").write_text(titled(name, prose(2)))
    (tmp_path / "rows.jsonl").write_text("\n".join(json.dumps({"title": t, "text": f"{prose(2)}."}) for t in "AB"))
    ids = collection.add(
        *(tmp_path / name for name in (f"{first}.html", f"{second}.html", "kite.html", "rows.jsonl")), workers=1
    ).new
    assert [collection.document(id).duplicate_of for id in ids] == [None, ids[0], None, None, None]
