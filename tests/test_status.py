"""`memvault status` says on one screen what memory has done and what it needs; `--help` leads with the basics."""

import json

import pytest

from tests.projects.repositories import repository
from tests.support.programs import memvault
from vault.entries.change import Author
from vault.settings import settings_path

DAY = 86_400


@pytest.fixture
def shop(home):
    return repository(home / "shop", "git@github.com:acme/shop.git", {"MEMORY.md": "Tests need Docker"})


def status(folder, shop, *options):
    return memvault("status", "--dir", folder, *options, cwd=shop).stdout


def test_it_tells_what_was_learned_from_where_what_waits_and_what_is_open(vault, folder, shop):
    with vault.session("s1", workspace=shop, agent="codex") as session:
        session.capture("Remember: never run migrations against prod", "Noted.")
        session.capture("Add refunds to the checkout", "Still to do: refund.ts")
    own = vault.add("Lives in Oslo")
    with vault.change(Author("learn", "auto")) as draft:
        draft.update(own.id, text="Lives in Bergen")
        draft.add("Is from long ago", created=vault.now() - 9 * DAY, updated=vault.now() - 9 * DAY)
        draft.add("The logo is shipped", draft.work_file(str(shop)), learned_in="s0", done=True)

    said = status(folder, shop)

    expected = [
        "1 rule in 7 days",
        "migrations",
        "codex",
        "1 review",
        "1 turn to learn from",
        "refund.ts",
        "0 of 400,000",
    ]
    assert [words for words in (*expected, "memvault link ~/shop/MEMORY.md") if words not in said] == []
    assert [words for words in ("Failing", "long ago", "logo") if words in said] == []
    assert json.loads(status(folder, shop, "--json"))["learned"] == {"rule": 1}


def test_what_is_failing_comes_first_with_its_fix(vault, folder, shop):
    vault.failures.set("sync", "The remote refused the key.", "Run `ssh-add`.")
    settings_path().write_text("keep_apart = 3")

    first, second, *rest = status(folder, shop).splitlines()

    assert first.split(maxsplit=1) == ["Failing", "The remote refused the key. Run `ssh-add`."]
    assert "`keep_apart`" in second
    assert "this folder is kept apart" in rest[0]


def test_it_fits_one_screen_however_much_there_is_and_stored_text_stays_text(vault, folder, shop):
    with vault.change(Author("learn", "auto")) as draft:
        for number in range(60):
            draft.add(f"Fact {number} \x1b[2J " + "and so\non " * 100)
            draft.add(
                f"Work {number} " + "goes on " * 100, draft.work_file(str(shop)), learned_in=f"s{number}"
            )
    for number in range(20):
        vault.failures.set(f"thing {number}", "It fails.")

    said = status(folder, shop)

    assert sum(len(line) // 100 + 1 for line in said.splitlines()) <= 24
    assert "\x1b" not in said


def test_it_leaves_a_vault_that_is_not_there_yet_uncreated(home, shop):
    assert "0 entries" in status(home / "new", shop)
    assert not (home / "new").exists()


def test_help_leads_with_the_few_commands_that_most_people_need():
    listed = memvault("--help").stdout.partition("Most used:\n")[2].partition("\n\n")[0]

    names = [line.split()[0] for line in listed.splitlines() if line[2] != " "]
    assert names[:3] == ["install", "status", "add"]
    assert len(names) <= 8
