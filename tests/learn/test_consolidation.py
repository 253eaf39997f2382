"""Consolidation tidies what a model wrote, and only makes suggestions about what a person wrote."""

import json

import pytest

from tests.learn.talk import DAY, asked, learned, reasons
from tests.support.files import all_bytes, retype, save, texts
from vault import WriteFailed, load_settings
from vault.entries.change import Author
from vault.learn.consolidate.pairs import MAX_CALLS, PAIRS_A_CALL
from vault.system.locks import locked

SHORT, LONG = "Staging listens on port 3080", "Staging listens on port 3080 behind nginx"
TLS = "Staging listens on port 3080 with TLS"


def verdict(kind, **fields):
    return {"verdicts": [{"pair": 1, "verdict": kind, **fields}]}


def use_for(vault, clock, days):
    for _ in range(days):
        clock.skip(DAY)
        vault.recall("zzz")


def test_only_identical_entries_are_folded_and_the_survivor_inherits(bare):
    opening = "The deployment checklist for the northern warehouse cluster, as agreed in spring, says "
    with bare.store.change(Author("learn", "auto")) as draft:
        first = draft.insert(draft.new_entry("Likes tea", importance=3, hits=2, tags=("a",)))
        second = draft.insert(draft.new_entry("Likes tea", importance=6, hits=1, tags=("b",)))
        draft.add(opening + "go", links=(second.id,))
        draft.add(opening + "wait")

    report = bare.learning.consolidate()

    tea, go, _ = bare.entries()
    assert (tea.id, tea.importance, tea.hits, tea.tags, go.links) == (first.id, 6, 3, ("a", "b"), (first.id,))
    assert report.summary() == "4 entries checked: 1 duplicate folded."
    bare.undo()
    assert len(bare.entries()) == 4


def test_identical_hand_written_entries_get_one_suggestion_that_stays_rejected(bare, folder):
    save(folder / "MEMORY.md", "Likes tea", "Likes tea")

    bare.learning.consolidate()
    assert bare.learning.consolidate().suggestions == []
    [review] = bare.reviews()
    bare.reject(review.id)
    bare.learning.consolidate()

    assert (texts(bare), bare.reviews()) == (["Likes tea"] * 2, [])


def test_our_copy_of_a_hand_written_entry_is_the_one_that_goes(bare):
    learned(bare, "Likes tea", "USER")
    theirs = bare.add("Likes tea")

    bare.learning.consolidate()

    assert bare.entries() == [theirs]


def test_the_same_words_in_another_project_session_or_section_are_no_duplicate(bare, folder, tmp_path):
    (folder / "USER.md").write_text("# Work\n- Uses vim\n- Starts early\n\n# Home\n- Uses vim\n- Cooks\n")
    for name in ("a", "b"):
        learned(bare, "Run make first", session=name)
        bare.add("Run make first", workspace=tmp_path / name)

    report = bare.learning.consolidate()

    assert (report.edits, report.suggestions) == ([], [])


def test_a_merge_keeps_the_id_and_the_evidence(vault, llm):
    first = learned(vault, TLS, quote="it has TLS", learned_in="s1")
    learned(vault, LONG)
    llm.say(verdict("merge", text=f"{LONG} with TLS"))

    assert vault.learning.consolidate().merged == 1

    assert [(e.id, e.text, e.quote) for e in vault.entries()] == [
        (first.id, f"{LONG} with TLS", "it has TLS")
    ]


@pytest.mark.parametrize(
    ("one", "other", "merged", "reason"),
    [
        (TLS, LONG, f"{TLS} (others as before)", "it leaves out part of an entry"),
        (SHORT, "Staging listens on port 3081", SHORT, "it loses 3081"),
        ("Backups are kept by Ada", "Backups are kept by Bo", "Backups are kept by Ada", "it loses Bo"),
        ("Logs go to /var/log/app", "Logs go to a file", "Logs go to a file", "it loses var/log/app"),
        (SHORT, LONG, f"{LONG} and 4443", "neither entry says 4443"),
        ("Eats red meat", "Never eats red meat", "Eats red meat", "it changes what is denied"),
        (SHORT, LONG, "", "it has no text"),
    ],
)
def test_a_merge_that_loses_or_invents_something_is_refused(vault, llm, one, other, merged, reason):
    learned(vault, one)
    learned(vault, other)
    llm.say(verdict("merge", text=merged))

    report = vault.learning.consolidate()

    assert (texts(vault), reasons(report)) == ([one, other], [f"merge refused: {reason}"])


@pytest.mark.parametrize(
    "pair",
    [
        ("Is badly allergic to peanuts", "Is badly allergic to shellfish"),
        ("从小对花生过敏", "从小对海鲜过敏"),
    ],
)
def test_a_merge_that_drops_an_ordinary_word_is_left_to_a_person(vault, llm, pair):
    for text in pair:
        learned(vault, text)
    llm.say(verdict("merge", text=pair[0]))

    vault.learning.consolidate()

    assert (tuple(texts(vault)), len(vault.reviews())) == (pair, 1)


def test_similar_hand_written_entries_both_stay_until_the_suggestion_is_accepted(vault, llm, folder):
    save(folder / "MEMORY.md", SHORT, LONG)
    before = (folder / "MEMORY.md").read_bytes()
    llm.say(verdict("merge", text=LONG))

    vault.learning.consolidate()
    assert (folder / "MEMORY.md").read_bytes() == before

    vault.accept(vault.reviews()[0].id)
    assert [(entry.text, entry.owner) for entry in vault.entries()] == [(LONG, "human")]


def test_a_rejected_merge_is_not_put_to_the_model_again(vault, llm, folder):
    save(folder / "MEMORY.md", SHORT, LONG)
    llm.say(verdict("merge", text=LONG))
    vault.learning.consolidate()
    vault.reject(vault.reviews()[0].id)
    (folder / ".memvault" / "learning.db").unlink()

    vault.learning.consolidate()

    assert (len(llm.requests), vault.reviews()) == (1, [])


def test_a_later_fact_supersedes_the_one_that_it_contradicts(vault, llm):
    learned(vault, SHORT)
    learned(vault, "Staging listens on port 3081")
    llm.say(verdict("conflict", keep="b"))

    assert vault.learning.consolidate().superseded == 1
    assert texts(vault) == ["Staging listens on port 3081"]


@pytest.mark.parametrize(
    ("old", "new", "keep", "by_hand"),
    [
        ("Lives in central Oslo", "Lives in central Bergen", "b", True),
        ("Lives in central Oslo", "Lives in central Bergen", "a", False),
        ("Sister lives in central Oslo", "Lives in central Bergen", "b", False),
        (f"{SHORT} behind nginx, with TLS from certbot", "Staging listens on port 3081", "b", False),
    ],
    ids=["hand-written", "the older is kept", "someone else", "says more"],
)
def test_a_doubtful_conflict_is_marked_as_disputed_instead(vault, llm, old, new, keep, by_hand):
    vault.add(old) if by_hand else learned(vault, old)
    learned(vault, new)
    llm.say(verdict("conflict", keep=keep))

    vault.learning.consolidate()

    assert texts(vault) == [old, new]
    assert [review.kind for review in vault.reviews()] == ["conflict"]


def test_a_hand_edit_made_while_the_model_is_judging_wins(vault, llm, folder):
    learned(vault, SHORT)
    learned(vault, LONG)

    def slowly(_request):
        retype(folder / "MEMORY.md", "nginx", "caddy")
        return verdict("merge", text=LONG)

    llm.say(slowly)
    vault.learning.consolidate()

    assert (texts(vault), vault.reviews()) == ([SHORT, LONG.replace("nginx", "caddy")], [])


def test_an_entry_with_a_secret_is_not_put_to_the_model(vault, llm, folder):
    save(folder / "MEMORY.md", SHORT, f"{SHORT}, password: hunter2x")

    assert vault.learning.consolidate().unjudged == 0
    assert llm.requests == []


def test_calls_are_bounded_and_no_pair_is_judged_twice(vault, llm, folder):
    save(folder / "MEMORY.md", *(f"Rack {number} in the cellar holds spare cables" for number in range(40)))
    llm.default = {"verdicts": []}

    report = vault.learning.consolidate()
    assert (len(llm.requests), report.judged) == (MAX_CALLS, MAX_CALLS * PAIRS_A_CALL)
    while vault.learning.consolidate().judged:
        pass

    pairs = [(p["a"]["text"], p["b"]["text"]) for request in llm.requests for p in asked(request)["pairs"]]
    assert len(pairs) == len(set(pairs)) == report.judged + report.unjudged


def test_a_failing_model_costs_only_its_verdicts(vault, llm):
    learned(vault, SHORT)
    learned(vault, LONG)
    learned(vault, LONG, "USER")
    llm.default = "no"

    report = vault.learning.consolidate()

    assert (report.duplicates, report.judged) == (1, 0)
    assert "not the JSON asked for" in report.problems[0]


def test_a_model_that_copies_the_form_that_it_was_shown_settles_nothing(vault, llm):
    for text in (SHORT, LONG, TLS):
        learned(vault, text)
    llm.say(lambda request: request["messages"][0]["content"].partition("in this form:")[2])

    report = vault.learning.consolidate()

    assert (report.judged, texts(vault)) == (0, [SHORT, LONG, TLS])


def test_a_dry_run_changes_nothing_and_settles_nothing(vault, llm, folder):
    learned(vault, SHORT)
    learned(vault, LONG)
    llm.default = verdict("merge", text=LONG)
    before = {name: data for name, data in all_bytes(folder).items() if "/" not in name}

    assert vault.learning.consolidate(dry_run=True).merged == 1

    assert {name: data for name, data in all_bytes(folder).items() if "/" not in name} == before
    assert vault.learning.consolidate().merged == 1


def test_links_to_entries_that_are_gone_are_cleared(bare, folder):
    gone = learned(bare, "Soon gone")
    learned(bare, "Stays", links=(gone.id,))
    bare.forget(gone.id)

    bare.learning.consolidate()

    assert gone.id not in str(json.loads((folder / "memories.index.json").read_text())["entries"])


@pytest.mark.parametrize(("importance", "hits", "days"), [(3, 0, 15), (5, 0, 24), (6, 0, 30), (5, 4, 30)])
def test_an_unused_entry_is_archived_on_the_day_that_the_formula_gives(bare, clock, importance, hits, days):
    entry = learned(bare, "Some detail", importance=importance, hits=hits)
    use_for(bare, clock, days - 1)
    assert bare.learning.fading(5) == [(entry, 1)]
    assert bare.learning.consolidate().archived == 0

    use_for(bare, clock, 1)
    bare.learning.consolidate()

    assert (texts(bare), texts(bare, "ARCHIVE")) == ([], ["Some detail"])


def test_days_away_do_not_count_and_an_opener_is_use(bare, clock):
    entry = learned(bare, "Some detail", importance=3)
    use_for(bare, clock, 10)
    bare.opener()
    clock.skip(400 * DAY)

    assert [(found.id, left) for found, left in bare.learning.fading(5)] == [(entry.id, 15)]


def test_what_must_last_never_decays(bare, clock):
    bare.add("By hand", importance=1)
    learned(bare, "Profile", "USER", importance=1)
    learned(bare, "Pinned", importance=1, pinned=True)
    learned(bare, "Important", importance=7)
    learned(bare, "Requested", importance=1, requested=True)
    learned(bare, "From Hermes", source="hermes", importance=1)
    use_for(bare, clock, 45)

    assert bare.learning.consolidate().edits == []


@pytest.mark.parametrize("by_hand", [True, False], ids=["moved back", "undone"])
def test_an_entry_brought_back_from_the_archive_stays(bare, clock, folder, by_hand):
    learned(bare, "Some detail", importance=3)
    use_for(bare, clock, 15)
    assert bare.learning.consolidate().archived == 1
    if by_hand:
        save(folder / "MEMORY.md", "Some detail")
        save(folder / "ARCHIVE.md")
    else:
        bare.undo()

    bare.learning.consolidate()

    assert texts(bare) == ["Some detail"]


def test_consolidation_is_due_every_six_hours_across_restarts(bare, open_vault, clock):
    bare.add("Anything")
    assert not bare.learning.consolidation_due()
    clock.skip(6 * 3_600)
    assert open_vault(clock=clock).learning.consolidation_due()
    assert not open_vault(
        clock=clock, settings=load_settings(consolidate_hours=0)
    ).learning.consolidation_due()

    bare.learning.consolidate()

    assert not open_vault(clock=clock).learning.consolidation_due()
    clock.skip(-365 * DAY)
    assert bare.learning.consolidation_due()


def test_a_faded_entry_is_still_recalled_and_then_moves_back_but_not_one_that_a_person_archived(bare, clock):
    faded = learned(bare, "The boiler is serviced by Halden Heating", importance=3)
    archived = learned(bare, "The boiler was serviced by Olsen Heating")
    bare.update(archived.id, file="ARCHIVE")
    use_for(bare, clock, 15)
    bare.learning.consolidate()
    assert (texts(bare), bare.learning.consolidate().restored) == ([], 0)

    assert [hit.entry.id for hit in bare.recall("is the boiler serviced by Halden Heating?")] == [faded.id]
    bare.learning.consolidate()
    bare.learning.consolidate()

    assert texts(bare) == [faded.text]


def test_only_days_in_its_project_count_against_a_note_which_keeps_its_project(bare, clock, tmp_path):
    with bare.change(Author("learn", "auto")) as draft:
        note = draft.add("Some detail", draft.project(str(tmp_path / "shop")), importance=3)
    for workspace, file in (("other", "projects/shop"), ("shop", "archive/projects/shop")):
        for _ in range(15):
            clock.skip(DAY)
            bare.recall("zzz", workspace=tmp_path / workspace)

        bare.learning.consolidate()

        assert bare.get(note.id).file == file
    assert bare.search("detail", archived=True, workspace=tmp_path / "other") == []


def test_a_failing_consolidation_is_on_record_until_one_works(vault, llm):
    learned(vault, SHORT)
    learned(vault, LONG)
    llm.default = "no"

    vault.learning.consolidate()

    [failure] = vault.status().failing
    assert failure.cause.startswith("Similar entries were not all judged")
    llm.default = {"verdicts": []}
    vault.learning.consolidate()
    assert vault.failures.all() == []


def test_a_consolidation_that_can_not_write_is_on_record(llm, open_vault, folder):
    vault = open_vault(settings=load_settings(lock_timeout=0.1))
    vault.add("Is vegetarian")

    with locked(folder / "MEMORY.md.lock", 1), pytest.raises(WriteFailed):
        vault.learning.consolidate()

    assert vault.failures.all()[0].cause.startswith("Consolidation stopped")
