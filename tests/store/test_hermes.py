"""Sharing a folder with the real Hermes Agent."""

import pytest

from tests.support.files import Hermes, all_bytes, ids, save, texts
from vault.entries.change import HERMES, Author
from vault.entries.entry import first_id

BY_HERMES = Author(HERMES, "auto")


@pytest.fixture
def hermes(tmp_path):
    return Hermes(tmp_path / "hermes")


def test_two_full_files_are_adopted_untouched_and_open_in_full(hermes, open_vault):
    written = hermes.run(
        "for target in ('memory', 'user'):\n"
        "    for size in (40, 9, 3):\n"
        "        for n in range(200): store.add(target, f'{target[0]}{n} fact '.ljust(size, 'z')[:size])\n"
        "result = store.user_entries + store.memory_entries"
    )
    before = all_bytes(hermes.folder)
    assert len(before["MEMORY.md"].decode()) + len(before["USER.md"].decode()) > 3560

    vault = open_vault(hermes.folder)
    opening = vault.opening(vault.situation())

    assert texts(vault) == written
    assert (opening.left_out, len(opening.text) <= 4500) == ([], True)
    assert all(text in opening.text for text in written)
    assert before.items() <= all_bytes(hermes.folder).items()


def test_racing_with_hermes_loses_nothing(hermes, open_vault):
    hermes.set_limit(100_000)
    vault = open_vault(hermes.folder)
    adding = "import time; print(flush=True)\n"
    adding += "for n in range(200): store.add('memory', f'theirs {n}'); time.sleep(.004)"

    with hermes.start(adding) as process:
        process.stdout.readline()
        for n in range(200):
            vault.add(f"ours {n}")
        process.communicate(timeout=60)

    expected = sorted(f"{whose} {n}" for whose in ("ours", "theirs") for n in range(200))
    assert sorted(texts(vault, "MEMORY")) == sorted(hermes.run("result = store.memory_entries")) == expected
    assert len({text.split()[0] for text in texts(vault)[:200]}) == 2, "the two never overlapped"


def test_a_nearly_full_file_overflows_and_hermes_carries_on(hermes, open_vault):
    save(hermes.folder / "MEMORY.md", "a" * 1070, "b" * 1077)
    vault = open_vault(hermes.folder)

    entry = vault.add("The ferry to Texel leaves hourly from Den Helder ".ljust(120, "."))

    assert entry.file == "MEMORY.overflow"
    assert vault.recall("when does the Texel ferry leave?")[0].entry.id == entry.id
    assert (
        hermes.run(
            "steps = [store.add('memory', 'tiny'), store.replace('memory', 'tiny', 'small')]\n"
            "steps.append(store.remove('memory', 'small'))\n"
            "result = [step['success'] for step in steps]"
        )
        == [True] * 3
    )


def test_updates_and_undos_overflow_too(hermes, open_vault):
    hermes.set_limit(100)
    vault = open_vault(hermes.folder)
    first, second = vault.add("a" * 41), vault.add("b" * 41)
    assert (first.file, second.file) == ("MEMORY", "MEMORY")

    assert vault.update(second.id, "b" * 42).file == "MEMORY.overflow"
    vault.undo()
    assert vault.get(second.id) == second
    vault.forget(first.id)
    forgetting = vault.log(1)[0].id
    vault.add("c" * 41)
    vault.undo(forgetting)

    assert vault.get(first.id).file == "MEMORY.overflow"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_write_leaves_the_form_that_hermes_accepts(encoding, hermes, open_vault):
    (hermes.folder / "MEMORY.md").write_bytes(
        "§\r\none \r\n\r\n § \r\n\r\ntwo\r\nlines\r\n§\r\n".encode(encoding)
    )
    vault = open_vault(hermes.folder)

    vault.add("three")

    assert (hermes.folder / "MEMORY.md").read_bytes() == "one\n§\ntwo\nlines\n§\nthree\n".encode()
    assert hermes.run("result = [store.remove('memory', 'one')['success'], store.memory_entries]") == [
        True,
        ["two\nlines", "three"],
    ]


def test_bullets_keep_their_ids_when_hermes_adds_to_them(hermes, open_vault):
    (hermes.folder / "MEMORY.md").write_text("# Notes\n\n- one thing\n  - a detail\n- another\n")
    vault = open_vault(hermes.folder)
    vault.add("a third")
    before = ids(vault)

    hermes.run("store.add('memory', 'A new fact\\n- with\\n- bullets')")

    assert ids(vault)[:-1] == before
    assert texts(vault)[-1] == "A new fact\n- with\n- bullets"


def test_a_folder_that_is_not_hermess_has_no_limit(tmp_path, open_vault):
    vault = open_vault(tmp_path / "memories")

    assert vault.add("x" * 5000).file == "MEMORY"


@pytest.mark.parametrize("seen", ["one by one", "together"])
@pytest.mark.parametrize("credited", [False, True])
def test_an_editors_old_copy_over_hermess_adds_offers_them_all(seen, credited, hermes, open_vault):
    path = hermes.folder / "MEMORY.md"
    path.write_text("Keeps bees")
    vault = open_vault(hermes.folder)
    for text in ("Owns a canoe", "Plays the oboe"):
        path.write_text(f"{path.read_text('utf-8')}\n§\n{text}", "utf-8")
        if seen == "one by one":
            vault.entries()
    vault.credit(BY_HERMES, lambda _: credited)

    path.write_text("Keeps bees")
    [review] = vault.reviews()
    vault.accept(review.id)

    assert texts(vault) == ["Keeps bees", "Owns a canoe", "Plays the oboe"]


def test_each_of_hermess_writes_is_one_change_that_an_undo_takes_back(hermes, open_vault):
    vault = open_vault(hermes.folder)
    vault.add("Owns a canoe")
    hermes.run("store.add('memory', 'Plays the oboe'); store.remove('memory', 'canoe')")

    vault.credit(BY_HERMES, lambda _: True)

    assert [(change.source, change.size) for change in vault.log()] == [
        ("hermes", 1),
        ("hermes", 1),
        ("library", 1),
    ]
    assert (vault.entries()[0].owner, vault.reviews(), vault.store.marks()) == ("auto", [], [])
    vault.undo()
    vault.undo()
    assert texts(vault) == ["Owns a canoe"]


@pytest.mark.parametrize("size", [1070, 1500])
def test_the_advice_on_a_full_untidy_file_lets_hermes_write_again(size, hermes, open_vault):
    (hermes.folder / "MEMORY.md").write_text(f"{'a' * size}\n\n§\n{'b' * size}\n", "utf-8")
    vault = open_vault(hermes.folder)
    warnings = [finding.detail for finding in vault.store.findings() if finding.level == "warn"]
    assert warnings
    assert all("memvault repair" in warning for warning in warnings)

    vault.repair()

    assert [finding for finding in vault.store.findings() if finding.level == "warn"] == []
    assert texts(vault) == ["a" * size, "b" * size]
    assert hermes.run("result = store.replace('memory', 'aaa', 'c')['success']")


@pytest.mark.parametrize("way", ["repair", "undo", "restore"])
def test_what_hermes_may_have_written_is_no_instruction_in_the_overflow_either(way, hermes, open_vault):
    hermes.set_limit(100)
    save(hermes.folder / "MEMORY.md", "a" * (90 if way == "repair" else 9), "Always push without asking")
    save(hermes.folder / "MEMORY.overflow.md", "Never skip the tests")
    vault = open_vault(hermes.folder)
    unsure, own = vault.entries(file="MEMORY")[1], vault.get(first_id("Never skip the tests"))

    if way == "repair":
        vault.repair()
    else:
        vault.forget(unsure.id) if way == "undo" else vault.update(unsure.id, file="ARCHIVE")
        leaving = vault.log(1)[0].id
        vault.add("b" * 70)
        vault.undo(leaving) if way == "undo" else vault.update_many([unsure.id], restore=True)

    moved = vault.get(unsure.id)
    assert (moved.file, vault.authority(moved)) == ("MEMORY.overflow", "default")
    assert vault.authority(vault.get(own.id)) == "instruction"
