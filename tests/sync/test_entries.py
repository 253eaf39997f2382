"""What becomes of an entry that two machines change."""

import datetime
import json
import shutil

import pytest

from tests.sync.helpers import all_history, edit, files_of, git, read, sync_both, texts, write
from vault.entries.change import Author

MODEL = Author("learn", "auto")
DAY = 86_400
either_way = pytest.mark.parametrize("swapped", [False, True])


def learn(vault, text, **fields):
    with vault.change(MODEL) as draft:
        return draft.add(text, **fields)


def revise(vault, entry, **fields):
    with vault.change(MODEL) as draft:
        draft.update(entry.id, **fields)


def shared(laptop, desktop, entry):
    sync_both(laptop, desktop)
    return entry


def merge(laptop, desktop, swapped):
    """Gives back the machine that merged."""
    first, second = (desktop, laptop) if swapped else (laptop, desktop)
    sync_both(first, second)
    return second


def test_adds_on_both_sides_are_kept_with_their_details(laptop, desktop):
    ours = laptop.add(
        "Priya is on leave", until=datetime.date(2031, 3, 12), cues=["who is away"], tags=["team"]
    )
    theirs = learn(desktop, "Staging listens on 3080", importance=3)

    report = sync_both(laptop, desktop)

    assert laptop.entries() == desktop.entries() == [ours, theirs]
    assert (report.came.added, report.went.added, report.machines) == (1, 1, ["laptop"])
    assert not laptop.reviews() + desktop.reviews()


def test_joining_keeps_both_sides_memories_and_repeats_none(machine, remote):
    laptop, desktop = machine("laptop"), machine("desktop")
    laptop.add("Only on the laptop")
    learn(laptop, "Uses pnpm", tags=("js",))
    desktop.add("Uses pnpm", importance=9)
    write(desktop, "Is vegetarian\n", "USER.md")

    laptop.sync.start(str(remote))
    desktop.sync.start(str(remote))
    laptop.sync.run()

    assert files_of(laptop) == files_of(desktop)
    assert texts(laptop) == ["Is vegetarian", "Only on the laptop", "Uses pnpm"]
    both = laptop.entries()[-1]
    assert (both.owner, both.importance, both.tags) == ("human", 9, ("js",))


def test_a_copy_of_a_vault_joins_with_what_changed_since(machine, remote, tmp_path):
    laptop = machine("laptop")
    reworded, deleted = laptop.add("Deploys on Monday"), laptop.add("Has a cat")
    shutil.copytree(laptop.folder, tmp_path / "desktop", ignore=shutil.ignore_patterns(".memvault"))
    laptop.update(reworded.id, "Deploys on Tuesday")
    laptop.forget(deleted.id)

    laptop.sync.start(str(remote))
    (desktop := machine("desktop")).sync.start(str(remote))

    assert (texts(desktop), desktop.reviews()) == (["Deploys on Tuesday"], [])


@either_way
def test_an_edit_combines_with_a_move_and_a_new_importance(laptop, desktop, swapped):
    entry = shared(laptop, desktop, laptop.add("Prefers short answers", tags=["old", "style"]))
    edit(laptop, "short answers", "short, plain answers")
    laptop.update(entry.id, tags=["style", "writing"])
    desktop.update(entry.id, file="USER", importance=9, tags=["old", "style", "tone"])

    assert not merge(laptop, desktop, swapped).reviews()

    (after,) = laptop.entries()
    assert (after.id, after.text, after.file) == (entry.id, "Prefers short, plain answers", "USER")
    assert (after.importance, set(after.tags)) == (9, {"style", "writing", "tone"})


@either_way
@pytest.mark.parametrize("kept", ["Standup is at ten", "Standup is at eleven"])
def test_both_machines_are_told_of_two_rewordings_and_either_keeps_either(laptop, desktop, swapped, kept):
    entry = shared(laptop, desktop, laptop.add("Standup is at nine", key="standup"))
    laptop.update(entry.id, "Standup is at ten")
    desktop.update(entry.id, "Standup is at eleven")

    assert [vault.sync.run().conflicts for vault in (laptop, desktop, laptop)] == [0, 1, 1]

    assert texts(laptop) == ["Standup is at eleven", "Standup is at ten"]
    decider = desktop if swapped else laptop
    (review,) = decider.reviews()
    decider.accept(review.id, keep=next(i for i in review.wordings if decider.get(i).text == kept))
    merge(laptop, desktop, swapped)
    assert [(e.text, e.key) for e in laptop.entries()] == [(kept, "standup")]
    assert laptop.reviews() == desktop.reviews() == []


@either_way
def test_when_each_deletes_the_others_wording_both_are_asked_again(laptop, desktop, swapped):
    entry = shared(laptop, desktop, laptop.add("Standup is at nine"))
    own = {laptop: "Standup is at ten", desktop: "Standup is at eleven"}
    for vault, text in own.items():
        vault.update(entry.id, text)
    sync_both(laptop, desktop)
    for vault, text in own.items():
        vault.forget(next(each.id for each in vault.entries() if each.text != text))

    merge(laptop, desktop, swapped)

    assert sorted(texts(laptop)) == sorted(own.values())
    assert [bool(vault.reviews()) for vault in own] == [True, True]


@either_way
@pytest.mark.parametrize("purge", [True, False])
@pytest.mark.parametrize("file", ["projects/shop", "people/telegram-7", "USER", "MEMORY"])
def test_the_same_words_on_another_machine_are_another_entry(laptop, desktop, clock, swapped, purge, file):
    typed = desktop.add("Earns 91k at Numbatcorp", file=file, pinned=True)
    clock.now += DAY  # so the desktop's clock is slow
    laptop.forget(laptop.add(typed.text).id, purge=purge)

    for vault in (desktop, laptop, desktop) if swapped else (laptop, desktop, laptop):
        assert not vault.sync.run().waiting

    assert (desktop.entries(), desktop.reviews()) == ([typed], [])
    assert laptop.entries() == [typed] * ("people" not in file)
    assert desktop.was_erased(typed.text) == purge


def test_a_purge_takes_a_second_wording_that_was_made_meanwhile(laptop, desktop, joined):
    entry = shared(laptop, desktop, laptop.add("Earns 91k at Numbatcorp"))
    (server := joined("server")).forget(entry.id, purge=True)
    laptop.update(entry.id, "Earns 92k at Numbatcorp")
    desktop.update(entry.id, "Earns 93k at Numbatcorp")
    sync_both(laptop, desktop)

    sync_both(server, laptop)

    assert (texts(laptop), laptop.log(text="Numbatcorp")) == ([], [])


def test_a_second_wording_that_was_kept_when_the_first_was_purged_stays(laptop, desktop, joined):
    entry = shared(laptop, desktop, laptop.add("Standup is at nine"))
    server = joined("server")
    laptop.update(entry.id, "Standup is at ten")
    desktop.update(entry.id, "Standup is at the Numbatcorp office")
    sync_both(laptop, desktop)
    laptop.forget(entry.id, purge=True)

    sync_both(laptop, server)

    assert texts(server) == ["Standup is at ten"]


def test_a_purge_leaves_the_rewording_of_a_deleted_namesake_in_another_project(laptop, desktop):
    private, twin = (
        laptop.add("Deploys go out on Mondays"),
        laptop.add("Deploys go out on Mondays", file="projects/a"),
    )
    sync_both(laptop, desktop)
    laptop.forget(twin.id)
    laptop.forget(private.id, purge=True)
    desktop.update(twin.id, "Deploys go out on Fridays")

    sync_both(laptop, desktop)

    assert texts(laptop) == ["Deploys go out on Fridays"]


def test_an_import_of_words_that_were_purged_elsewhere_waits_for_a_review(laptop, desktop, remote):
    laptop.forget(laptop.add("Earns 91k at Numbatcorp").id, purge=True)
    laptop.sync.run()
    with desktop.change(Author("import")) as draft:
        draft.add("Earns 91k at Numbatcorp")

    assert desktop.sync.run().waiting == 1

    desktop.accept(desktop.reviews()[0].id)
    assert (texts(desktop), desktop.sync.run().waiting, "Numbatcorp" in all_history(remote)) == ([], 0, False)


def test_a_machine_that_joined_later_knows_what_existed_before(laptop, joined, clock):
    laptop.add("Lives in Berlin")
    day = datetime.date.fromtimestamp(clock.now + DAY)
    clock.now += 3 * DAY
    laptop.add("Has a cat")
    laptop.sync.run()

    server = joined("server")

    assert [entry.text for entry in server.entries(as_of=day)] == ["Lives in Berlin"]
    assert ("deleted before" in server.as_of_note(day), laptop.as_of_note(day)) == (True, "")


def test_the_owners_facts_from_before_they_marked_their_id_become_theirs(
    laptop, desktop, monkeypatch, open_vault
):
    laptop.add("Is vegetarian", file="people/telegram-7")
    laptop.update(laptop.add("Had a cat", file="people/telegram-7").id, file="ARCHIVE")
    with monkeypatch.context() as patch:
        patch.setenv("MEMVAULT_OWNER_IDS", "telegram-7")
        assert "people --owner telegram-7" in open_vault(laptop.folder).sync.run().notes[0]

    laptop.people.set_owner("telegram-7")
    laptop.sync.run()
    desktop.sync.run()

    found = [(e.text, e.file, e.location.home) for e in desktop.entries(archived=True)]
    assert found == [("Is vegetarian", "USER", "USER"), ("Had a cat", "ARCHIVE", "USER")]


@either_way
def test_a_persons_rewording_wins_over_a_models_which_waits_in_review(laptop, desktop, swapped):
    entry = shared(laptop, desktop, learn(laptop, "Builds with make"))
    laptop.update(entry.id, "Builds with just")
    revise(desktop, entry, text="Builds with cmake")

    merger = merge(laptop, desktop, swapped)

    assert [(e.text, e.owner) for e in desktop.entries()] == [("Builds with just", "human")]
    (review,) = merger.reviews()
    merger.accept(review.id)
    assert texts(merger) == ["Builds with cmake"]


@either_way
def test_an_edit_against_a_deletion_keeps_the_words_and_opens_one_review(laptop, desktop, swapped):
    entry = shared(laptop, desktop, laptop.add("Lives in Berlin"))
    laptop.update(entry.id, "Lives in Lisbon")
    desktop.forget(entry.id)

    merger = merge(laptop, desktop, swapped)

    assert texts(desktop) == ["Lives in Lisbon"]
    (review,) = laptop.reviews() + desktop.reviews()
    merger.accept(review.id)
    assert not texts(merger)


@either_way
def test_a_deletion_wins_over_a_models_rewording_and_over_new_details(laptop, desktop, swapped):
    reworded, retagged = learn(laptop, "Uses vim"), shared(laptop, desktop, learn(laptop, "Uses tmux"))
    laptop.forget_many([reworded.id, retagged.id])
    revise(desktop, reworded, text="Uses neovim")
    revise(desktop, retagged, tags=("tools",))

    merger = merge(laptop, desktop, swapped)

    assert not texts(desktop)
    assert [review.edits[0].after.text for review in merger.reviews()] == ["Uses neovim"]


@either_way
def test_a_deletion_sticks_on_a_machine_that_learned_the_same_by_itself(laptop, desktop, swapped):
    laptop.forget(learn(laptop, "Is training for a marathon").id)
    learn(desktop, "is training for a marathon.")

    merge(laptop, desktop, swapped)

    assert not texts(desktop)
    assert desktop.store.mark_of("Is training for a marathon")


def test_what_a_person_says_anew_or_brings_back_after_a_deletion_stays(laptop, desktop):
    undone = shared(laptop, desktop, laptop.add("Has a dog"))
    laptop.forget(undone.id)
    sync_both(laptop, desktop)
    laptop.undo()
    laptop.forget(laptop.add("Has a bike").id)
    desktop.add("Has a bike")

    sync_both(laptop, desktop)

    assert sorted(texts(desktop)) == ["Has a bike", "Has a dog"]


@either_way
def test_a_purge_erases_the_other_machines_copies(laptop, desktop, swapped):
    entry = shared(laptop, desktop, laptop.add("Earns 91k at Numbatcorp"))
    desktop.update(entry.id, "Earns 93k at Numbatcorp")
    desktop.add("Stays")
    laptop.forget(entry.id, purge=True)

    merge(laptop, desktop, swapped)
    sync_both(desktop, laptop)

    for vault in (laptop, desktop):
        assert texts(vault) == ["Stays"]
        assert vault.was_erased("Earns 91k at Numbatcorp")
        own = (path for path in vault.folder.rglob("*") if path.is_file() and ".git" not in path.parts)
        assert not [path for path in own if b"Numbatcorp" in path.read_bytes()]
    assert "history still holds" in desktop.sync.purge_note()


def test_what_is_purged_before_a_sync_never_reaches_git(laptop, remote):
    remote.rename(away := remote.with_name("away"))
    entry = laptop.add("Earns 91k at Numbatcorp")
    assert laptop.sync.run().offline
    laptop.forget(entry.id, purge=True)
    laptop.add("Stays")
    away.rename(remote)

    laptop.sync.run()

    assert "Stays" in all_history(remote)
    assert "Numbatcorp" not in all_history(remote) + all_history(laptop.folder)


def test_a_sync_is_one_change_that_only_its_number_undoes(laptop, desktop):
    laptop.add("First from the laptop")
    laptop.add("Second from the laptop", file="USER")
    desktop.add("From the desktop")

    report = sync_both(laptop, desktop)

    change = desktop.log(1)[0]
    assert (change.id, change.source, change.note, change.size) == (report.change, "sync", "from laptop", 2)
    desktop.undo()
    assert sorted(texts(desktop)) == ["First from the laptop", "Second from the laptop"]
    desktop.undo(change.id)
    assert not texts(desktop)


def test_use_stays_on_its_machine_and_makes_no_commit(laptop, desktop, remote):
    entry = shared(laptop, desktop, laptop.add("Staging listens on port 3080"))
    head = git(remote, "rev-parse", "HEAD")
    assert laptop.recall("which port does staging listen on?")
    desktop.opener()

    sync_both(laptop, desktop)
    assert git(remote, "rev-parse", "HEAD") == head

    desktop.update(entry.id, importance=8)
    sync_both(desktop, laptop)
    assert (laptop.get(entry.id).hits, desktop.get(entry.id).hits) == (1, 0)


def test_an_entry_in_use_on_one_machine_does_not_fade_because_of_another(laptop, desktop, clock):
    used = learn(laptop, "Staging listens on port 3080", importance=2)
    idle = shared(laptop, desktop, learn(laptop, "The printer is on the third floor", importance=2))
    for _ in range(200):
        clock.now += DAY
        desktop.store.count_use([], hits=0)
    assert laptop.recall("which port does staging listen on?")
    desktop.learning.consolidate()
    assert not texts(desktop)

    sync_both(desktop, laptop)
    desktop.learning.consolidate()

    assert texts(laptop) == texts(desktop) == [used.text]
    assert laptop.get(idle.id).location.archived


def test_cues_and_verdicts_that_one_machine_paid_for_arrive(laptop, desktop):
    from vault.text.digest import words_digest

    entry, kept = learn(laptop, "Uses pnpm"), shared(laptop, desktop, learn(laptop, "Uses uv"))
    for each in (entry, kept):
        revise(laptop, each, cues=("add a dependency",), described=words_digest(each.text), judged=("aa",))
    revise(desktop, entry, judged=("bb",))
    desktop.update(kept.id, cues=["pip install"])

    sync_both(laptop, desktop)

    after = desktop.get(entry.id)
    assert (after.is_described, after.cues, set(after.judged)) == (True, ("add a dependency",), {"aa", "bb"})
    assert laptop.get(kept.id).cues == ("pip install",)


def test_two_rewordings_into_the_same_words_and_one_key_leave_no_repeat(laptop, desktop):
    entry = shared(laptop, desktop, laptop.add("Uses npm"))
    laptop.update(entry.id, "Uses pnpm")
    desktop.add("Uses pnpm")
    learn(laptop, "Editor is vim", key="editor")
    learn(desktop, "Editor is helix", key="editor")

    sync_both(laptop, desktop)

    assert sorted(texts(laptop)) == ["Editor is helix", "Uses pnpm"]
    assert laptop.get(entry.id).text == "Uses pnpm"


def test_fields_of_a_later_release_travel_untouched(laptop, desktop):
    laptop.add("Has a field from the future")
    edit(laptop, '"file":"MEMORY"', '"file":"MEMORY","colour":"teal"', "memories.index.json")
    edit(laptop, '"layouts"', '"mood": "calm",\n"layouts"', "memories.index.json")
    desktop.add("Plain")

    sync_both(laptop, desktop)

    sidecar = json.loads(read(desktop, "memories.index.json"))
    assert (sidecar["mood"], sidecar["entries"][0]["colour"]) == ("calm", "teal")


def put_skill(vault, name, content, author=None):
    with vault.change(author) as draft:
        vault.skills.put(draft, {"name": name, "description": "How to", "content": content})


def test_skills_merge_by_name(laptop, desktop):
    put_skill(laptop, "release", "Tag it")
    sync_both(laptop, desktop)
    for vault in (laptop, desktop):
        put_skill(vault, f"on-{vault.folder.name}", "Own steps")
        put_skill(vault, "imported", "The same steps")
        put_skill(vault, "release", f"Tag it on the {vault.folder.name}")

    sync_both(laptop, desktop)

    contents = ["Own steps", "Own steps", "Tag it on the desktop", "Tag it on the laptop", "The same steps"]
    assert sorted(skill.content for skill in laptop.skills.list()) == contents
    assert (laptop.skills.problems(), len(desktop.reviews())) == ([], 1)
