import pytest

from truffler.reading import reader
from truffler.types.errors import UnreadableError
from truffler.types.reading import Original, ReadOptions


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
