"""Rules, habits, notes and hand-offs, and what a session was given, held and taught, in real Chromium."""

import pytest
from playwright.sync_api import expect

from tests.web.using import (
    answer,
    hand_off,
    in_browser,
    learn,
    memory_text,
    message,
    press,
    repository,
    row,
    say,
    short_row,
)
from vault.entries.entry import Occasion
from vault.web.server import Panel

pytestmark = in_browser


@pytest.fixture
def shop(tmp_path):
    return repository(tmp_path / "shop")


def choose(page, name, label):
    page.locator(f".editor select[name={name}]").select_option(label=label)


def test_each_kind_has_its_label_and_its_tab_which_also_narrows_a_search(visit, vault, shop):
    vault.add("Never deploy on Fridays")  # a rule by its words alone, as the opener has it
    vault.add("A plan before a deploy", kind="habit")
    vault.add("A deploy takes ten minutes")
    hand_off(vault, shop, "s", "The deploy is half done.")
    page = visit()
    kinds = page.locator(".entry .kind")
    expect(kinds).to_have_text(["Note", "Habit", "Rule"])
    expect(page.locator('nav [data-view="memories"] .count')).to_have_text("3")

    for search in ("", "deploy"):
        page.get_by_role("searchbox").fill(search)
        for kind in ("Rule", "Habit", "Note", "Hand-off"):
            press(page, f"{kind}s")
            expect(kinds).to_have_text([kind])


def test_every_kind_is_changed_into_another_and_the_history_says_so(visit, vault, shop):
    entry = vault.add("Releases are cut from main", workspace=shop, guards=["git tag"])
    page = visit()

    for kind in ("Habit", "Hand-off", "Rule", "Hand-off", "Note"):
        press(row(page, "Releases"), "Edit")
        choose(page, "kind", kind)
        press(page, "Save")
        expect(page.locator(".entry .kind")).to_have_text(kind)
        assert vault.get(entry.id).kind == kind.lower()

    assert (vault.get(entry.id).file, vault.get(entry.id).guards) == ("projects/shop", ())
    page.get_by_role("link", name="History", exact=True).click()
    expect(page.locator(".change").first).to_contain_text("Kind Hand-off → Note")


def test_a_hand_off_needs_a_project_and_stays_one_in_another_or_in_the_archive(visit, vault, shop, tmp_path):
    for folder in (shop, repository(tmp_path / "blog")):
        vault.add("Uses Python", workspace=folder)
    entry = vault.add("Refunds are half done")
    page = visit()
    press(row(page, "Refunds"), "Edit")
    choose(page, "kind", "Hand-off")
    press(page, "Save")
    expect(page.locator(".editor")).to_contain_text("A hand-off belongs to a project")

    for label, file in (("shop", "work/shop"), ("blog", "work/blog"), ("Archive", "archive/work/blog")):
        choose(page, "file", label)
        press(page, "Save")
        expect(row(page, "Refunds").locator(".file")).to_have_attribute("title", file)
        assert vault.get(entry.id).kind == "hand-off"
        press(row(page, "Refunds"), "Edit")


def test_guards_are_tried_before_they_are_saved_and_then_hold(visit, vault):
    page = visit("memories?kind=rule")
    press(page, "New memory")
    memory_text(page).fill("Use pnpm")
    guards, command, outcome = (
        page.get_by_label("Guards"),
        page.get_by_label("Try a command"),
        page.locator(".trial p"),
    )

    guards.fill("npm install && ls")
    command.fill("cd web && npm ci")
    command.press("Enter")
    expect(outcome).to_contain_text("is not one command")
    guards.fill("npm install")
    expect(outcome).to_contain_text("It passes")
    guards.fill("npm install\nnpm ci")
    expect(outcome).to_have_text("Caught by npm ci.")
    assert vault.entries() == []
    press(page, "Save")

    expect(row(page, "pnpm").locator(".trigger")).to_have_text(["npm install", "npm ci"])
    press(page, "Details")
    command.fill("pnpm")
    assert "Use pnpm" in vault.session("s").before(command="cd web && npm ci")
    expect(row(page, "pnpm")).to_contain_text("recalled once")
    page.keyboard.type(" install")
    expect(command).to_have_value("pnpm install")
    expect(outcome).to_contain_text("It passes")
    page.get_by_role("button", name="Remove the guard npm ci").press("Enter")
    expect(row(page, "pnpm").locator(".trigger")).to_have_text(["npm install"])
    expect(page.get_by_role("button", name="Edit")).to_be_focused()


def test_an_edit_sets_paths_and_spares_a_guard_that_came_meanwhile(visit, vault):
    entry = vault.add("Never migrate prod", guards=["migrate.sh prod"])
    page = visit()
    press(page, "Edit")
    page.get_by_label("Guards").fill("alembic upgrade")
    page.get_by_text("Cues, paths and title").click()
    page.get_by_label("Paths").fill("db/**")
    vault.update(entry.id, guards=["migrate.sh prod", "flyway migrate"])

    press(page, "Save")

    expect(row(page, "prod").locator(".trigger")).to_have_count(3)
    assert set(vault.get(entry.id).guards) == {"alembic upgrade", "flyway migrate"}
    assert vault.get(entry.id).paths == ("db/**",)


def test_a_rule_in_the_agents_words_says_that_it_holds_nothing_until_it_is_made_yours(visit, vault):
    learn(vault, "Use pnpm", rule=True, guards=("npm ci",), quote="I will use pnpm", said_by="assistant")
    page = visit()
    expect(page.locator(".entry .caution")).to_have_text(["Holds nothing now", "Given only as a note"])
    assert not vault.session("s").before(command="npm ci")

    press(page, "Details")
    press(page, "Make it my rule")

    expect(page.locator(".entry .caution")).to_have_count(0)
    assert "Use pnpm" in vault.session("s").before(command="npm ci")


def test_a_habits_occasions_lead_to_their_sessions_which_list_it(visit, vault):
    occasions = (Occasion("a", vault.now(), "plan first"), Occasion("b", vault.now(), "show me a plan"))
    learn(vault, "Show a plan first", habit=True, occasions=occasions)
    learn(vault, "Owns a canoe", learned_in="other")
    page = visit()

    press(row(page, "asked 2 times"), "Details")
    expect(page.locator(".occasions q")).to_have_text(["plan first", "show me a plan"])
    page.get_by_role("link", name="See the session").last.click()

    expect(page.get_by_role("list", name="Learned here").locator(".prose")).to_have_text(
        ["Show a plan first"]
    )


def test_a_projects_linked_note_is_asked_about_in_its_project(visit, vault, shop):
    (shop / "NOTES.md").write_text("Staging listens on port 3080")
    vault.links.add(shop / "NOTES.md")
    page = visit("memories?linked=true")

    press(page, "Details")
    page.get_by_role("link", name="Why is it not recalled?").click()
    say(page, "which port does staging listen on?")

    expect(page.locator(".answer")).to_contain_text("It would be recalled")
    expect(page.get_by_label("Working in").locator(":checked")).to_have_text("shop")
    page.get_by_label("Working in").select_option(label="No project")
    page.get_by_role("link", name="Ask in shop").click()
    expect(page.locator(".answer")).to_contain_text("It would be recalled")


def test_each_turn_shows_the_words_that_it_was_given_then(visit, vault, shop):
    vault.add("Use pnpm", rule=True)
    with vault.session("s", workspace=shop) as session:
        session.brief("Hello there")
        session.capture("Hello there", "Hello.")
        port = vault.add("Staging listens on port 3080", paths=["deploy.yml"])
        session.brief("Fix the deploy")
        session.before(path=str(shop / "deploy.yml"))
        session.capture("Fix the deploy", "Done.")
    vault.update(port.id, "Staging listens on port 4000")
    page = visit("sessions?id=s")
    first, second = page.locator(".turn").first, page.locator(".turn").last

    expect(first.locator("summary")).to_have_text(["At the start: 1 memory"])
    second.get_by_text("With a file: 1 memory").click()
    expect(second.locator("details[open] li")).to_have_text("Staging listens on port 3080Changed since")
    vault.forget(port.id)
    expect(second.locator("details[open] li")).to_have_text("Staging listens on port 3080Deleted since")
    vault.forget(port.id, purge=True)
    expect(page.locator("main")).not_to_contain_text("3080")


def test_a_session_with_no_kept_turn_shows_its_hold_whose_guard_goes_in_one_step(visit, vault):
    rule = vault.add("Use pnpm", guards=["npm install", "npm ci"])
    with vault.session("s") as session:
        session.brief("Add zod")
        session.before(command="npm install zod")
    learn(vault, "Validation is done with zod", learned_in="s")
    page = visit("sessions")

    page.get_by_role("link", name="1 command held").click()
    expect(page.locator(".turn")).to_contain_text("A turn that was not kept")
    expect(page.locator(".turn summary")).to_have_count(2)
    expect(short_row(page, "Validation")).to_be_visible()
    press(short_row(page, "npm install"), "Remove this guard")
    expect(short_row(page, "npm install")).to_contain_text("The guard is removed")
    assert (vault.get(rule.id).guards, vault.get(rule.id).kind) == (("npm ci",), "rule")

    press(page, "Erase this session")
    answer(page, "Erase")
    expect(message(page)).to_contain_text("Erased for good")
    expect(page.get_by_text("No sessions yet")).to_be_visible()


def test_with_guards_switched_off_a_rule_says_that_it_holds_nothing(visit, open_vault, monkeypatch):
    monkeypatch.setenv("MEMVAULT_GUARDS", "false")
    vault = open_vault()
    vault.add("Use pnpm", guards=["npm ci"])

    with Panel(vault) as panel:
        expect(visit(url=f"{panel.url}#memories").locator(".entry")).to_contain_text("Holds nothing now")
