import shutil
from functools import cache

import pytest

from tests.organise.library import OUTLINE, document_writer, write
from truffler import Collection
from truffler.language.models import DEFAULT_MODEL


@pytest.fixture(scope="session")
def shelves(tmp_path_factory):
    @cache
    def build(model):
        folder = tmp_path_factory.mktemp("library")
        with Collection(folder / "collection") as collection:
            collection.add(write(folder / "shelf.jsonl", document_writer()), model=model, workers=1)
        return collection.folder

    return build


@pytest.fixture
def library(shelves, collection):
    """The made-up library, with no model."""
    shutil.copytree(shelves("none"), collection.folder)
    return collection


@pytest.fixture(params=[DEFAULT_MODEL, "none"])
def any_library(request, shelves, collection):
    shutil.copytree(shelves(request.param), collection.folder)
    return collection


@pytest.fixture
def outline(tmp_path):
    (tmp_path / "outline.txt").write_text(OUTLINE, encoding="utf-8")
    return tmp_path / "outline.txt"
