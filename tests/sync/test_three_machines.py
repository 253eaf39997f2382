"""Three machines make random changes and sync in random order, through every mishap that sync is to survive.

Syncs are killed, backups restored, old buffers saved, and the remote renamed and made anew. The clocks disagree
by days, the same words are typed in several places, and one machine starts on the last release.
`SYNC_SEEDS=200` runs more seeds.
"""

import os
import random
import re
import shutil
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count

import pytest

from tests.sync.helpers import all_history, back_up, files_of, git, read, restore, write
from tests.sync.kills import sync_until_killed
from tests.sync.last_release import LastRelease
from vault import Vault
from vault.entries.change import Author
from vault.entries.location import locate

OUTLINE = "# Notes\n\n## Never\n\n- {}\n\n## Often\n\n- {}\n  - {}\n"
WORDS = ["port", "deploy", "olives", "Friday", "runner", "cache", "garden", "piano", "Lisbon", "invoice"]
# A place is everywhere, a project or a person. Two of the projects want the same file name.
PROJECTS = ("~/shop", "~/work/api", "~/own/api")
EVERYWHERE, PERSON = "", "people/telegram-7"
MODEL = Author("learn", "auto")
STEPS = 70


@dataclass(eq=False)
class Machine:
    folder: object
    clock: object
    vault: object = None  # a `Vault`, or the `LastRelease`
    has_joined: bool = False
    backup: object = None
    buffer: tuple = ()
    persons_words: set = field(default_factory=set)

    @property
    def is_old(self):
        return isinstance(self.vault, LastRelease)

    def call(self, name, *arguments, **options):
        if self.is_old:
            return self.vault.call(name, *arguments, **options)
        return getattr(self.vault, name)(*arguments, **options)

    def reopen(self):
        self.vault.close()
        self.vault = Vault(self.folder, clock=self.clock)

    def note(self, entry):
        """An entry's words and its place."""
        location = locate(entry.file)
        if not location.project_file:
            return entry.text, PERSON if location.person else EVERYWHERE
        return entry.text, re.search("workspace: (.*)", read(self, f"{location.project_file}.md"))[1]


class People:
    """Makes changes, and knows what must come of them. Each text holds a number of its own."""

    def __init__(self, seed, remote):
        self.random, self.remote, self.numbers = random.Random(seed), remote, count()
        self.first = {}  # for each note that was ever written, the first wording of its entry
        self.owed = set()  # the notes that a person wrote, and that no person has changed or deleted
        self.retired = set()  # those that a person has
        self.purged, self.hand_offs = set(), set()
        self.reviewed = set()  # the texts that a review has shown
        self.mishaps = Counter()

    def written(self, place, *, human=True, after=None, text=None):
        if not text:
            text = f"N{next(self.numbers)} {' '.join(self.random.sample(WORDS, 4))}"
            if after and self.random.random() < 0.7:
                text = f"{text.split()[0]} {after[0].partition(' ')[2]}"
        self.first[text, place] = self.first.get(after, (text, place))
        self.owed = self.owed - {after} | ({(text, place)} if human else set())
        self.retired |= {after} if after and human else set()
        return text

    def act(self, machine):
        entries = [e for e in machine.call("entries", archived=True) if not locate(e.file).person]
        actions = [self.add, self.add, self.upgrade, *[self.sync] * 3]
        if entries:
            actions += [
                self.reword,
                self.reword,
                self.reword_by_hand,
                self.move,
                self.rate,
                self.forget,
                self.purge,
            ]
        if not machine.is_old:
            actions += [self.learn, self.hand_off, self.rearrange, self.decide, self.repeat, self.repeat]
            actions += [self.back_up, self.restore, self.restore, self.save_buffer, self.sync]
            actions += [self.kill, self.kill, self.rename_branch, self.make_remote_anew] * machine.has_joined
        entry = (
            self.random.choice(entries[:8] if self.random.random() < 0.6 else entries) if entries else None
        )
        action = self.random.choice(actions)
        print(machine.folder.name, action.__name__, entry and entry.text)
        action(machine, entry)
        self.see_reviews(machine)

    def see_reviews(self, machine):
        for review in () if machine.is_old else machine.vault.reviews():
            shown = [e for edit in review.edits for e in (edit.before, edit.after)]
            self.reviewed |= {e.text for e in (*shown, *map(machine.vault.lookup, review.wordings)) if e}

    def add(self, machine, _, place=None, text=None):
        place = self.random.choice([EVERYWHERE] * 3 + [*PROJECTS]) if place is None else place
        where = {"workspace": place} if place else {"file": self.random.choice(["USER", "MEMORY"])}
        machine.call("add", self.written(place, text=text), **where)

    def repeat(self, machine, _):
        """Type words that some machine has, or had, in another place."""
        # A purge does take along the hand-offs that quote it.
        text = self.random.choice(sorted({text for text, _ in self.first} - self.hand_offs))
        place = self.random.choice([EVERYWHERE, PERSON, *PROJECTS])
        if place == PERSON:
            machine.persons_words.add(machine.vault.add(text, file=PERSON).text)
        elif (text, place) not in self.first:
            self.add(machine, None, place, text)

    def learn(self, machine, entry):
        with machine.vault.change(MODEL) as draft:
            if entry and entry.owner == "auto":
                note = machine.note(entry)
                draft.update(entry.id, text=self.written(note[1], human=False, after=note))
            else:
                draft.add(self.written(EVERYWHERE, human=False))

    def hand_off(self, machine, _):
        place = self.random.choice(PROJECTS)
        with machine.vault.change(MODEL, upkeep=True) as draft:
            self.hand_offs.add(draft.add(self.written(place), draft.work_file(place)).text)

    def reword(self, machine, entry):
        note = machine.note(entry)
        machine.call("update", entry.id, self.written(note[1], after=note))

    def reword_by_hand(self, machine, entry):
        note, file = machine.note(entry), f"{entry.file}.md"
        write(machine, read(machine, file).replace(entry.text, self.written(note[1], after=note)), file)

    def rearrange(self, machine, _):
        if (machine.folder / "USER.md").exists():
            parts = read(machine, "USER.md").strip().split("\n§\n")
            self.random.shuffle(parts)
            write(machine, "\n§\n".join(parts) + "\n", "USER.md")
        if (machine.folder / "MEMORY.md").exists():
            write(machine, re.sub(r"## Often.*", f"## Often {next(self.numbers)}", read(machine), count=1))

    def move(self, machine, entry):
        files = ["ARCHIVE"] if machine.note(entry)[1] else ["USER", "MEMORY", "ARCHIVE"]
        machine.call("update", entry.id, file=self.random.choice(files))

    def rate(self, machine, entry):
        machine.call(
            "update", entry.id, importance=self.random.randint(1, 10), tags=self.random.sample(WORDS, 2)
        )

    def forget(self, machine, entry):
        self.owed.discard(note := machine.note(entry))
        self.retired.add(note)
        machine.call("forget", entry.id)

    def purge(self, machine, entry):
        self.purged.add(machine.note(entry))
        machine.call("forget", entry.id, purge=True)

    def decide(self, machine, _):
        for review in sorted(machine.vault.reviews(), key=lambda review: review.source != "purge")[:1]:
            self.see_reviews(machine)
            shown = [edit.before for edit in review.edits] + [*map(machine.vault.lookup, review.wordings)]
            keep = self.random.choice(review.wordings or [""])
            self.owed -= {machine.note(entry) for entry in shown if entry and entry.id != keep}
            machine.vault.accept(review.id, keep=keep)

    def sync(self, machine, _=None):
        """Gives back whether the remote now has all that the machine has."""
        if machine.is_old:
            report = (
                machine.call("sync.run") if machine.has_joined else machine.call("sync.start", self.remote)
            )
            assert "upgrade memvault" in getattr(report, "error", "upgrade memvault")
        else:
            report = (
                machine.vault.sync.run() if machine.has_joined else machine.vault.sync.start(str(self.remote))
            )
            assert not report.offline
        machine.has_joined = True
        self.see_reviews(machine)
        return not machine.is_old and not report.waiting

    def kill(self, machine, _):
        self.mishaps["kill"] += sync_until_killed(machine.folder, self.random.randrange(70), machine.clock())

    def upgrade(self, machine, _):
        if machine.is_old and self.random.random() < 0.5:
            machine.reopen()

    def back_up(self, machine, _):
        machine.vault.close()  # or reading its databases from this process would drop SQLite's locks
        machine.backup = back_up(machine, machine.folder.with_name(f"backup-{next(self.numbers)}"))
        machine.reopen()
        machine.buffer = [(name, data) for name, data in files_of(machine).items() if name == "MEMORY.md"]

    def restore(self, machine, _):
        """Restore an earlier backup, which has no `.git`. Only what was never sent would go with the files."""
        if not (machine.backup and self.sync(machine)):
            return self.back_up(machine, None)
        machine.vault.close()
        private = self.random.choice(["restored", "kept", "deleted"])
        restore(machine.backup, machine.folder, private)
        machine.persons_words = set()
        if private != "kept" and self.random.random() < 0.3:
            shutil.rmtree(machine.folder / ".git")
            machine.has_joined = False
        machine.reopen()
        self.mishaps["restore"] += 1
        print("  private folder:", private, machine.has_joined)
        return self.sync(machine)

    def save_buffer(self, machine, _):
        """Save an editor's old copy, if that has words which were purged since."""
        for name, data in machine.buffer:
            if any(text.encode() in data for text, place in self.purged if not place) and self.sync(machine):
                before = all_history(self.remote)
                had = {e.text for e in machine.vault.entries(file="MEMORY")}
                write(machine, data.decode(), name)
                self.sync(machine)
                back = {text for text, place in self.purged if not place and text.encode() in data} - had
                assert [t for t in back if all_history(self.remote).count(t) > before.count(t)] == []
                # A hand edit wins, so what the copy lacks and no review offers back is deleted.
                self.owed -= {(text, EVERYWHERE) for text in had if text.encode() not in data}
                self.reviewed |= {text for text, _ in self.first if text.encode() in data}
                machine.buffer = ()
                self.mishaps["buffer"] += 1

    def rename_branch(self, *_):
        if git(self.remote, "rev-parse", "--quiet", "--verify", "HEAD", check=False):
            git(self.remote, "branch", "--move", f"branch-{next(self.numbers)}")
            self.mishaps["rename"] += 1

    def make_remote_anew(self, machine, _):
        shutil.rmtree(self.remote)
        git(self.remote.parent, "init", "--bare", self.remote.name)
        if self.random.random() < 0.5:
            shutil.rmtree(machine.folder / ".git")
            machine.has_joined = False
        self.mishaps["anew"] += 1

    def settle(self, machines):
        """Sync until nothing moves, answering each review that holds something back or asks about purged words."""
        for machine in machines:
            machine.reopen()
        for _ in range(6):
            before = git(self.remote, "show-ref", check=False)
            for machine in machines:
                while not self.sync(machine) or any(
                    review.source == "purge" for review in machine.vault.reviews()
                ):
                    self.decide(machine, None)
            if git(self.remote, "show-ref") == before:
                return
        pytest.fail("they never came to rest")


@pytest.fixture
def machines(tmp_path, clock, last_release):
    skews = {"one": 0, "two": -3 * 86_400, "three": 5 * 86_400}
    made = [Machine(tmp_path / name, lambda skew=skew: clock() + skew) for name, skew in skews.items()]
    made[0].vault = LastRelease(last_release, made[0].folder, made[0].clock)
    for machine in made[1:]:
        machine.folder.mkdir()
        machine.vault = Vault(machine.folder, clock=machine.clock)
    yield made
    for machine in made:
        with suppress(Exception):
            machine.vault.close()


@pytest.mark.parametrize("seed", range(int(os.environ.get("SYNC_SEEDS", "4"))))
def test_no_words_are_lost_nothing_purged_returns_and_nothing_changes_its_place(
    machines, remote, clock, seed
):
    people, first = People(seed, remote), machines[0]
    write(first, OUTLINE.format(*(people.written(EVERYWHERE) for _ in range(3))))
    write(first, f"{people.written(EVERYWHERE)}\n§\n{people.written(EVERYWHERE)}\n", "USER.md")
    write(first, f"---\nworkspace: ~/shop\n---\n{people.written('~/shop')}\n", "projects/shop.md")
    people.sync(first)

    for step in count():
        if step >= STEPS and people.mishaps.total():
            break
        clock.now += 60
        people.act(people.random.choice(machines))
    people.settle(machines)

    shared = [
        {n: data for n, data in files_of(m).items() if re.match(r"(?!people/).*\.md", n)} for m in machines
    ]
    assert shared[0] == shared[1] == shared[2]
    entries = [
        [e for e in m.vault.entries(archived=True, hand_offs=True) if e.file != PERSON] for m in machines
    ]
    assert entries[0] == entries[1] == entries[2]
    live = Counter(map(first.note, entries[0]))
    # A purge takes every wording of its entry along, also one that another machine made meanwhile.
    erased = {people.first[note] for note in people.purged}
    assert {note for note in people.owed if people.first[note] not in erased} - live.keys() == set()
    assert live.keys() & people.purged == set()
    assert live.keys() - people.first.keys() == set()
    # Words that two places had may come back from a backup that is older than their machine's first sync.
    places = Counter(text for text, _ in people.first)
    back = {note for note in live.keys() & people.retired if places[people.first[note][0]] == 1}
    assert {note for note in back if note[0] not in people.reviewed} == set()
    assert [note for note, times in live.items() if times > 1] == []
    for machine in machines:
        assert machine.persons_words <= {
            entry.text for entry in machine.vault.entries() if entry.file == PERSON
        }
    assert "telegram" not in all_history(remote)
