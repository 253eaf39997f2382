"""Hand-offs lie in `work/`, beside their project's file."""

from tests.projects.repositories import repository
from vault.entries.change import Author


def leave_hand_off(vault, workspace, text="Still to do: refund.ts"):
    with vault.change(Author("learn", "auto"), upkeep=True) as draft:
        return draft.add(text, draft.work_file(str(workspace)), agent="codex", branch="refunds")


def test_a_hand_off_is_seen_only_in_its_project_even_one_with_no_notes(vault, home, open_vault):
    shop = repository(home / "shop", "https://example.org/acme/shop")
    blog = repository(home / "blog", "https://example.org/acme/blog")

    hand_off = leave_hand_off(vault, shop)

    again = open_vault(vault.folder)
    entry = again.get(hand_off.id)
    assert (entry.kind, entry.file, entry.agent) == ("hand-off", "work/shop", "codex")
    assert again.scope(again.situation(workspace=shop))(entry)
    assert not again.scope(again.situation(workspace=blog))(entry)


def test_a_bare_undo_passes_over_a_hand_off(vault, home):
    vault.add("Owns a canoe")
    hand_off = leave_hand_off(vault, repository(home / "shop", "https://example.org/acme/shop"))

    vault.undo()

    assert [entry.id for entry in vault.entries(hand_offs=True)] == [hand_off.id]


def test_hand_offs_are_listed_only_on_request(vault, home):
    hand_off = leave_hand_off(vault, repository(home / "shop", "https://example.org/acme/shop"))

    assert vault.entries() == []
    assert vault.entries(hand_offs=True) == vault.entries(file="work/shop") == [vault.get(hand_off.id)]
