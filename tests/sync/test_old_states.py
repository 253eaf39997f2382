"""A backup, an editor's old copy and a remote made anew undo no newer work, and send no purged words."""

import datetime
import shutil

import pytest

from tests.sync.helpers import (
    all_history,
    back_up,
    edit,
    files_of,
    git,
    read,
    restore,
    sync_both,
    sync_command,
    texts,
    write,
)
from tests.sync.last_release import LastRelease

SECRET = "Earns 91k at Numbatcorp"


def early_days(vault):
    vault.add("Deploys on Monday", key="day")
    vault.add("Is on leave", key="leave", pinned=True, tags=["team"], until=datetime.date(2031, 3, 12))
    vault.add("Has a cat", key="cat")
    vault.add("Made a slip", key="slip")
    vault.add(SECRET, key="pay")


def later_work(vault):
    vault.update("day", "Deploys on Tuesday")
    vault.update("leave", pinned=False, tags=[], until="")
    vault.forget("cat")
    vault.undo(next(change.id for change in vault.log(text="slip")))  # which leaves no mark
    vault.forget("pay", purge=True)
    vault.add("Uses pnpm", file="projects/shop")


@pytest.mark.parametrize(
    ("private", "has_git"),
    [("restored", True), ("kept", True), ("deleted", True), ("restored", False), ("deleted", False)],
)
def test_a_restored_vault_catches_up_and_keeps_what_is_new(
    laptop, desktop, machine, remote, tmp_path, private, has_git
):
    early_days(laptop)
    sync_both(laptop, desktop)
    backup = back_up(desktop, tmp_path / "backup")
    later_work(laptop)
    sync_both(laptop, desktop)
    expected, secrets = laptop.entries(), all_history(remote).count(SECRET)
    desktop.close()
    restore(backup, desktop.folder, private)
    if not has_git:
        shutil.rmtree(desktop.folder / ".git")
    new = (desktop := machine("desktop")).add("Written after the restore", file="USER")

    desktop.sync.start(str(remote))

    sync_both(desktop, laptop)
    assert laptop.entries() == [new, *expected]
    assert (all_history(remote).count(SECRET), desktop.log(text="Numbatcorp")) == (secrets, [])


def test_a_backup_of_what_was_never_sent_undoes_nothing(laptop, desktop, machine, tmp_path):
    entries = laptop.add("Deploys on Monday"), laptop.add("Has a cat")
    backup = back_up(laptop, tmp_path / "backup")
    laptop.update(entries[0].id, "Deploys on Tuesday")
    laptop.forget(entries[1].id)
    laptop.sync.run()
    laptop.close()
    restore(backup, laptop.folder)

    sync_both(machine("laptop"), desktop)

    assert texts(desktop) == ["Deploys on Tuesday"]


def test_a_restored_entry_is_not_taken_for_its_namesake_in_a_project(laptop, desktop, machine, tmp_path):
    entry = laptop.add("Deploys on Monday")
    sync_both(laptop, desktop)
    backup = back_up(desktop, tmp_path / "backup")
    laptop.forget(entry.id)
    namesake = laptop.add(entry.text, file="projects/shop")
    sync_both(laptop, desktop)
    desktop.close()
    restore(backup, desktop.folder, "kept")

    sync_both(machine("desktop"), laptop)

    assert laptop.entries() == [namesake]


def test_the_markdown_of_a_backup_alone_waits_for_reviews(laptop, machine, remote):
    early_days(laptop)
    laptop.sync.run()
    write(desktop := machine("desktop"), read(laptop).replace("Deploys on Monday", "Is new"))
    desktop.close()
    later_work(laptop)
    laptop.sync.run()
    expected = texts(laptop)

    assert machine("desktop").sync.start(str(remote)).waiting == 3

    laptop.sync.run()
    assert sorted(texts(laptop)) == sorted([*expected, "Is new"])


@pytest.mark.parametrize("is_meant", [False, True])
def test_what_an_old_buffer_changes_stays_here_until_its_reviews_are_answered(
    laptop, desktop, remote, is_meant
):
    laptop.add("Deploys on Monday", key="day")
    laptop.add(SECRET, key="pay")
    buffer = read(laptop)
    laptop.forget("pay", purge=True)
    laptop.update("day", "Deploys on Tuesday")
    laptop.add("Earns a living at Numbat")  # for whose rewording the purged words could pass
    sync_both(laptop, desktop)
    expected = texts(desktop)
    write(laptop, buffer)
    laptop.add("Goes all the same")

    done = sync_command(laptop)

    desktop.sync.run()
    assert (done.returncode, "memvault review" in done.stderr, "Up to date" in done.stdout) == (
        1,
        True,
        False,
    )
    assert (sorted(texts(desktop)), SECRET in all_history(remote)) == (
        sorted([*expected, "Goes all the same"]),
        False,
    )
    assert "memvault review" in str(laptop.failures.all()[0])

    for review in laptop.reviews():
        (laptop.reject if is_meant else laptop.accept)(review.id)
    sync_both(laptop, desktop)
    assert set(texts(desktop)) == {
        *(["Deploys on Monday", SECRET] if is_meant else expected),
        "Goes all the same",
    }
    assert not laptop.failures.all()


@pytest.mark.parametrize("is_meant", [False, True])
def test_a_sync_that_would_remove_much_asks_first(laptop, desktop, is_meant):
    write(laptop, "\n§\n".join(f"Note number {number}" for number in range(12)))
    sync_both(laptop, desktop)
    laptop.forget_all()

    assert [laptop.sync.run().waiting for _ in range(2)] == [12, 12]

    desktop.sync.run()
    (review,) = laptop.reviews()
    assert len(texts(desktop)) == 12
    (laptop.reject if is_meant else laptop.accept)(review.id)
    laptop.sync.run()
    desktop.sync.run()
    assert len(texts(desktop)) == len(texts(laptop)) == (0 if is_meant else 12)


def test_a_remote_that_has_lost_much_takes_nothing_away_unasked(laptop, remote, tmp_path):
    write(laptop, "\n§\n".join(f"Note number {number}" for number in range(12)))
    laptop.sync.run()
    git(tmp_path, "clone", remote, "clone")
    git(tmp_path / "clone", "rm", "MEMORY.md")
    git(tmp_path / "clone", "commit", "-m", "A slip")
    git(tmp_path / "clone", "push")

    assert (laptop.sync.run().waiting, len(texts(laptop))) == (12, 12)

    laptop.reject(laptop.reviews()[0].id)
    assert laptop.sync.run().went.added == 12


@pytest.mark.parametrize("keeps_git", [True, False])
@pytest.mark.parametrize("filled_by_the_one_behind", [True, False])
def test_newer_work_holds_when_the_remote_is_made_anew(
    laptop, desktop, remote, keeps_git, filled_by_the_one_behind
):
    early_days(laptop)
    sync_both(laptop, desktop)
    later_work(laptop)
    laptop.sync.run()
    expected = laptop.entries()
    new = desktop.add("Not sent yet", file="USER")
    shutil.rmtree(remote)
    git(remote.parent, "init", "--bare", remote.name)
    assert "up to date" not in laptop.sync.findings()[0].detail

    for vault in (desktop, laptop) if filled_by_the_one_behind else (laptop, desktop):
        if not keeps_git:
            shutil.rmtree(vault.folder / ".git")
        vault.sync.start(str(remote))

    sync_both(laptop, desktop)
    assert (desktop.entries(), laptop.reviews() + desktop.reviews()) == ([new, *expected], [])


def test_details_that_were_removed_stay_so_when_the_history_is_squashed_by_hand(laptop, desktop, remote):
    early_days(laptop)
    sync_both(laptop, desktop)
    laptop.update("leave", pinned=False, tags=[], until="")
    laptop.sync.run()
    git(remote, "update-ref", "HEAD", git(remote, "commit-tree", "HEAD^{tree}", "-m", "Start again"))
    expected = laptop.entries()

    sync_both(desktop, laptop)

    assert desktop.entries() == expected


@pytest.mark.parametrize("is_sent", [False, True])
def test_up_to_date_is_said_only_when_it_is_true_though_the_history_is_gone(
    laptop, desktop, machine, is_sent
):
    early_days(laptop)
    laptop.update("day", "Deploys on Tuesday")
    laptop.sync.run()
    edit(laptop, "Tuesday", "Tuesday mornings")
    laptop.forget("cat")
    if is_sent:
        laptop.sync.run()
    laptop.close()
    shutil.rmtree(laptop.folder / ".memvault")
    expected = files_of(laptop)

    laptop = machine("laptop")
    assert ("up to date" in laptop.sync.findings()[0].detail) == is_sent

    sync_both(laptop, desktop)
    assert files_of(desktop) == expected


def test_the_last_release_is_told_to_upgrade_and_then_sends_what_it_kept(
    machine, remote, last_release, clock, tmp_path
):
    old = LastRelease(last_release, tmp_path / "server", clock)
    entries = [old.call("add", text) for text in (SECRET, "Deploys on Monday")]
    old.call("sync.start", remote)
    (laptop := machine("laptop")).sync.start(str(remote))
    laptop.add("Uses pnpm")
    laptop.sync.run()
    old.call("forget", entries[0].id, purge=True)
    old.call("update", entries[1].id, "Deploys on Friday")

    assert "upgrade memvault" in old.call("sync.run").error

    old.close()
    sync_both(machine("server"), laptop)
    assert (texts(laptop), laptop.log(text="Numbatcorp")) == (["Deploys on Friday", "Uses pnpm"], [])
