"""Giving a benchmark's vault what one in daily use has besides its notes."""

from pathlib import Path

from bench.prose import notes
from vault import Vault
from vault.entries.change import Author

RULES, HAND_OFFS = 50, 500


def furnish(vault: Vault, workspace: Path) -> None:
    """Add rules, each with a guard; as many notes about files; and one project's hand-offs."""
    with vault.change() as draft:
        for number, text in enumerate(notes(RULES, 6)):
            draft.add(
                f"Never run tool{number} with --force. {text}", rule=True, guards=(f"tool{number} --force",)
            )
        for number, text in enumerate(notes(RULES, 7)):
            draft.add(text, paths=(f"src/part{number}/**",))
    with vault.change(Author("learn", "auto")) as draft:
        for number, text in enumerate(notes(HAND_OFFS, 8)):
            draft.add(text, draft.work_file(str(workspace)), learned_in=f"session-{number}")
