"""Three machines make random changes and sync in random order, and some syncs are killed.

`SYNC_SEEDS=200` runs more seeds.
"""

import os
import random
import re
from collections import Counter
from itertools import count

import pytest

from tests.sync.helpers import edit, files_of, read, write
from tests.sync.kills import sync_until_killed
from vault.entries.change import Author

FILES = ("USER", "MEMORY", "projects/shop")
OUTLINE = "# Notes\n\n## Never\n\n- {}\n\n## Often\n\n- {}\n  - {}\n"
WORDS = [
    "port",
    "deploy",
    "olives",
    "Friday",
    "runner",
    "cache",
    "garden",
    "piano",
    "Lisbon",
    "invoice",
    "kernel",
]
STEPS = 60


class People:
    """Makes changes, and knows which words must survive them. Each text holds a number of its own."""

    def __init__(self, seed, clock):
        self.random, self.clock, self.numbers = random.Random(seed), clock, count()
        self.owed = set()  # the texts that a person wrote, and that no person has changed or deleted
        self.purged = set()
        self.first_text = {}  # of the entry that each text is a wording of
        self.kills = 0

    def text(self, *, human=True, after=None):
        text = f"N{next(self.numbers)} {' '.join(self.random.sample(WORDS, 4))}"
        if after and self.random.random() < 0.7:
            text = f"{text.split()[0]} {after.partition(' ')[2]}"
        self.first_text[text] = self.first_text.get(after, text)
        self.owed -= {after}
        self.owed |= {text} if human else set()
        return text

    def act(self, vault):
        entries = vault.entries(archived=True)
        entry = (
            self.random.choice(entries[:8] if self.random.random() < 0.6 else entries) if entries else None
        )
        changes = [
            self.reword,
            self.reword,
            self.reword_by_hand,
            self.move,
            self.rate,
            self.forget,
            self.purge,
        ]
        actions = [self.add, self.learn, self.rearrange, self.decide, *[self.sync] * 3, *[self.kill] * 3]
        self.random.choice(actions + changes * bool(entry))(vault, entry)

    def add(self, vault, _):
        vault.add(self.text(), file=self.random.choice(FILES))

    def learn(self, vault, entry):
        with vault.change(Author("learn", "auto")) as draft:
            if entry and entry.owner == "auto":
                draft.update(entry.id, text=self.text(human=False, after=entry.text))
            else:
                draft.add(self.text(human=False), self.random.choice(FILES))

    def reword(self, vault, entry):
        vault.update(entry.id, self.text(after=entry.text))

    def reword_by_hand(self, vault, entry):
        edit(vault, entry.text, self.text(after=entry.text), f"{entry.file}.md")

    def rearrange(self, vault, _):
        parts = read(vault, "USER.md").strip().split("\n§\n")
        self.random.shuffle(parts)
        write(vault, "\n§\n".join(parts) + "\n", "USER.md")
        write(vault, re.sub(r"## Often.*", f"## Often {next(self.numbers)}", read(vault), count=1))

    def move(self, vault, entry):
        vault.update(entry.id, file=self.random.choice([*FILES, "ARCHIVE"]))

    def rate(self, vault, entry):
        vault.update(entry.id, importance=self.random.randint(1, 10), tags=self.random.sample(WORDS, 2))

    def forget(self, vault, entry):
        self.owed.discard(vault.forget(entry.id).text)

    def purge(self, vault, entry):
        self.purged.add(vault.forget(entry.id, purge=True).text)

    def decide(self, vault, _):
        for review in [review for review in vault.reviews() if review.source == "sync"][:1]:
            self.owed -= {change.before.text for change in review.edits if change.before}
            vault.accept(review.id)

    def sync(self, vault, _):
        assert not vault.sync.run().offline

    def kill(self, vault, _):
        self.kills += sync_until_killed(vault.folder, self.random.randrange(60), self.clock())


@pytest.mark.parametrize("seed", range(int(os.environ.get("SYNC_SEEDS", "3"))))
def test_they_converge_with_no_persons_words_lost_and_nothing_repeated(joined, clock, seed):
    people, first = People(seed, clock), joined("one")
    write(first, OUTLINE.format(people.text(), people.text(), people.text()))
    write(first, f"{people.text()}\n§\n{people.text()}\n", "USER.md")
    write(first, f"---\nworkspace: ~/shop\n---\n{people.text()}\n", "projects/shop.md")
    first.sync.run()
    vaults = [first, joined("two"), joined("three")]

    for _ in range(STEPS):
        clock.now += 60
        people.act(people.random.choice(vaults))
    for vault in vaults * 2:
        vault.sync.run()

    assert people.kills
    reports = [vault.sync.run() for vault in vaults]
    assert not [report for report in reports if report.files_came or report.files_went]
    assert files_of(vaults[0]) == files_of(vaults[1]) == files_of(vaults[2])
    assert (
        vaults[0].entries(archived=True)
        == vaults[1].entries(archived=True)
        == vaults[2].entries(archived=True)
    )
    live = Counter(entry.text for entry in first.entries(archived=True))
    # A purge takes every wording of its entry along, also one that another machine made meanwhile.
    erased = {people.first_text[text] for text in people.purged}
    assert {text for text in people.owed if people.first_text[text] not in erased} - live.keys() == set()
    assert [text for text, times in live.items() if times > 1] == []
    assert live.keys() & people.purged == set()
    assert live.keys() <= people.first_text.keys()
