import shutil
import stat
import sys
import zlib

import msgspec
import pytest

from tests.support.notes import crowd, entries, entry, first
from vault.recall.cache import CacheFolder
from vault.recall.index import term_table
from vault.recall.search_index import Index

# Enough for the terms to be worth caching.
MANY = [*entries(), *crowd(110)]
PRIVATE = entry("private", "Hides marzipan in the xylophone")


@pytest.fixture(scope="module")
def filled(embedder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("filled") / "cache"
    index = Index(CacheFolder(folder), embedder)
    index.sync([*MANY, PRIVATE])
    index.warm()
    index.close()
    return folder


@pytest.fixture
def cache(filled, tmp_path):
    """A cache folder that holds `MANY` and `PRIVATE`."""
    return shutil.copytree(filled, tmp_path / "cache")


def contents(folder):
    return b"".join(file.read_bytes() for file in folder.iterdir())


def test_a_cached_index_answers_the_same_without_reading_or_embedding(
    index_of, embedder, cache, embedded, monkeypatch
):
    expected = index_of(MANY, embedder).search("paddling a crate", limit=20)
    embedded.clear()
    monkeypatch.setattr(term_table, "count_terms", lambda entry: pytest.fail(f"read {entry.text} again"))

    found = index_of(MANY, embedder, cache).search("paddling a crate", limit=20)

    assert found == expected
    assert embedded == []


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such modes")
def test_cache_files_are_private(filled):
    assert {stat.S_IMODE(path.stat().st_mode) for path in (filled, *filled.iterdir())} == {0o700, 0o600}


def misshapen(data):
    """A file with a true checksum whose arrays do not fit together."""
    record = msgspec.msgpack.decode(data[4:])
    packed = msgspec.msgpack.encode(record | {"sizes": record["sizes"][4:]})
    return zlib.crc32(packed).to_bytes(4) + packed


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda data: data[: len(data) // 2], lambda data: data[:-900] + bytes(900), misshapen],
    ids=["emptied", "truncated", "overwritten", "misshapen"],
)
def test_a_damaged_cache_changes_no_answer(index_of, embedder, cache, damage):
    expected = index_of(entries(), embedder).search("paddling to staging", limit=20)
    for file in cache.iterdir():
        file.write_bytes(damage(file.read_bytes()))

    assert index_of(entries(), embedder, cache).search("paddling to staging", limit=20) == expected


def test_search_works_where_no_cache_can_be_written(index_of, embedder, tmp_path):
    (tmp_path / "file").touch()

    assert first(index_of(MANY, embedder, tmp_path / "file" / "cache"), "paddling on the river") == "canoe"


def test_the_cache_can_be_deleted_under_a_running_index(index_of, embedder, cache):
    index = index_of(MANY, embedder, cache)
    index.warm()

    shutil.rmtree(cache)
    index.sync([*MANY, entry("new", "Plays the bassoon")])

    assert [first(index, query) for query in ("woodwind music", "paddling on the river")] == ["new", "canoe"]


def test_a_link_in_the_cache_is_replaced_and_its_target_left_alone(index_of, cache, tmp_path):
    target = tmp_path / "diary.txt"
    target.write_text("mine")
    [terms] = cache.glob("terms-*")
    terms.unlink()
    terms.symlink_to(target)

    index_of(MANY, None, cache)

    assert target.read_text() == "mine"
    assert not terms.is_symlink()


def test_indexes_that_share_a_folder_share_their_work(index_of, embedder, cache, embedded):
    one, other = index_of(MANY, embedder, cache), index_of(MANY, embedder, cache)
    other.warm()
    for index in (one, other):
        index.sync([*MANY, entry("new", "Plays the bassoon")])
        index.warm()

    assert embedded == ["Plays the bassoon"]


def test_many_edits_leave_few_files_and_lose_no_vector(index_of, embedder, cache):
    index, notes = index_of(MANY, embedder, cache), list(MANY)
    for number in range(30):
        notes.append(entry(f"edit{number}", f"Edit number {number}"))
        index.sync(notes)
        index.warm()

    assert len(list(cache.iterdir())) < 15
    assert index_of(notes, embedder, cache).status().embedded == len(notes)


def test_erase_leaves_no_word_or_vector_of_a_deleted_entry_and_keeps_the_rest(
    index_of, either, embedder, cache
):
    (cache / ".memvault-crashed.tmp").write_text(PRIVATE.text)
    index = index_of([*MANY, PRIVATE], either, cache)
    assert first(index, "marzipan") == "private"

    index.sync(MANY)
    index.erase()
    index.close()

    assert b"marzipan" not in contents(cache)
    assert b"biscuit" in contents(cache)
    assert index_of([PRIVATE], embedder, cache).status().embedded == 0
    assert index_of(MANY, embedder, cache).status().embedded == len(MANY)
    assert first(index, "beagle") == "dog"
