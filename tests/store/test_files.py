"""Files as people really save them."""

import codecs
import os
import stat
import unicodedata

import pytest

from tests.support.files import all_bytes, ids, retype, save, texts
from tests.support.programs import memvault
from vault import InvalidInput, UnreadableFile
from vault.entries.project import Project

CLEAN = "Café opens at 9\nsecond line\n§\n喜欢绿茶\n§\nthird\n"
ENTRIES = ["Café opens at 9\nsecond line", "喜欢绿茶", "third"]
SAVED_AS = {
    "blank lines": CLEAN.replace("\n§\n", "\n\n§\n\n").encode(),
    "spaces around": CLEAN.replace("§", " \t§  ").encode(),
    "wide and no-break spaces": CLEAN.replace("§", "\u3000§\u00a0").encode(),
    "separator first": f"§\n{CLEAN}".encode(),
    "separator last": f"{CLEAN}§".encode(),
    "separator doubled": CLEAN.replace("§", "§\n§").encode(),
    "CRLF": CLEAN.replace("\n", "\r\n").encode(),
    "CR": CLEAN.replace("\n", "\r").encode(),
    "mixed line ends": CLEAN.replace("\n§", "\r\n§").replace("§\n喜", "§\r喜").encode(),
    "no final newline": CLEAN.rstrip().encode(),
    "UTF-8 BOM": CLEAN.encode("utf-8-sig"),
    "BOM, then separator": f"§\n{CLEAN}".encode("utf-8-sig"),
    "two files with BOMs joined": CLEAN.replace("喜", "\ufeff喜").encode("utf-8-sig"),
    "UTF-16 LE": codecs.BOM_UTF16_LE + CLEAN.replace("\n", "\r\n").encode("utf-16-le"),
    "UTF-16 BE": codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
    "front matter": f"---\ntitle: mine\n---\n{CLEAN}".encode(),
}
UNDECODABLE = {
    "GBK": "喜欢绿茶\n§\n住在海边".encode("gbk"),
    "Windows-1252": "Café".encode("cp1252"),
    "UTF-16 tail": b"first\n" + "appended".encode("utf-16"),
    "UTF-16 without a BOM": "plain".encode("utf-16-le"),
}


@pytest.mark.parametrize("data", SAVED_AS.values(), ids=SAVED_AS)
def test_any_way_of_saving_gives_the_clean_files_entries_and_ids(data, folder, tmp_path, open_vault):
    save(tmp_path / "clean" / "MEMORY.md", *ENTRIES)
    (folder / "MEMORY.md").write_bytes(data)

    vault = open_vault()

    assert texts(vault) == ENTRIES
    assert ids(vault) == ids(open_vault(tmp_path / "clean"))
    assert (folder / "MEMORY.md").read_bytes() == data


@pytest.mark.parametrize("data", SAVED_AS.values(), ids=SAVED_AS)
def test_adding_and_taking_it_back_leaves_every_byte(data, folder, open_vault):
    (folder / "MEMORY.md").write_bytes(data)
    vault = open_vault()

    vault.add("one more\nof two lines")
    assert texts(open_vault()) == [*ENTRIES, "one more\nof two lines"]
    vault.undo()

    assert (folder / "MEMORY.md").read_bytes() == data


def test_new_lines_end_as_the_files_do(folder, vault):
    (folder / "MEMORY.md").write_bytes(b"first\r\n")

    vault.add("second\nline")

    assert (folder / "MEMORY.md").read_bytes() == "first\r\n§\r\nsecond\r\nline\r\n".encode()


@pytest.mark.parametrize("data", UNDECODABLE.values(), ids=UNDECODABLE)
def test_a_file_in_another_encoding_is_named_and_left_alone(data, folder, open_vault):
    (folder / "MEMORY.md").write_bytes(data)
    heard = []
    vault = open_vault(on_problem=heard.append)

    with pytest.raises(UnreadableFile, match=r"MEMORY\.md.*UTF-8"):
        vault.add("anything")
    vault.add("Is vegetarian", file="USER")

    assert texts(vault) == ["Is vegetarian"]
    assert len(heard) == 1
    assert "MEMORY.md" in heard[0]
    assert (folder / "MEMORY.md").read_bytes() == data


def test_a_file_that_turns_unreadable_is_not_taken_for_empty(folder, vault):
    entry = vault.add("喜欢绿茶", importance=8)

    (folder / "MEMORY.md").write_bytes("喜欢绿茶".encode("gbk"))
    assert (texts(vault), len(vault.problems())) == (["喜欢绿茶"], 1)
    save(folder / "MEMORY.md", "喜欢绿茶")

    assert (vault.entries(), vault.problems(), len(vault.log())) == ([entry], [], 1)


@pytest.mark.parametrize("text", ["see §4 of the contract", "§ used like a bullet", "ends in §", "a\n§§\nb"])
def test_a_section_sign_within_a_line_is_text(text, vault, open_vault):
    vault.add("first")
    vault.add(text)

    assert texts(open_vault()) == ["first", text]


def test_a_separator_counts_inside_a_code_fence(folder, vault):
    save(folder / "MEMORY.md", "```\none", "two\n```")

    assert texts(vault) == ["```\none", "two\n```"]


@pytest.mark.parametrize(
    "text", ["one\n§\ntwo", "one\n§", "§\none", "§", "one\r § \rtwo", "", " \n", "a\0b", "\ud800"]
)
def test_text_that_could_not_be_one_entry_is_refused(text, folder, vault):
    with pytest.raises(InvalidInput):
        vault.add(text)

    assert not (folder / "MEMORY.md").exists()


@pytest.mark.parametrize("text", ["# Deploy\n- build\n- ship", "- one\n- two", "---\nkey: value\n---\nbody"])
def test_a_first_entry_that_looks_like_a_document_stays_one_entry(text, folder, vault, open_vault, tmp_path):
    vault.add(text)
    clone = tmp_path / "clone"
    clone.mkdir()
    for name in ("MEMORY.md", "memories.index.json"):
        (clone / name).write_bytes((folder / name).read_bytes())

    assert texts(open_vault()) == texts(open_vault(clone)) == [text]
    retype(folder / "MEMORY.md", text[-3:], text[-3:] + " now")
    assert texts(vault) == [text + " now"]


@pytest.mark.parametrize(
    ("text", "query"),
    [
        (unicodedata.normalize("NFD", "Meets at the café"), "café"),
        ("Lives in New\u00a0York", "New York"),
        ("Uses ＰｏｓｔｇｒｅＳＱＬ", "postgresql"),
        ("Signs with 👩\u200d👩\u200d👧 family", "family"),
        ("کتاب\u200cها را دوست دارد", "کتاب ها"),
        ("周五下午部署测试环境", "部署"),
        ("周五下午部署测试环境", "测试环境部署"),
    ],
)
def test_unusual_spellings_are_stored_intact_and_found_by_the_usual_one(text, query, folder, vault):
    vault.add("Something else entirely")
    vault.add(text)

    assert text.encode() in (folder / "MEMORY.md").read_bytes()
    assert vault.search(query, mode="keyword")[0].entry.text == text


def test_entries_that_open_alike_or_are_identical_have_ids_of_their_own(folder, vault):
    save(folder / "MEMORY.md", "x" * 80 + " one", "x" * 80 + " two", "twin", "twin")

    first = ids(vault)
    vault.forget(first[2])

    assert len(set(first)) == 4
    assert ids(vault) == [first[0], first[1], first[3]]


def test_stray_files_are_ignored(folder, vault):
    for name in (
        "USER.md.bak.1767225600",
        "SOUL.md",
        ".MEMORY.md.swp",
        "MEMORY.md~",
        "a.lock",
        "projects/.#x.md",
    ):
        save(folder / name, "stray")
    save(folder / "projects" / "shop.sync-conflict-20260101-ABC.md", "stray")

    assert (vault.entries(), vault.problems()) == ([], [])


@pytest.mark.posix("symbolic links")
def test_a_symlink_stays_a_symlink_and_its_target_keeps_its_mode(folder, tmp_path, vault):
    target = tmp_path / "dotfiles" / "notes.md"
    save(target, "first")
    target.chmod(0o640)
    (folder / "MEMORY.md").symlink_to(target)

    vault.add("second")

    assert (folder / "MEMORY.md").is_symlink()
    assert target.read_text("utf-8") == "first\n§\nsecond\n"
    assert stat.S_IMODE(target.stat().st_mode) == 0o640
    assert os.listdir(target.parent) == ["notes.md"]  # noqa: PTH208


@pytest.mark.posix("file modes")
def test_files_that_we_create_are_private(tmp_path, open_vault):
    root = tmp_path / "new"
    vault = open_vault(root)
    assert not root.exists()

    vault.add("a note", workspace=tmp_path / "shop")
    vault.warm()
    vault.recall("a note")

    assert [path for path in [root, *root.rglob("*")] if path.stat().st_mode & 0o077] == []
    assert (root / ".memvault" / ".gitignore").read_text() == "*\n"


def test_a_projects_new_identity_joins_its_front_matter_with_the_next_write(folder, vault):
    path = folder / "projects" / "shop.md"
    save(path, "---\n# mine\nWorkspace: /old\ntitle: Shop\n---\nUses pnpm")

    with vault.change() as draft:
        draft.projects["projects/shop"] = Project("~/new", "example.org/shop")
        draft.add("Ships on Monday", "projects/shop")

    assert path.read_text("utf-8").startswith(
        "---\n# mine\nworkspace: ~/new\ntitle: Shop\nrepository: example.org/shop\n---\nUses pnpm\n"
    )


def test_a_leading_date_dates_an_entry_and_stays_in_its_text(folder, vault):
    save(folder / "MEMORY.md", "(2026-05-11) Moved", "(2026-05-12 after lunch) Met", "(2026-13-45) Odd")

    assert [(str(entry.date), entry.text[:5]) for entry in vault.entries()] == [
        ("2026-05-11", "(2026"),
        ("2026-05-12", "(2026"),
        ("None", "(2026"),
    ]


def test_reading_changes_no_markdown_and_recall_no_sidecar(folder, open_vault):
    (folder / "MEMORY.md").write_bytes(SAVED_AS["blank lines"])
    vault = open_vault()
    before = {name: data for name, data in all_bytes(folder).items() if "/" not in name}

    assert vault.recall("when does the café open?")
    vault.opener()
    vault.close()

    assert {name: data for name, data in all_bytes(folder).items() if "/" not in name} == before
    assert open_vault().entries()[0].hits == 1


@pytest.mark.posix("sparse files")
def test_input_past_a_limit_is_refused(folder, vault):
    with pytest.raises(InvalidInput, match="12,000"):
        vault.add("x" * 12_001)
    with pytest.raises(InvalidInput, match="200,000"):
        vault.search("x" * 200_001)
    with (folder / "USER.md").open("wb") as huge:
        huge.truncate(2**40)

    assert "64 MiB" in vault.problems()[0]
    assert vault.recall("y " * 200_000) == []


@pytest.mark.parametrize(
    "file", ["../outside", "projects/../../outside", "projects/", "SOUL", "skills", "projects/con"]
)
def test_only_memory_files_can_be_written(file, vault):
    with pytest.raises(InvalidInput, match="USER, MEMORY"):
        vault.add("text", file=file)


@pytest.mark.parametrize("line", ["a\n§\n", "- a\n"])
@pytest.mark.posix("resource limits")
def test_millions_of_entries_are_refused_within_a_cap_on_memory_and_time(line, folder):
    (folder / "MEMORY.md").write_text(line * 10_000_000, "utf-8")

    def cap():
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (2**29, 2**29))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    assert "250,000" in memvault("list", "--dir", folder, preexec_fn=cap).stderr
