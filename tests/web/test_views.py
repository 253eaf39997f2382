"""The jobs of every view but the list of memories, in real Chromium."""

import datetime
import re
import subprocess

import pytest
from playwright.sync_api import expect

from tests.support.programs import eventually
from tests.web.using import (
    LEARNING,
    add_all,
    answer,
    in_browser,
    is_marked_in_sight,
    message,
    press,
    row,
    say,
    texts,
)
from vault.entries.change import Author
from vault.learn.capture.turns import Turn
from vault.web.server import Panel

pytestmark = in_browser


def test_asking_why_a_memory_was_not_recalled_gives_each_reason_with_its_fix(visit, vault, tmp_path):
    entry = vault.add("Use pnpm", workspace=tmp_path / "teashop")
    vault.add("Is vegetarian")
    page = visit("agent")
    verdict = page.locator(".answer")
    say(page, "install left-pad for me")
    page.get_by_label("Expected a particular memory?").fill("pnpm")
    page.get_by_role("button", name="Use pnpm").click()

    expect(verdict).to_contain_text("Nothing in it matches the message")
    page.get_by_label("Working in").select_option("No project")
    expect(verdict).to_contain_text("Only in teashop")
    press(verdict, "Move to General, for every project")
    expect(verdict).to_contain_text("Nothing in it matches the message")
    expect(verdict).to_contain_text("Sessions here start with it")
    press(verdict, "Add this message as a cue")

    expect(verdict).to_contain_text("It would be recalled")
    assert not re.search(r"\d\.\d|vegetarian", page.locator(".verdicts").inner_text())
    assert [hit.entry.id for hit in vault.recall("install left-pad for me")] == [entry.id]


def test_an_archived_memory_is_asked_about_from_the_list_and_restored(visit, vault):
    vault.add("Staging listens on port 3080", file="ARCHIVE")
    page = visit("memories?file=ARCHIVE")
    press(page, "Details")
    page.get_by_role("link", name="Why is it not recalled?").click()

    say(page, "which port does staging listen on?")
    expect(page.locator(".answer")).to_contain_text("It is archived")
    press(page, "Restore to General")

    expect(page.locator(".answer")).to_contain_text("It would be recalled")


def test_a_projects_note_is_asked_about_in_its_project(visit, vault, tmp_path):
    vault.add("Staging listens on port 3080", workspace=tmp_path / "teashop")
    page = visit()
    press(page, "Details")
    page.get_by_role("link", name="Why is it not recalled?").click()

    say(page, "which port does staging listen on?")

    expect(page.locator(".answer")).to_contain_text("It would be recalled")
    expect(page.get_by_label("Working in")).to_have_value("projects/teashop")
    page.get_by_label("Working in").select_option("No project")
    page.get_by_role("link", name="Ask in teashop").click()
    expect(page.locator(".answer")).to_contain_text("It would be recalled")


def test_with_a_model_no_verdict_outlives_its_message_or_memory_and_the_fix_only_adds(llm, visit, vault):
    llm.default = {"relevant": [1]}
    entry = vault.add("Use pnpm", cues=["old cue"])
    page = visit(f"agent?entry={entry.id}")
    verdict = page.locator(".answer")
    expect(page.get_by_text("Your model may be asked")).to_be_visible()
    say(page, "feed the cat")
    press(page, "Try it")
    expect(verdict).to_contain_text("It would not be recalled")

    say(page, "install left-pad for me")
    expect(verdict).to_have_count(0)
    press(page, "Try it")
    expect(verdict).to_contain_text("Nothing in it matches")
    vault.update(entry.id, file="ARCHIVE")
    expect(verdict).to_contain_text("It is archived")
    vault.update(entry.id, file="MEMORY")
    expect(verdict).to_contain_text("Nothing in it matches")
    page.route(
        "**/api/opener*", lambda route: route.abort()
    )  # so that the page does not hear of the next edit
    vault.update(entry.id, cues=["new cue"])
    press(verdict, "Add this message as a cue")
    expect(message(page)).to_contain_text("Saved")

    assert set(vault.get(entry.id).cues) == {"new cue", "install left-pad for me"}


def test_back_from_a_recalled_memory_the_message_and_its_answer_are_still_there(visit, vault):
    vault.add("Staging listens on port 3080")
    page = visit("agent")
    say(page, "which port does staging listen on?")

    page.locator(".verdict .entry-link").click()
    expect(row(page, "Staging")).to_be_visible()
    page.go_back()

    expect(page.get_by_role("textbox", name="Message")).to_have_value("which port does staging listen on?")
    expect(page.locator(".verdict.recalled")).to_contain_text("3080")


def test_a_step_of_a_skill_is_corrected_and_a_change_made_meanwhile_is_not_overwritten(visit, vault):
    with vault.change(LEARNING) as draft:
        vault.skills.put(
            draft, {"name": "deploy", "description": "Deploy", "content": "1. Build\n2. Run make"}
        )
    page = visit("skills")
    press(page, "Edit learned-deploy")
    page.get_by_label("Steps").fill("1. Build\n2. Run make ship")
    page.reload()
    vault.skills.update("deploy", content="1. Test\n2. Run make")

    press(page, "Save")
    expect(page.locator(".versions")).to_contain_text("1. Test")
    press(page, "Save mine instead")

    expect(page.locator(".skill li")).to_have_text(["Build", "Run make ship"])
    assert vault.skills.get("deploy").content == "1. Build\n2. Run make ship"


@pytest.fixture
def skill_editor(visit, vault):
    """A page on which the description of the skill `deploy` is being changed."""
    vault.skills.add("deploy", description="Deploy", content="Run make")
    page = visit("skills")
    press(page, "Edit learned-deploy")
    page.get_by_label("What it does").fill("Deploy the shop")
    return page


def test_a_skills_description_that_changed_meanwhile_is_not_overwritten(skill_editor, vault):
    vault.skills.update("deploy", description="Deploy the blog", content="Run make ship")

    press(skill_editor, "Save")
    expect(skill_editor.locator(".versions .said")).to_have_text(["Deploy the blog", "Deploy the shop"])
    press(skill_editor, "Save mine instead")

    expect(message(skill_editor)).to_contain_text("Saved")
    assert [(s.description, s.content) for s in vault.skills.list()] == [("Deploy the shop", "Run make ship")]


@pytest.mark.parametrize("has_namesake", [False, True])
def test_a_skill_that_was_deleted_meanwhile_is_added_again(skill_editor, vault, has_namesake):
    vault.skills.remove("deploy")
    if has_namesake:
        vault.skills.add("deploy", description="Deploy the blog", content="Run hugo")

    press(skill_editor, "Save")
    press(skill_editor, "Add it again")
    if has_namesake:
        expect(skill_editor.locator(".versions")).to_contain_text("Run hugo")
        press(skill_editor, "Save mine instead")

    expect(message(skill_editor)).to_contain_text("Saved")
    assert [(s.description, s.content) for s in vault.skills.list()] == [("Deploy the shop", "Run make")]


def test_a_skill_that_is_restored_beside_a_namesake_gets_a_name_of_its_own(visit, vault):
    vault.skills.add("deploy", description="Deploy the shop", content="Run make")
    page = visit("skills")
    press(page, "Delete learned-deploy")
    expect(message(page)).to_contain_text("Deleted")
    vault.skills.add("deploy", description="Deploy the blog", content="Run hugo")

    press(page, "Undo")

    expect(page.locator(".skill")).to_have_count(2)
    found = {skill.name: skill.content for skill in vault.skills.list()}
    assert found == {"learned-deploy": "Run hugo", "learned-deploy-2": "Run make"}


def test_a_match_deep_in_a_long_turn_is_in_sight_in_its_card_and_in_its_session(visit, vault):
    filler = "The log has another line.\n" * 150
    vault.sessions.add(
        [Turn(session="s", time=1, user="Read it", assistant=f"{filler * 2}The teapot leaks.\n{filler}")]
    )
    page = visit("sessions?q=teapot")
    eventually(lambda: is_marked_in_sight(page, "teapot"))

    page.locator(".session a").click()

    expect(page.locator(".turn")).to_be_visible()
    assert is_marked_in_sight(page, "teapot")


def test_one_turn_and_then_one_session_are_erased_with_what_was_learned_there(visit, vault):
    said = [("trip", "Book the ferry"), ("trip", "I earn 91k"), ("trip-2", "Fix the build")]
    turns = [Turn(session=name, time=time, user=text) for time, (name, text) in enumerate(said, 1)]
    vault.sessions.add(turns)
    with vault.change(LEARNING) as draft:
        draft.add("Has a salary of 91k", turn=turns[1].digest())
    page = visit("sessions")
    page.get_by_role("link", name="Book the ferry").click()

    press(page.locator(".turn", has_text="91k"), "Erase this turn")
    answer(page, "Erase")
    expect(page.locator(".turn .said")).to_have_text(["Book the ferry"])
    press(message(page), "Erase too")
    answer(page, "Erase")
    expect(message(page)).to_contain_text("Erased for good")
    press(page, "Erase this session")
    answer(page, "Erase")

    expect(page.locator(".session .said")).to_have_text(["Fix the build"])
    assert (vault.sessions.all(), vault.entries()) == (turns[2:], [])


def test_a_hit_in_turn_88_of_120_opens_at_that_turn(visit, vault):
    said = ["Where is the teapot?" if n == 88 else f"Step {n}" for n in range(1, 121)]
    vault.sessions.add(Turn(session="long", time=n, user=text) for n, text in enumerate(said, 1))
    page = visit("sessions?q=teapot")

    page.get_by_role("link", name="teapot").click()

    expect(page.locator(".turn", has_text="teapot")).to_be_in_viewport()
    expect(page.locator(".turn")).to_have_count(120)


def test_sessions_and_the_overview_follow_another_programs_turns_and_recalls(visit, open_vault):
    agent = open_vault()
    agent.add("Staging listens on port 3080")
    sessions, overview = visit("sessions"), visit("overview")
    expect(sessions.get_by_text("No sessions yet")).to_be_visible()
    expect(overview.get_by_text("Nothing has been recalled yet")).to_be_visible()

    agent.recall("which port does staging listen on?")
    expect(overview.get_by_text("1×")).to_be_visible()
    agent.recall("which port does staging listen on?", session="s1")
    agent.sessions.add([Turn(session="s1", time=agent.now() + 1, user="Which port?")])
    sessions.get_by_role("link", name="Which port?").click()
    sessions.get_by_text("For the message: 1 memory").click()
    expect(sessions.get_by_role("link", name="Staging listens on port 3080")).to_be_visible()
    agent.sessions.forget("s1")

    expect(sessions.get_by_text("No turn of this session is kept")).to_be_visible()


def test_last_months_change_is_found_by_its_words_or_its_day_then_undone_and_redone(visit, vault, open_vault):
    then = vault.now() - 35 * 86_400
    open_vault(clock=lambda: then).add("The boiler was serviced")
    for n in range(40):
        vault.add(f"Shelf {n}")
    page = visit("history")
    changes = page.locator(".change")

    page.get_by_label("Go to day").fill(datetime.date.fromtimestamp(then).isoformat())
    expect(changes).to_contain_text(["boiler"])
    expect(changes).to_have_count(1)
    page.get_by_label("Go to day").fill("")
    press(page, "Older")
    expect(changes).to_have_count(41)
    page.get_by_role("searchbox").fill("BOILER")
    expect(changes).to_have_count(1)
    press(page, "Undo change 1")
    expect(changes).to_have_count(2)
    assert "The boiler was serviced" not in texts(vault)
    press(page, "Redo change 1")

    expect(changes).to_have_count(3)
    assert "The boiler was serviced" in texts(vault)


def test_a_deleted_memory_is_erased_from_the_history(visit, vault):
    vault.forget(vault.add("Earns 91k at Numbatcorp").id)
    page = visit("history")

    page.locator(".edit").get_by_role("link", name="History").first.click()
    press(page, "Erase for good")
    answer(page, "Erase")

    expect(page.get_by_text("Any change can be undone alone")).to_be_visible()
    assert (vault.was_erased("Earns 91k at Numbatcorp"), vault.log(text="Numbatcorp")) == (True, [])


def test_each_of_24_edits_is_reached_and_the_card_says_which_are_undone(visit, vault):
    add_all(vault, (f"Shelf {n}." for n in range(24)))
    page = visit("history")
    card = page.locator('.change[data-id="1"]')
    last = card.locator(".edit", has_text="Shelf 23.")

    press(card, "Show 4 more edits")
    press(last, "Undo only this edit")
    expect(card.locator(".badge")).to_have_text(["Partly undone", "Undone"])
    page.reload()
    expect(card.locator(".badge")).to_have_text(["Partly undone"])
    press(card, "Show 4 more edits")
    press(last, "Redo only this edit")

    expect(card.locator(".badge")).to_have_count(0)
    assert len(vault.entries()) == 24


def test_redoing_a_round_brings_back_every_fact_that_was_undone_alone(visit, vault, folder):
    with vault.change(LEARNING) as draft:
        for n in range(4):
            draft.add(f"Shelf {n}.")
    before = (folder / "MEMORY.md").read_bytes()
    page = visit("history")
    card = page.locator('.change[data-id="1"]')
    for done, n in enumerate((1, 3, 0, 2), 1):
        press(card.locator(".edit", has_text=f"Shelf {n}."), "Undo only this edit")
        expect(card.locator(".edit[data-undone]")).to_have_count(done)

    press(card, "Redo change 1")

    expect(card.locator(".badge")).to_have_count(0)
    assert (folder / "MEMORY.md").read_bytes() == before


def test_a_review_links_its_entries_and_either_decision_is_taken_back(visit, vault, folder):
    (folder / "MEMORY.md").write_text("Owns a canoe\n§\nOwns a canoe", "utf-8")
    ids = {entry.id for entry in vault.entries()}
    page = visit("review")
    review = page.locator(".review")
    press(page, "Consolidate now")
    expect(page.locator(".outcome")).to_contain_text("For review: 1")
    assert {link.get_attribute("href").partition("id=")[2] for link in review.locator("a").all()} == ids
    assert not any(entry_id in review.inner_text() for entry_id in ids)

    press(review, "Accept")
    expect(review).to_have_count(0)
    press(message(page), "Undo")
    press(review, "Reject")
    expect(review).to_have_count(0)
    page.get_by_role("link", name="Rejected").click()
    press(review, "Reopen")

    expect(message(page)).to_contain_text("waiting again")
    assert (len(vault.reviews()), len(vault.entries())) == (1, 2)


def test_a_review_that_purges_asks_first_and_offers_no_undo(visit, vault, folder):
    vault.add("Owns a canoe")
    entry = vault.add("Earns 91k at Numbatcorp")
    old_copy = (folder / "MEMORY.md").read_bytes()
    vault.forget(entry.id, purge=True)
    (folder / "MEMORY.md").write_bytes(old_copy)
    page = visit("review")

    press(page, "Erase again")
    answer(page, "Erase")

    expect(message(page)).to_have_text("Erased for good.")
    assert texts(vault) == ["Owns a canoe"]


def test_a_hermes_file_over_its_limit_and_its_overflow_are_plain_to_see(visit, open_vault, home):
    folder = home / ".hermes" / "memories"
    folder.mkdir(parents=True)
    (folder.parent / "config.yaml").write_text("memory:\n  memory_char_limit: 100\n")
    (folder / "MEMORY.md").write_text("\n§\n".join(f"Shelf {n} holds a box" for n in range(8)), "utf-8")
    with Panel(open_vault(folder)) as panel:
        page = visit(url=panel.url)
        page.locator(".attention").get_by_role("link", name="too full").click()
        expect(page.get_by_role("link", name="Overview")).to_contain_text("!")
        expect(page.get_by_role("meter", name="MEMORY.md")).to_have_attribute("data-over", "")

        press(page, "Make room")

        page.get_by_role("link", name=re.compile("more memories are in the overflow")).click()
        expect(row(page, "Shelf 7")).to_contain_text("General (overflow)")
        expect(page.get_by_role("link", name="Overview")).not_to_contain_text("!")


def test_the_days_model_spending_is_shown_beside_its_budget(llm, visit, open_vault):
    agent = open_vault()
    agent.add("Owns a canoe")
    page = visit("overview")
    expect(page.get_by_role("heading", name="Model spending")).to_be_visible()
    llm.default = lambda _: "no JSON"

    agent.learning.cues.finish()

    budget = agent.meter.today()
    assert budget.used
    expect(page.get_by_text(f"{budget.used:,} of {budget.limit:,} tokens")).to_be_visible()
    expect(page.locator(".notice")).to_contain_text("Cues: the last call failed")


def test_a_gateways_user_is_claimed_as_the_owner_and_let_go(visit, vault):
    vault.people.meet("telegram-101", "Lin")
    page = visit("connections")

    press(page, "This is me")
    answer(page, "This is me")
    expect(page.locator(".rows .badge")).to_have_text("You")
    assert vault.situation(person="telegram-101").person == ""
    press(page, "This is not me")

    expect(page.locator(".rows .badge")).to_have_count(0)
    assert vault.situation(person="telegram-101").person == "telegram-101"


@pytest.fixture
def laptop(vault, open_vault, tmp_path):
    """A second machine that the vault syncs with."""
    subprocess.run(["git", "init", "-q", "--bare", tmp_path / "remote.git"], check=True)
    vault.add("Owns a canoe")
    other = open_vault(tmp_path / "laptop")
    for machine in (vault, other):
        machine.sync.start(str(tmp_path / "remote.git"))
    return other


def test_sync_shows_what_waits_and_runs_on_request(visit, vault, laptop, folder):
    laptop.add("Owns a kiln")
    laptop.sync.run()
    vault.add("Owns a teapot")
    page = visit("connections")
    expect(page.get_by_text("1 change to send")).to_be_visible()

    press(page, "Sync now")

    expect(page.get_by_text("Synced: 1 received, 1 sent.")).to_be_visible()
    expect(page.get_by_text("Nothing to send")).to_be_visible()
    assert "Owns a kiln" in texts(vault)
    (folder / "USER.md").write_text("The key is sk-proj-" + "a1B2c3D4" * 6)
    press(page, "Sync now")
    expect(page.locator(".notice")).to_contain_text("looks like an API key")
    expect(page.get_by_role("link", name="Connections")).to_contain_text("!")


@pytest.mark.parametrize(
    ("locale", "button", "words"),
    [("en-GB", "Sync now", "not sent until you answer"), ("zh-CN", "立即同步", "“待审”之前不会发送")],
)
def test_a_sync_that_a_review_holds_back_does_not_say_synced(visit, vault, laptop, locale, button, words):
    laptop.forget(laptop.add("Earns 91k at Numbatcorp").id, purge=True)
    laptop.sync.run()
    with vault.change(Author("import")) as draft:
        draft.add("Earns 91k at Numbatcorp")
    page = visit("connections", locale=locale)

    press(page, button)

    expect(page.locator('nav [data-view="connections"]')).to_contain_text("!")
    expect(page.locator(".sync-outcome")).to_contain_text(words)
    expect(page.locator(".sync-outcome .outcome")).to_have_count(0)


@pytest.mark.parametrize("kept", ["Owns a red canoe", "Owns a blue canoe"])
def test_a_sync_says_that_it_made_a_conflict_and_either_wording_can_stay(visit, vault, laptop, kept):
    for machine, text in ((vault, "Owns a red canoe"), (laptop, "Owns a blue canoe")):
        machine.update(machine.entries()[0].id, text)
    laptop.sync.run()
    page = visit("connections")

    press(page, "Sync now")
    expect(page.locator(".sync-outcome")).to_contain_text("1 memory was changed on both machines")
    page.get_by_role("link", name="Choose what stays").click()
    press(page.locator(".versions section", has_text=kept), "Keep this one")

    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    assert texts(vault) == [kept]
