"""What links and finding the project cost: `python -m bench.links [FILES...]`."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from bench.prose import notes, questions
from bench.tables import print_table
from vault import Vault
from vault.entries.project import Project
from vault.projects.finder import ProjectFinder
from vault.system.processes import module_command

_BLOCKS_A_FILE = 5
_FILES_A_FOLDER = 50
_QUESTIONS = 60


def write_notes(top: Path, files: int) -> list[str]:
    """A folder of notes as Obsidian keeps them; gives back their blocks."""
    texts = notes(files * _BLOCKS_A_FILE, seed=1)
    for number in range(files):
        path = top / f"topic {number // _FILES_A_FOLDER}" / f"note {number}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        bullets = "".join(f"- {text}\n" for text in texts[number::files])
        path.write_text(f"---\ntags: [kept]\n---\n## Details\n{bullets}", "utf-8")
    return texts


def milliseconds(work: Callable[[], object]) -> float:
    """How long one call takes."""
    started = time.perf_counter()
    work()
    return (time.perf_counter() - started) * 1000


def link_row(root: Path, files: int) -> list[str]:
    """Every figure for one linked folder, with the same blocks in a vault's own file beside it."""
    texts = write_notes(top := root / f"notes-{files}", files)
    asked = questions(texts, _QUESTIONS)
    (plain := root / f"vault-{files}").mkdir()
    (plain / "MEMORY.md").write_text("\n§\n".join(texts), "utf-8")
    with Vault(plain) as vault:
        own = warm_recall(vault, asked)
    with Vault(root / f"linking-{files}") as vault:
        vault.add("Owns a canoe")
        linking = milliseconds(lambda: vault.links.add(top))
        linked = warm_recall(vault, asked)
        edits = [edited_recall(vault, top / "topic 0" / "note 0.md", question) for question in asked[:5]]
    command = module_command("vault", "recall", asked[0], "--dir", str(vault.folder))
    whole = median(
        milliseconds(lambda: subprocess.run(command, check=True, capture_output=True)) for _ in range(3)
    )
    vault.links.remove(top)
    figures = (f"{linked:.1f}", f"{linked / own:.2f}", f"{median(edits):.0f}", f"{whole:.0f}")
    return [f"{files:,}", f"{len(texts):,}", f"{linking:,.0f}", *figures]


def warm_recall(vault: Vault, asked: list[str]) -> float:
    """The median of recalls in a vault that stays open."""
    vault.warm()
    return median(milliseconds(partial(vault.recall, question)) for question in asked)


def edited_recall(vault: Vault, note: Path, question: str) -> float:
    """The first recall after a save."""
    with note.open("a", encoding="utf-8") as file:
        file.write(f"- Somebody asked: {question}\n")
    return milliseconds(lambda: vault.recall(question))


def project_row(root: Path, count: int) -> list[str]:
    """Finding the project from deep in a worktree, among this many project files."""
    finder, projects = ProjectFinder(root), dict[str, Project]()
    for number in range(count):
        git(root, "init", top := root / f"code-{count}" / f"app{number}")
        git(top, "commit", "--allow-empty", "-m", str(top))
        if number % 2:
            git(top, "remote", "add", "origin", f"git@example.com:team/app{number}.git")
        projects.update([finder.file_for(projects, str(top))])
    git(top, "worktree", "add", "--detach", tree := top.with_name("fix"))
    (here := tree / "apps" / "web" / "src").mkdir(parents=True)
    took = median(milliseconds(lambda: finder.in_reach(projects, str(here))) for _ in range(200))
    return [f"{count:,}", f"{took:.2f}"]


def git(folder: Path, *arguments: object) -> None:
    """Run git as a made-up user."""
    command = ["git", "-c", "user.name=Bench", "-c", "user.email=bench@example.com", *map(str, arguments)]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


def main() -> None:
    """Print both tables, with settings of their own."""
    with TemporaryDirectory() as scratch:
        root = Path(scratch)
        os.environ["MEMVAULT_CONFIG"] = str(root / "settings.toml")
        print_table(
            ["Project files", "Finding the project, ms"], (project_row(root, n) for n in (1, 20, 200))
        )
        header = ["Files", "Blocks", "`link`, ms", "Warm recall, ms", "Against the same in the vault"]
        header += ["After an edit, ms", "`memvault recall`, ms"]
        print_table(header, (link_row(root, int(files)) for files in sys.argv[1:] or ["50", "5000"]))


if __name__ == "__main__":
    main()
