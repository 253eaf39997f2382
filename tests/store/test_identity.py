"""An entry keeps its id and metadata through hand edits."""

import shutil

import pytest

from tests.support.files import ids, retype, save, texts
from vault import Conflict
from vault.entries.change import Author

MODEL = Author("learn", "auto")


@pytest.fixture
def used(folder, vault):
    """An entry that a model wrote, between two others, with an importance and a hit."""
    save(folder / "MEMORY.md", "Bins go out on Tuesday")
    with vault.store.change(MODEL) as draft:
        entry = draft.add("Staging listens on port 80", importance=8)
    vault.add("Prefers tabs to spaces")
    vault.store.count_use([entry], hits=1)
    return entry


def survives(vault, entry):
    found = vault.get(entry.id)
    assert (found.importance, found.hits) == (8, 1)
    return found


@pytest.mark.parametrize(
    "reworded",
    [
        "Staging listens on port 81",
        "Stagign listens on port 80",
        "Port 80 is where staging listens",
        "Staging listens on port 80\nand needs the office VPN, for which you ask the help desk in the morning",
    ],
)
def test_a_rewording_keeps_the_id_and_makes_the_entry_a_persons(reworded, folder, vault, used):
    retype(folder / "MEMORY.md", used.text, reworded)

    found = survives(vault, used)

    assert (found.text, found.owner, found.source) == (reworded, "human", "editor")


def test_an_unrelated_text_in_the_same_place_is_a_new_entry(folder, vault, used):
    retype(folder / "MEMORY.md", used.text, "Mother's birthday: 12 March")

    assert used.id not in ids(vault)


def test_reordering_changes_nothing_but_the_order(folder, vault, used):
    before, changes = ids(vault), len(vault.log())

    save(folder / "MEMORY.md", *reversed(texts(vault)))

    assert (ids(vault), survives(vault, used).owner, len(vault.log())) == (before[::-1], "auto", changes)


@pytest.mark.parametrize("order", ["cut first", "paste first", "together"])
def test_an_entry_can_be_moved_to_another_file_by_hand(order, folder, vault, used):
    steps = [
        lambda: retype(folder / "MEMORY.md", f"{used.text}\n§\n", ""),
        lambda: save(folder / "USER.md", used.text),
    ]
    first, second = steps[::-1] if order == "paste first" else steps

    first()
    if order != "together":
        vault.entries()
    second()

    assert survives(vault, used).file == "USER"
    assert (len(vault.entries()), vault.reviews()) == (3, [])


def test_entries_that_differ_by_a_number_stay_distinct(folder, vault):
    save(folder / "MEMORY.md", "db-1 is on port 5431", "db-2 is on port 5432", "db-3 is on port 5433")
    one, _, three = ids(vault)

    save(folder / "MEMORY.md", "db-3 is on port 6433", "db-1 is on port 5431")

    assert ids(vault) == [three, one]


def test_a_replace_all_keeps_every_id(folder, vault):
    save(folder / "MEMORY.md", *(f"Server {n} runs Debian" for n in range(1500)))
    before = ids(vault)

    retype(folder / "MEMORY.md", "Debian", "Ubuntu")

    assert ids(vault) == before


def test_an_edit_within_the_same_instant_and_size_is_seen(folder, vault):
    for port in range(10, 99):
        save(folder / "MEMORY.md", f"port {port}")
        assert texts(vault) == [f"port {port}"]


def test_the_sidecar_alone_carries_ids_across_a_hand_edit(folder, vault, open_vault, used):
    vault.close()
    shutil.rmtree(folder / ".memvault")

    retype(folder / "MEMORY.md", "port 80", "port 81")

    found = open_vault().get(used.id)
    assert (found.text[-2:], found.importance) == ("81", 8)


def test_a_hand_edit_beats_an_edit_made_on_the_old_text(folder, vault, used):
    retype(folder / "MEMORY.md", "port 80", "port 81")

    with pytest.raises(Conflict):
        vault.update(used.id, "Staging listens on port 8080", expect=used.text)

    assert vault.get(used.id).text.endswith("81")


def test_a_line_appended_to_an_entry_is_safe_from_a_model(folder, vault):
    with vault.store.change(MODEL) as draft:
        entry = draft.add("Staging listens on 3080")
    with (folder / "MEMORY.md").open("a") as file:
        file.write("Bins go out Tuesday\n")

    with vault.store.change(MODEL) as draft:
        draft.update(entry.id, text="Staging listens on 3081")

    assert texts(vault) == ["Staging listens on 3080\nBins go out Tuesday"]
    assert [review.kind for review in vault.reviews()] == ["conflict"]


def test_a_key_names_one_entry_in_each_scope(vault, tmp_path):
    first = vault.add("Port is 3080", key="port", importance=7, tags=["ops"])
    second = vault.add("Port is 3081", key="port")
    local = vault.add("Port is 9000", key="port", workspace=tmp_path / "shop")

    assert (second.id, second.importance, second.tags) == (first.id, 7, ("ops",))
    assert local.id != first.id
    assert vault.get("port").text == "Port is 3081"


def test_adding_the_same_text_twice_gives_one_entry(vault):
    assert vault.add("Likes tea").id == vault.add("Likes tea\n", importance=9).id
    assert [entry.importance for entry in vault.entries()] == [9]
