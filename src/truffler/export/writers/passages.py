"""JSON Lines with a passage a line, ready to be embedded or indexed."""

from collections.abc import Iterator
from typing import IO, Any

from truffler.export.batch import Batch
from truffler.export.passages import Grader
from truffler.export.records import PASSAGE_FIELDS, record
from truffler.export.writers.json import line
from truffler.reading.passages.cutter import cut


def write_passages(batch: Batch, stream: IO[bytes]) -> None:
    for fields in passage_records(batch):
        stream.write(line(fields) + b"\n")


def passage_records(batch: Batch) -> Iterator[dict[str, Any]]:
    """The chosen passages, each with its document's fields and then its own."""
    return batch.synced(_rows(batch))


def _rows(batch: Batch) -> Iterator[dict[str, Any]]:
    grader = Grader(batch.store)
    for document in batch.documents:
        shared, is_written = record(document, batch.fields), False
        for number, passage in enumerate(grader.graded(cut(document, batch.size, batch.overlap), document.title), 1):
            if batch.grades is None or passage.grade in batch.grades:
                own = {name: getattr(passage, name) for name in PASSAGE_FIELDS[2:]}
                own |= batch.vectors.of_passage(document, passage) if batch.vectors else {}
                yield shared | {"passage": number, "passage_id": passage.id} | own
                is_written = True
                batch.passages += 1
        batch.left_out += not is_written
