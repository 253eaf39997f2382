"""Every change is recorded and can be undone alone; stale saves wait in review; a purge erases."""

import json

import pytest

from tests.support.files import all_bytes, retype, save, texts
from vault import Conflict, InvalidInput, NotFound
from vault.entries.change import Author, Edit

MODEL = Author("learn", "auto", "session-1")


def learn(vault, text, **fields):
    with vault.store.change(MODEL) as draft:
        return draft.add(text, **fields)


def test_the_log_says_who_changed_what_from_where(folder, open_vault):
    save(folder / "MEMORY.md", "old")
    vault = open_vault()
    learn(vault, "learned")
    vault.acting_as("panel").add("typed")
    retype(folder / "MEMORY.md", "old", "older")

    assert [(c.source, c.by, c.session, c.edits[0].action) for c in vault.log()] == [
        ("editor", "human", "", "update"),
        ("panel", "human", "", "add"),
        ("learn", "auto", "session-1", "add"),
        ("adopt", "human", "", "add"),
    ]


def test_repeated_undos_walk_back_but_never_empty_an_adopted_file(folder, open_vault):
    save(folder / "MEMORY.md", "adopted")
    vault = open_vault()
    vault.update(vault.add("one").id, "two")

    vault.undo()
    assert texts(vault) == ["adopted", "one"]
    vault.undo()
    with pytest.raises(NotFound):
        vault.undo()
    with pytest.raises(InvalidInput):
        vault.undo(1)

    assert texts(vault) == ["adopted"]


def test_an_old_change_is_undone_alone(vault):
    first, second, _ = (vault.add(text, importance=7) for text in ("one", "two", "three"))
    vault.forget(second.id)
    forgetting = vault.log(1)[0].id
    vault.update(first.id, "uno")
    vault.add("four")

    vault.undo(forgetting)

    assert texts(vault) == ["uno", "two", "three", "four"]
    assert vault.get(second.id) == second
    with pytest.raises(Conflict, match="already"):
        vault.undo(forgetting)


def test_an_undo_can_be_undone(vault):
    vault.add("one")
    vault.undo()

    vault.undo(vault.log(1)[0].id)
    assert texts(vault) == ["one"]
    vault.undo()

    assert texts(vault) == []


def test_undoing_an_update_keeps_later_changes_to_the_same_entry(vault):
    entry = vault.add("Staging is on port 80 in Frankfurt", tags=["a"])
    vault.update(entry.id, "Staging is on port 81 in Frankfurt", tags=["a", "b"])
    change = vault.log(1)[0].id
    vault.update(entry.id, "Staging is on port 81 in Paris", importance=9, tags=["a", "b", "c"])

    vault.undo(change)

    entry = vault.get(entry.id)
    assert (entry.text, entry.importance, entry.tags) == ("Staging is on port 80 in Paris", 9, ("a", "c"))


def test_an_undo_that_would_destroy_later_words_is_refused(vault):
    entry = vault.add("port 80")
    vault.update(entry.id, "port 81")
    vault.update(entry.id, "port 82")

    for change in (1, 2):
        with pytest.raises(Conflict, match=entry.id):
            vault.undo(change)

    assert texts(vault) == ["port 82"]


def test_one_edit_of_a_save_can_be_undone(folder, vault):
    save(folder / "MEMORY.md", "alpha one", "beta two", "gamma")
    alpha = vault.entries()[0]
    save(folder / "MEMORY.md", "gamma")

    vault.undo(entry_id=alpha.id)

    assert texts(vault) == ["alpha one", "gamma"]


def test_a_deleted_project_file_comes_back_with_its_workspace(folder, vault, tmp_path):
    vault.add("Uses pnpm", workspace=tmp_path / "shop")
    before = (folder / "projects" / "shop.md").read_bytes()

    (folder / "projects" / "shop.md").unlink()
    vault.undo()

    assert (folder / "projects" / "shop.md").read_bytes() == before


def test_a_stale_buffer_stands_and_what_it_took_back_is_restored_in_one_step(folder, vault):
    save(folder / "MEMORY.md", "Typo in this entyr", "Lives in Oslo", "Has a cat", "Last")
    buffer = (folder / "MEMORY.md").read_text("utf-8")
    _, oslo, cat, _ = vault.entries()
    learned = learn(vault, "Owns a canoe", importance=7)
    vault.update(oslo.id, "Lives in Bergen")
    vault.forget(cat.id)

    (folder / "MEMORY.md").write_text(buffer.replace("entyr", "entry"), "utf-8")

    assert texts(vault) == ["Typo in this entry", "Lives in Oslo", "Has a cat", "Last"]
    [review] = vault.reviews()
    assert "1 review is waiting" in vault.opener()
    assert vault.store.deletions() == []
    vault.accept(review.id)
    assert texts(vault) == ["Typo in this entry", "Lives in Bergen", "Last", "Owns a canoe"]
    assert (vault.get(learned.id).owner, vault.reviews()) == ("auto", [])


def test_a_stale_buffer_that_brings_back_a_moved_entry_is_reviewed(folder, vault):
    save(folder / "MEMORY.md", "mine", "Is tall")
    vault.update(vault.entries()[1].id, file="USER")
    save(folder / "MEMORY.md", "mine", "Is tall")

    vault.accept(vault.reviews()[0].id)

    assert (texts(vault, "USER"), texts(vault, "MEMORY")) == (["Is tall"], ["mine"])


def test_a_restore_does_not_return_for_an_entry_that_came_back_and_was_forgotten(folder, vault):
    save(folder / "MEMORY.md", "mine")
    entry = learn(vault, "Owns a canoe")
    save(folder / "MEMORY.md", "mine!")
    assert vault.reviews()
    vault.undo()

    vault.forget(entry.id)

    assert vault.reviews() == []


@pytest.mark.parametrize("typed", ["Brother lives in Rome", "Bins go out on Tuesday"])
def test_a_line_typed_where_our_add_would_have_been_does_not_swallow_it(typed, folder, vault):
    save(folder / "MEMORY.md", "mine")
    sister = learn(vault, "Sister lives in Oslo", key="sister")
    save(folder / "MEMORY.md", "mine", typed)

    vault.accept(vault.reviews()[0].id)

    assert sorted(texts(vault)) == sorted(["mine", "Sister lives in Oslo", typed])
    assert vault.get("sister") == sister


def test_a_stale_rewording_of_an_entry_that_we_updated_is_merged_on_accepting(folder, vault):
    save(folder / "MEMORY.md", "Staging is in Frankfurt on port 80")
    vault.update(vault.entries()[0].id, "Staging is in Helsinki on port 80")
    save(folder / "MEMORY.md", "Staging is in Frankfurt on port 81")

    vault.accept(vault.reviews()[0].id)

    assert texts(vault) == ["Staging is in Helsinki on port 81"]


def test_repeated_undos_of_one_entry_walk_back(vault):
    entry = vault.add("port 80")
    for port in (81, 82):
        vault.update(entry.id, f"port {port}")
    vault.add("later")

    for _ in range(2):
        vault.undo(entry_id=entry.id)

    assert texts(vault) == ["port 80", "later"]


def test_undos_in_either_order_restore_the_order_and_no_key_twice(vault):
    first, second, _ = vault.add("a", key="k"), vault.add("b"), vault.add("c")
    vault.forget(first.id)
    vault.forget(second.id)
    vault.add("d", key="k")

    vault.undo(4)
    vault.undo(5)

    assert [(entry.text, entry.key) for entry in vault.entries()] == [
        ("a", ""),
        ("b", ""),
        ("c", ""),
        ("d", "k"),
    ]


def test_what_a_person_adds_again_or_pins_is_theirs(vault):
    learn(vault, "Likes tea")

    assert (
        vault.add("Likes tea").owner == vault.update(learn(vault, "Is tall").id, pinned=True).owner == "human"
    )


def test_a_purge_spares_an_entry_that_shares_a_word_and_never_restores_half_of_one(vault):
    short, long = vault.add("Oslo"), vault.add("Sees Dr Zwolinski")
    for text in ("Sister lives in Oslo", "Sees Dr Zwolinski on Mondays"):
        vault.forget(vault.add(text).id)
    with pytest.raises(Conflict):
        vault.forget(short.id, purge=True, expect="Bergen")

    vault.forget_many([short.id, long.id], purge=True)

    vault.undo(4)
    with pytest.raises(Conflict, match="purge"):
        vault.undo(6)
    assert texts(vault) == ["Sister lives in Oslo"]


def test_a_purged_parent_bullet_leaves_its_childrens_history(folder, vault):
    (folder / "MEMORY.md").write_text(f"- Zebrafever {'and so on ' * 12}\n  - take pills\n  - rest\n")
    parent, child, _ = vault.entries()
    vault.update(child.id, file="USER")

    vault.forget(parent.id, purge=True)

    assert [name for name, data in all_bytes(folder).items() if b"zebrafever" in data.lower()] == []


def test_a_dismissed_restore_counts_as_deleted_on_purpose(folder, vault):
    save(folder / "MEMORY.md", "mine")
    learn(vault, "Owns a canoe")
    save(folder / "MEMORY.md", "mine!")

    vault.reject(vault.reviews()[0].id)

    assert [gone.entry.text for gone in vault.store.deletions()] == ["Owns a canoe"]
    assert vault.reviews() == []


def test_a_deletion_that_keeps_our_later_changes_is_deliberate(folder, vault):
    learn(vault, "Owns a canoe")
    learn(vault, "Plays the oboe")

    save(folder / "MEMORY.md", "Plays the oboe")

    assert (vault.reviews(), len(vault.store.deletions())) == ([], 1)


def test_a_deletion_after_the_editor_saw_the_entry_is_deliberate(folder, vault):
    save(folder / "MEMORY.md", "mine")
    learn(vault, "Owns a canoe")
    retype(folder / "MEMORY.md", "mine", "mine, edited")
    vault.entries()

    save(folder / "MEMORY.md", "mine, edited")

    assert vault.reviews() == []


def test_a_model_can_only_suggest_changes_to_a_persons_entry(vault):
    entry = vault.add("Lives in Oslo")

    for _ in range(2):
        with vault.store.change(MODEL) as draft:
            draft.update(entry.id, text="Lives in Bergen")
            draft.remove(entry.id)
    assert texts(vault) == ["Lives in Oslo"]
    update, removal = vault.reviews()
    vault.reject(removal.id)
    with vault.store.change(MODEL) as draft:
        draft.remove(entry.id)
    assert vault.reviews() == [update]
    vault.accept(update.id)

    assert (texts(vault), vault.get(entry.id).owner) == (["Lives in Bergen"], "human")


def test_a_suggestion_lapses_when_its_entry_is_edited(folder, vault):
    entry = vault.add("Lives in Oslo")
    with vault.store.change(MODEL) as draft:
        draft.suggest([Edit(entry, None)], "stale")
    [review] = vault.reviews()

    retype(folder / "MEMORY.md", "Oslo", "Oslo, Norway")

    assert vault.reviews() == []
    with pytest.raises(NotFound):
        vault.accept(review.id)


@pytest.mark.parametrize("deleted_first", [False, True])
def test_a_purge_leaves_the_text_in_no_file(deleted_first, folder, vault, open_vault):
    vault.add("Keeps bees")
    entry = learn(
        vault, "Sees Dr Zwolinski 皮肤科", quote="my appointment with Zwolinski", keywords=["zwolinski"]
    )
    (folder / "memories.index.json").write_bytes((folder / "memories.index.json").read_bytes()[:-3])
    vault.update(entry.id, 'Sees Dr "Zwolinski"\non Mondays 皮肤科')
    with vault.store.change(MODEL) as draft:
        draft.remove(entry.id)
    other = open_vault()
    other.warm()
    vault.warm()
    if deleted_first:
        vault.forget(entry.id)

    vault.forget(entry.id, purge=True)
    other.close()

    for needle in ("zwolinski", "皮肤", "mondays"):
        assert [name for name, data in all_bytes(folder).items() if needle.encode() in data.lower()] == []
    assert texts(open_vault()) == ["Keeps bees"]
    assert [edit.entry.text for change in vault.log() for edit in change.edits] == ["Keeps bees"]


def test_a_purge_reaches_imemorys_sidecar_that_we_kept(folder, open_vault):
    text = "Sees Dr Zwolinski " + "about a long-standing matter " * 3
    save(folder / "MEMORY.md", text.strip(), "Keeps bees")
    records = [{"key": key[:60], "importance": 8, "hits": 2} for key in (text, "Keeps bees")]
    (folder / "memories.index.json").write_text(json.dumps({"MEMORY": records, "USER": []}))
    vault = open_vault()
    kept = vault.store.replace_imemory_sidecar()

    vault.forget(vault.entries()[0].id, purge=True)

    assert [name for name, data in all_bytes(folder).items() if b"Zwolinski" in data] == []
    assert json.loads(kept.read_text())["MEMORY"][1] == records[1]


def test_purging_everything_erases_past_entries_too(folder, vault):
    vault.forget(vault.add("first secretive note").id)
    vault.add("second secretive note")

    vault.forget_all(purge=True)

    assert [name for name, data in all_bytes(folder).items() if b"secretive" in data] == []


@pytest.mark.parametrize("order", [1, -1])
def test_a_line_like_one_of_two_that_an_old_copy_lacks_is_a_new_entry(order, folder, vault):
    save(folder / "MEMORY.md", "mine")
    ours = [
        vault.add(text, importance=8)
        for text in ["Anna's birthday is 12 March", "Tom's birthday is 3 May"][::order]
    ]

    save(folder / "MEMORY.md", "mine", "Sam's birthday is 9 May")

    [review] = vault.reviews()
    sam = vault.entries()[1]
    assert (sam.importance, [edit.after for edit in review.edits]) == (5, ours)
    vault.accept(review.id)
    assert {sam, *ours} < set(vault.entries())


def test_rewording_our_newest_entries_is_no_old_copy(folder, vault):
    before = [vault.add(f"Server {name} runs Debian in the Frankfurt rack").id for name in "abc"]

    retype(folder / "MEMORY.md", "Debian", "Ubuntu")

    assert ([entry.id for entry in vault.entries()], vault.reviews()) == (before, [])


def test_an_old_copy_that_brings_back_a_forgotten_entry_where_a_like_one_is_new_is_reviewed(folder, vault):
    save(folder / "MEMORY.md", "mine", "Sister lives in Oslo")
    vault.forget(vault.entries()[1].id)
    vault.add("Brother lives in Rome")
    save(folder / "MEMORY.md", "mine", "Sister lives in Oslo")

    vault.accept(vault.reviews()[0].id)

    assert texts(vault) == ["mine", "Brother lives in Rome"]


def test_an_old_copy_is_reviewed_though_it_was_first_caught_half_written(folder, vault):
    save(folder / "MEMORY.md", "port 80", "Likes tea", "Is tall", "Owns a canoe")
    vault.forget(vault.entries()[3].id)
    save(folder / "MEMORY.md")
    vault.entries()

    save(folder / "MEMORY.md", "port 81", "Likes tea", "Is tall", "Owns a canoe")
    vault.accept(vault.reviews()[-1].id)

    assert texts(vault) == ["port 81", "Likes tea", "Is tall"]


def test_an_old_copy_that_brings_back_what_we_added_and_then_forgot_is_reviewed(folder, vault):
    save(folder / "MEMORY.md", "mine")
    vault.forget(vault.add("Owns a canoe").id)
    save(folder / "MEMORY.md", "mine", "Owns a canoe")

    vault.accept(vault.reviews()[0].id)

    assert texts(vault) == ["mine"]
