"""Real Prettier and mdformat, run over a vault's files."""

import shutil
import subprocess

import mdformat
import pytest

from tests.support.files import Hermes, ids, retype, save, texts
from tests.support.programs import from_npm, on_path
from vault.entries.change import Author

TABLE = "| Host | Owner |\n| ---- | ----- |\n| db-1 | Mira  |"
ENTRIES = [
    "Staging listens on port 3080",
    TABLE,
    "Deploys go out on Tuesdays, once the nightly build is green and somebody from support has had a look",
    "Notice is set by § 622 of the civil code",
    "> Measure twice, cut once",
    "3 people are on call\nand they swap on Mondays",
    "喜欢绿茶",
    "住在海边",
    "Bins go out on Thursday",
]


def prettier(*options):
    def run(path):
        command = [on_path("node"), from_npm("prettier/bin/prettier.cjs"), "--no-config", "--write", *options]
        subprocess.run([*command, path.name], cwd=path.parent, check=True, capture_output=True)

    return run


def with_mdformat(wrap):
    return lambda path: mdformat.file(path, options={"wrap": wrap}, extensions={"gfm"})


FORMATTERS = {
    "prettier": prettier(),
    "prettier, rewrapping": prettier("--prose-wrap", "always"),
    "mdformat": with_mdformat("keep"),
    "mdformat, rewrapping": with_mdformat(40),
    "mdformat, unwrapping": with_mdformat("no"),
}


def words(vault):
    return ["".join(text.split()) for text in texts(vault)]


@pytest.mark.parametrize("formatter", FORMATTERS.values(), ids=FORMATTERS)
def test_entries_answer_after_a_formatter_and_one_step_repairs_the_file(formatter, folder, vault, open_vault):
    path = folder / "MEMORY.md"
    save(path, *ENTRIES)
    before, wanted = ids(vault), words(vault)

    formatter(path)
    damaged = path.read_bytes()

    assert (ids(vault), words(vault), vault.reviews()) == (before, wanted, [])
    assert "memvault repair" in open_vault().problems()[0]
    assert path.read_bytes() == damaged
    assert open_vault().repair() == ["MEMORY.md"]
    assert path.read_text("utf-8").splitlines().count("§") == len(ENTRIES) - 1
    formatter(path)
    assert (ids(vault), words(vault), vault.problems()) == (before, wanted, [])


@pytest.mark.parametrize("name", ["prettier", "mdformat"])
def test_what_we_write_is_not_damaged_by_a_formatter(name, folder, vault):
    for text in ENTRIES:
        vault.add(text)

    FORMATTERS[name](folder / "MEMORY.md")

    assert (texts(vault), vault.problems()) == (ENTRIES, [])


@pytest.mark.parametrize("kept", ["the sidecar", "nothing"])
def test_a_clone_of_a_rewrapped_file_has_its_entries(kept, folder, vault, open_vault):
    notes = [f"Server {name} is in rack {n}" for n, name in enumerate("abcdefghijkl")]
    save(folder / "MEMORY.md", *notes)
    vault.entries()
    vault.close()
    shutil.rmtree(folder / ".memvault")
    if kept == "nothing":
        (folder / "memories.index.json").unlink()

    with_mdformat("no")(folder / "MEMORY.md")

    assert texts(open_vault()) == notes


def test_edits_made_in_the_same_save_and_our_next_write_are_kept(folder, vault):
    save(folder / "MEMORY.md", "Port is 80", "Likes tea", "Is tall", "Owns a canoe")
    before = ids(vault)
    save(folder / "MEMORY.md", "Port is -80", "Likes tea", "Is tall", "Owns a canoe", "Keeps bees")
    with_mdformat("no")(folder / "MEMORY.md")

    vault.forget(before[1])

    assert texts(vault) == ["Port is -80", "Is tall", "Owns a canoe", "Keeps bees"]
    assert (ids(vault)[0], vault.problems()) == (before[0], [])


@pytest.mark.parametrize("added", [" § 4 applies", ", and § marks a section", " (§ a, § b)"])
def test_a_section_sign_typed_into_an_entry_is_no_damage(added, folder, vault):
    save(folder / "MEMORY.md", "See the lease", "Likes tea")
    vault.entries()

    retype(folder / "MEMORY.md", "lease", "lease" + added)

    assert (texts(vault), vault.problems()) == (["See the lease" + added, "Likes tea"], [])


@pytest.mark.parametrize("name", ["prettier", "mdformat"])
def test_a_project_file_keeps_its_project(name, folder, vault):
    path = folder / "projects" / "shop.md"
    save(
        path,
        "---\nworkspace: ~/code/_tea_ shop\nrepository: example.org/tea/shop\n---\nUses pnpm",
        "Ships on Monday",
    )
    before = vault.entries(), vault.projects()

    FORMATTERS[name](path)

    assert (vault.entries(), vault.projects()) == before
    vault.repair()
    assert path.read_text("utf-8").startswith("---\nworkspace: ~/code/_tea_ shop\nrepository:")


def test_a_repair_gives_hermes_its_entries_back(tmp_path, open_vault):
    hermes = Hermes(tmp_path / "hermes")
    save(hermes.folder / "MEMORY.md", *ENTRIES)
    vault = open_vault(hermes.folder)
    with_mdformat("no")(hermes.folder / "MEMORY.md")

    vault.repair()

    assert hermes.run("result = [store.remove('memory', 'Bins')['success'], store.memory_entries]") == [
        True,
        ENTRIES[:-1],
    ]


@pytest.mark.parametrize("formatter", FORMATTERS.values(), ids=FORMATTERS)
def test_a_formatter_does_not_make_a_models_words_the_users(formatter, folder, vault):
    text = f"{ENTRIES[2]} at *every* build_step\nand at the logs\n* twice"
    with vault.change(Author("learn", "auto")) as draft:
        draft.add(text, quote="we ship on Tuesdays")

    formatter(folder / "MEMORY.md")

    [entry] = vault.entries()
    assert entry.text == (folder / "MEMORY.md").read_text("utf-8").strip() != text
    assert (entry.owner, entry.quote) == ("auto", "we ship on Tuesdays")
