"""JSON Lines with a passage a line, ready to be embedded or indexed."""

from typing import IO

from truffler.export.batch import Batch
from truffler.export.passages import Grader
from truffler.export.records import record
from truffler.export.writers.json import line


def write_passages(batch: Batch, stream: IO[bytes]) -> None:
    grader = Grader(batch.store)
    for document in batch.documents:
        shared, offset, is_written = record(document, batch.fields), 0, False
        for number, (piece, grade) in enumerate(grader.graded(document.text, document.title), 1):
            if batch.grades is None or grade in batch.grades:
                text = piece.strip()
                start = offset + len(piece) - len(piece.lstrip())
                own = {"passage": number, "start": start, "end": start + len(text), "grade": grade, "text": text}
                stream.write(line(shared | own) + b"\n")
                is_written = True
            offset += len(piece)
        batch.left_out += not is_written
