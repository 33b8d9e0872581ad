import asyncio
from dataclasses import replace

from tests.workers.rogue import Rogue
from truffler.crawl.batch_reader import BatchReader
from truffler.types.errors import UnreadableError
from truffler.types.outcome import Fetched
from truffler.types.topic import Topic
from truffler.workers.pool import ProcessPool

PARSER = Rogue("none", topic=Topic("birds"))


def page(name, body=None):
    body = f"<title>{name}</title><p>The {name} is a <a href=/{name}/song>bird</a>." if body is None else body
    return Fetched(f"https://example.org/{name}", 200, (("Content-Type", "text/html"),), body.encode())


def comparable(outcome):
    """A record has a random id."""
    return outcome.reason if isinstance(outcome, UnreadableError) else replace(outcome, record=b"")


def read_together(pages, cancelled=()):
    async def main():
        async with ProcessPool(PARSER, workers=1) as pool:
            reader = BatchReader(PARSER, pool)
            tasks = [asyncio.create_task(reader.read(one)) for one in pages]
            await tasks[0]
            for number in cancelled:
                tasks[number].cancel()
            return await asyncio.gather(*tasks, return_exceptions=True)

    return asyncio.run(main())


def test_pages_read_in_batches_are_as_if_read_alone_and_a_bad_one_fails_alone():
    pages = [page(f"wren{number}") for number in range(40)]
    expected = [comparable(PARSER.examine(one)) for one in pages]
    pages[5], expected[5] = page("blank", " "), "empty"
    pages[25], expected[25] = page("crash"), "reader crashed"
    assert list(map(comparable, read_together(pages))) == expected


def test_a_batch_outlives_the_cancelling_of_its_pages():
    pages, cancelled = [page(f"wren{number}") for number in range(30)], {2, 4, 28}
    outcomes = read_together(pages, cancelled)
    titles = [outcome.reading.title for number, outcome in enumerate(outcomes) if number not in cancelled]
    assert titles == [f"wren{number}" for number in range(30) if number not in cancelled]
