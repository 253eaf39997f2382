"""In a repository, private life comes only when a message bears on it, or when it is pinned."""

import pytest

from tests.projects.repositories import repository
from tests.support.files import save

WORK = ["User's name is Noor", "User is a backend engineer", "User prefers brief replies", "Never force-push"]
PRIVATE = [
    "User takes sertraline 50mg daily for anxiety",
    "User is job searching and has not told their employer",
    "User's wife is pregnant",
    "用户还有三十万房贷",
]


@pytest.fixture
def shop(home):
    return repository(home / "shop", "git@github.com:acme/shop.git")


def held(text):
    return [entry for entry in WORK + PRIVATE if entry in text]


def test_with_no_model_hermess_profile_gives_a_repository_only_how_the_user_works(open_vault, home, shop):
    (home / "hermes" / "memories").mkdir(parents=True)
    (home / "hermes" / "SOUL.md").touch()
    save(home / "hermes" / "memories" / "USER.md", *WORK, *PRIVATE)
    vault = open_vault(home / "hermes" / "memories")

    assert held(vault.opener(workspace=shop)) == WORK
    assert held(vault.recall("fix the lint error", workspace=shop).text) == []
    assert PRIVATE[0] in vault.recall("can I drink on sertraline?", workspace=shop).text
    assert held(vault.opener(workspace=home)) == WORK + PRIVATE


def test_a_pin_and_the_models_word_go_before_the_guess(vault, shop):
    pills, search = (vault.add(text, file="USER") for text in PRIVATE[:2])
    name = vault.add(WORK[0], file="USER")

    vault.update(pills.id, pinned=True)
    with vault.change(upkeep=True) as draft:
        draft.update(search.id, personal=False)
        draft.update(name.id, personal=True)

    assert held(vault.opener(workspace=shop)) == PRIVATE[:2]


def test_a_projects_own_notes_are_its_work_whatever_they_are_about(vault, shop, home):
    vault.add(PRIVATE[0], workspace=shop)
    (shop / "TEAM.md").write_text(PRIVATE[1])
    (home / "me.md").write_text(PRIVATE[2])
    vault.links.add(shop / "TEAM.md")
    vault.links.add(home / "me.md")

    assert held(vault.opener(workspace=shop)) == PRIVATE[:2]


def test_at_work_a_command_or_an_error_does_not_bring_it_up(vault, shop, home):
    vault.add(PRIVATE[0], file="USER", cues=["grep sertraline drugs.csv"])

    def recalled(workspace):
        return held(vault.recall("grep sertraline drugs.csv", moment="command", workspace=workspace).text)

    assert (recalled(shop), recalled(home)) == ([], PRIVATE[:1])
