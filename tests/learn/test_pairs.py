"""Which entries consolidation compares in a vault too large to compare whole."""

from tests.support.files import save
from vault import Settings
from vault.learn.consolidate import pairs
from vault.text.dates import SECONDS_A_DAY


def test_a_run_seeks_likes_for_some_entries_and_comes_to_all_within_days(folder, open_vault, monkeypatch):
    monkeypatch.setattr(pairs, "SOUGHT", 2)
    now = [1_800_000_000.0]
    subjects = ("heron", "walnut", "granite", "violin", "comet", "saffron", "tundra", "lantern")
    save(folder / "MEMORY.md", *(f"{word} {word}x {word}y {n}" for word in subjects for n in (1, 2)))
    vault = open_vault(clock=lambda: now[0], settings=Settings(embeddings=False))
    vault.entries()
    now[0] += 60
    vault.add("lantern lanternx lanterny 3")

    found = []
    for _ in range(8):
        found.append({one.text.split()[0] for one, _ in pairs.similar_entries(vault.learning._services)})
        now[0] += SECONDS_A_DAY

    assert all("lantern" in day and len(day) <= 4 for day in found)
    assert set().union(*found) == set(subjects)
