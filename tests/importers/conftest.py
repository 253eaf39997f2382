"""Fixtures for moving in and out."""

import json

import pytest

from vault.importers.merge import merge
from vault.importers.sources import read_sources


@pytest.fixture
def write(tmp_path):
    """Writes a text, or any other value as JSON, to a path below the test's folder."""

    def write_one(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
        return path

    return write_one


@pytest.fixture
def bring(vault):
    """Imports one store, into `vault` unless told otherwise, and gives back what became of it."""

    def bring_one(path, into=vault, **options):
        [result] = merge(into, read_sources(into, [path]), **options).sources
        return result

    return bring_one
