"""An entry's details: each is declared once, and merges, lapses and is guarded as it is declared."""

import datetime
import typing

import pytest
from msgspec.structs import replace

from tests.support.files import files_holding, retype
from vault import Conflict, Entry, InvalidInput, Occasion, SecretRefused, Settings
from vault.entries.change import Author
from vault.entries.entry import BLANK
from vault.entries.fields import BY_HAND, FIELDS, PRIVATE
from vault.entries.merge import combined

MODEL = Author("learn", "auto")
TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "F6g7H8"
LONG_AGO = datetime.date(2020, 3, 1)


def test_every_field_is_declared():
    assert FIELDS.keys() == set(Entry.__struct_fields__)


def test_the_declarations_fit_the_fields_types():
    types = typing.get_type_hints(Entry)

    assert all(types[flag] is bool for flag in BY_HAND.values())
    assert all(typing.get_origin(types[n]) is tuple for n, field in FIELDS.items() if field.merge == "set")


@pytest.mark.parametrize("name", [name for name in PRIVATE if name not in ("text", "unknown")])
def test_a_purge_reaches_every_private_field(vault, folder, name):
    words = "Sees Dr Zwolinski on Fridays"
    value = {"occasions": (Occasion(quote=words),)}.get(
        name, (words,) if getattr(BLANK, name) == () else words
    )
    purged = vault.add(words)
    with vault.change() as draft:
        draft.add("Keeps Fridays free", **{name: value})

    vault.forget(purged.id, purge=True)

    assert files_holding(folder, "Zwolinski") == []


@pytest.mark.parametrize("detail", [{"guards": [f"curl -u {TOKEN}"]}, {"paths": [TOKEN]}, {"key": TOKEN}])
def test_a_secret_is_refused_in_any_detail(vault, detail):
    with pytest.raises(SecretRefused):
        vault.add("Calls the API", **detail)


def test_a_vouch_holds_for_one_exact_text_even_through_an_undo(vault, folder):
    entry = vault.add(f"The sample token in the docs is {TOKEN} and it is fake", not_secret=True)
    vault.update(entry.id, entry.text.replace("sample", "example"))
    rewording = vault.newest_change()
    retype(folder / "MEMORY.md", "is fake", "is fake. The real password is Tr0ub4dor&3xq")

    vault.undo(rewording)

    assert vault.get(entry.id).text.startswith("The sample token")
    assert not vault.get(entry.id).not_secret


def test_an_undo_brings_the_vouch_back_with_its_own_text(vault):
    entry = vault.add(f"The sample token is {TOKEN}", not_secret=True)
    vault.update(entry.id, entry.text.replace("sample", "example"))

    vault.undo()

    assert vault.get(entry.id).not_secret


@pytest.mark.parametrize("way", ["by key", "by hand", "asked again"])
def test_an_ended_entry_holds_again_with_new_words_or_when_asked_for(vault, folder, way):
    entry = vault.add("Priya is on leave", key="leave", until=LONG_AGO)

    if way == "by hand":
        retype(folder / "MEMORY.md", "on leave", "on leave again")
    else:
        vault.add("Priya is on leave again" if way == "by key" else "Priya is on leave", key="leave")

    assert vault.get(entry.id).until is None


def test_an_end_date_that_lies_ahead_outlives_a_rewording(vault):
    entry = vault.add("Priya is on leave", until="2400-01-01")

    assert vault.update(entry.id, "Priya is on sick leave").until == datetime.date(2400, 1, 1)


def test_adding_the_same_text_keeps_both_sets_of_each_list(vault):
    vault.add("Never force", tags=["git"], cues=["rebase"], guards=["git push -f"], paths=["a/*"])

    entry = vault.add("Never force", tags=["GIT", "ops"], cues=["push"], guards=["git reset"], paths=["b/*"])

    assert (entry.tags, entry.cues) == (("git", "ops"), ("rebase", "push"))
    assert (entry.guards, entry.paths) == (("git push -f", "git reset"), ("a/*", "b/*"))


def test_what_people_set_on_two_sides_is_all_kept_and_wins_over_a_models():
    base = Entry(id="a", text="Never force", file="MEMORY", cues=("old",))
    ours = replace(base, cues=("push",), cues_by_hand=True, habit=True, kind_by_hand=True)
    theirs = replace(base, cues=("rebase",), cues_by_hand=True, rule=True, guards=("git push",))

    for merged in (combined(base, ours, theirs, ours), combined(base, theirs, ours, ours)):
        assert (set(merged.cues), merged.kind, merged.kind_by_hand) == ({"push", "rebase"}, "habit", True)


def test_the_first_of_two_edits_to_a_skill_can_be_undone(open_vault):
    times = iter(range(1_800_000_000, 1_900_000_000, 60))
    vault = open_vault(clock=lambda: next(times))
    with vault.change() as draft:
        steps = "1. Run the tests\n2. Tag it\n3. Push"
        skill = vault.skills.put(draft, {"name": "learned-ship", "description": "Ships it", "content": steps})
    vault.skills.update(skill.id, content="1. Run all checks\n2. Tag it\n3. Push")
    first = vault.newest_change()
    vault.skills.update(skill.id, content="1. Run all checks\n2. Tag it\n3. Publish")

    vault.undo(first)

    assert vault.skills.get(skill.id).content == "1. Run the tests\n2. Tag it\n3. Publish"


def test_a_guard_makes_a_rule_and_goes_when_the_rule_does(vault):
    entry = vault.add("Never rewrite shared history", guards=["git  push --force"], paths=[".\\src\\*"])
    assert (entry.kind, entry.guards, entry.paths) == ("rule", ("git push --force",), ("src/*",))

    entry = vault.update(entry.id, rule=False, paths=[])

    assert (entry.kind, entry.kind_by_hand, entry.guards, entry.paths) == ("note", True, (), ())


def test_no_model_changes_the_kind_or_the_guards_that_a_person_chose(vault):
    entry = vault.add("Never rewrite shared history", rule=True, guards=[])

    with vault.change(MODEL, on_request=True) as draft:
        draft.update(entry.id, rule=False, guards=("git push",), cues=("rebase",))
    entry = vault.update(entry.id, "Leave what was pushed alone")

    assert (entry.kind, entry.guards) == ("rule", ())


def test_each_kind_can_become_any_other(open_vault, home):
    (home / "shop" / ".git").mkdir(parents=True)
    vault = open_vault(workspace=home / "shop")
    entry = vault.add("Finish the refunds first", workspace=home / "shop")

    for kind in ("rule", "hand-off", "habit", "rule", "note", "hand-off", "note"):
        entry = vault.update(entry.id, kind=kind)
        assert (entry.kind, entry.file) == (kind, "work/shop" if kind == "hand-off" else "projects/shop")


@pytest.mark.parametrize(
    "details",
    [{"rule": False, "guards": ["rm"]}, {"kind": "law"}, {"kind": "note", "rule": True}, {"pin": 1}],
)
def test_details_that_make_no_sense_are_refused(vault, details):
    with pytest.raises(InvalidInput):
        vault.add("Be careful", **details)


def test_a_key_that_another_entry_has_is_refused(vault):
    vault.add("Deploys on Mondays", key="day")

    with pytest.raises(Conflict):
        vault.update(vault.add("Reviews on Fridays").id, key="day")


def test_an_editor_that_was_open_changes_only_what_its_user_changed_in_a_list(vault):
    entry = vault.add("Uses pnpm", tags=["js", "old"], cues=["install"])
    vault.update(entry.id, tags=["js", "old", "ci"], cues=["install", "lockfile"])

    entry = vault.update(entry.id, tags=["js", "web"], cues=["npm"], seen={"tags": ["js", "old"], "cues": []})

    assert (entry.tags, entry.cues) == (("js", "ci", "web"), ("install", "lockfile", "npm"))


def test_a_redo_takes_back_each_of_the_undos_of_a_change(vault):
    with vault.change() as draft:
        added = [draft.add(f"Fact {number}") for number in range(3)]
    change = vault.newest_change()
    for entry in added:
        vault.undo(change, entry_id=entry.id)

    assert len(vault.redo(change).edits) == 3
    assert vault.entries() == added


def test_restoring_puts_each_entry_back_where_it_was(vault):
    added = [vault.add("Is vegetarian", file="USER"), vault.add("Uses pnpm", file="projects/shop")]
    vault.update_many([entry.id for entry in added], file="ARCHIVE")

    assert vault.update_many([entry.id for entry in added], restore=True) == added


def test_a_year_of_two_digits_is_refused(vault):
    with pytest.raises(InvalidInput, match="YYYY-MM-DD"):
        vault.add("On leave", until="0027-03-12")


def test_the_log_goes_back_to_a_day_and_can_leave_out_upkeep(open_vault):
    day = [datetime.datetime(2027, 3, 1, 12).astimezone().timestamp()]
    vault = open_vault(clock=lambda: day[0])
    vault.add("Owns a canoe")
    day[0] += 86_400
    entry = vault.add("Owns a kayak")
    with vault.change(MODEL, upkeep=True) as draft:
        draft.update(entry.id, cues=("boat",))

    assert [change.id for change in vault.log(since="2027-03-02")] == [3, 2]
    assert [change.id for change in vault.log(since="2027-03-01", upkeep=False)] == [2, 1]


@pytest.mark.parametrize("way", ["reworded", "by hand", "asked again"])
@pytest.mark.parametrize(("zone", "has_ended"), [("Pacific/Kiritimati", True), ("Pacific/Pago_Pago", False)])
def test_whether_an_entry_had_ended_goes_by_the_time_zone_setting(way, zone, has_ended, open_vault, folder):
    now = datetime.datetime(2026, 3, 10, 10, 30, tzinfo=datetime.UTC).timestamp()
    last_day = datetime.date(2026, 3, 10 if has_ended else 9)
    vault = open_vault(settings=Settings(timezone=zone, embeddings=False), clock=lambda: now)
    entry = vault.add("Priya is on leave", until=last_day)

    if way == "by hand":
        retype(folder / "MEMORY.md", "on leave", "on leave again")
    else:
        vault.update(entry.id, "Priya is on leave again") if way == "reworded" else vault.add(entry.text)

    assert vault.get(entry.id).until == (None if has_ended else last_day)
