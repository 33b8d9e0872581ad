import pytest

from truffler.model.errors import UnreadableError
from truffler.model.reading import Original, ReadOptions
from truffler.reading import reader


@pytest.fixture
def read():
    def read(body, *, ocr=False, **claims):
        body = body.encode() if isinstance(body, str) else body
        return reader.read(Original(body, **claims), ReadOptions(ocr=ocr), careful=True)

    return read


@pytest.fixture
def refusal(read):
    def refusal(body, **options):
        with pytest.raises(UnreadableError) as raised:
            read(body, **options)
        return raised.value

    return refusal
