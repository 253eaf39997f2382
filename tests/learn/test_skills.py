"""Skills are learned, kept valid for both harnesses, and edited by hand like any other file."""

import json
import re
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.learn.talk import add, asked, reasons, teach, turn
from tests.support.files import retype, texts
from tests.support.programs import in_environment
from vault import Conflict, InvalidInput, NotFound, UnreadableFile
from vault.learn.skills.skills import skill_name

STEPS = "1. Run make changelog\n2. Run make publish"
RELEASE = {"name": "Cut a Release", "description": "Publish a release", "content": STEPS}
TOLD = turn("To release: run make changelog, then make publish")
TOLD_MORE = turn("For a release, sign the tag too")
SIGNED = RELEASE | {"content": f"{STEPS}\n3. Sign the tag"}


def put(vault, *skills):
    with vault.store.change(vault.author) as draft:
        for skill in skills:
            vault.skills.put(draft, skill)


def test_a_procedure_becomes_a_skill_in_imemorys_shape(vault, llm, folder, clock):
    teach(vault, llm, TOLD, skills=[RELEASE | {"whenToUse": "Release day"}])

    [skill] = json.loads((folder / "skills.json").read_text())["skills"]
    assert list(skill) == ["name", "description", "whenToUse", "content", "created", "updated"]
    assert (skill["name"], skill["content"]) == ("learned-cut-a-release", STEPS)
    assert skill["created"] == pytest.approx(clock() * 1000, abs=5_000)
    assert texts(vault) == []


@pytest.mark.parametrize("name", ["learned-cut-a-release", "publishing"])
def test_a_skill_is_updated_rather_than_duplicated_and_that_can_be_undone(vault, llm, name):
    teach(vault, llm, TOLD, skills=[RELEASE])

    teach(vault, llm, TOLD_MORE, skills=[SIGNED | {"name": name}])

    assert asked(llm.requests[1])["skills"][0]["content"] == STEPS
    assert [skill.content for skill in vault.skills.list()] == [SIGNED["content"]]
    vault.undo()
    assert vault.skills.get("cut-a-release").content == STEPS


def test_a_hand_edited_skill_only_gets_a_suggestion(vault, llm, folder):
    teach(vault, llm, TOLD, skills=[RELEASE])
    retype(folder / "skills.json", '"content"', '"mine": true, "content"')
    before = (folder / "skills.json").read_bytes()

    teach(vault, llm, TOLD_MORE, skills=[SIGNED])
    assert (folder / "skills.json").read_bytes() == before

    vault.accept(vault.reviews()[0].id)
    [skill] = json.loads((folder / "skills.json").read_text())["skills"]
    assert (skill["mine"], skill["content"]) == (True, SIGNED["content"])


def test_a_round_gives_at_most_two_skills_and_none_that_the_turn_does_not_show(vault, llm):
    made_up = {"name": "bake", "description": "Bake bread", "content": "Knead dough, prove it overnight"}
    three = [{"name": f"s{n}", "description": f"Way {n}", "content": f"{STEPS} {n}"} for n in range(3)]

    report = teach(vault, llm, TOLD, skills=[made_up, {"name": "empty"}, *three])

    assert [skill.name for skill in vault.skills.list()] == ["learned-s0", "learned-s1"]
    assert len(report.dropped) == 3


def test_a_removed_skill_is_not_learned_again_from_the_assistant_using_it(vault, llm):
    teach(vault, llm, TOLD, skills=[RELEASE])
    vault.skills.remove("cut-a-release")

    report = teach(vault, llm, turn("Ship it", STEPS), skills=[RELEASE])

    assert (vault.skills.list(), reasons(report)) == ([], ["it was deleted"])


def test_a_typo_in_the_file_is_reported_and_kept_and_facts_are_still_learned(vault, llm, folder):
    (folder / "skills.json").write_text('{"skills": [\n  {"name" "x"}]}')

    teach(vault, llm, TOLD, add("Releases need make publish", "make publish"), skills=[RELEASE])

    assert texts(vault) == ["Releases need make publish"]
    assert (folder / "skills.json").read_text() == '{"skills": [\n  {"name" "x"}]}'
    with pytest.raises(UnreadableFile, match="line 2, column 11"):
        vault.skills.require_readable()


def test_a_skill_that_a_harness_would_refuse_is_left_out_and_named(bare, folder):
    good = RELEASE | {"name": "learned-good", "created": "yesterday"}
    (folder / "skills.json").write_text(json.dumps({"skills": [RELEASE, good, good, 7, {"name": "a"}]}))

    assert [skill.name for skill in bare.skills.list()] == ["learned-good"]
    assert [problem.split()[1] for problem in bare.skills.problems()] == ["1", "3", "4", "5"]


@given(st.text(min_size=1, max_size=120))
def test_any_name_is_made_valid_and_then_stays_as_it_is(wanted):
    name = skill_name(wanted)

    assert re.fullmatch(r"learned(-[a-z0-9]+)+", name)
    assert len(name) <= 60
    assert skill_name(name) == name


def test_chinese_names_stay_distinct():
    assert len({skill_name(name) for name in ("部署", "回滚", "部署 api", "回滚 api")}) == 4


def test_exported_skills_come_back_the_same_and_hermes_accepts_them(bare, open_vault, tmp_path):
    awkward = {
        "name": "部署",
        "description": 'a: "b" #c\n---',
        "whenToUse": "no",
        "content": "---\nx: 1\n---\n步骤",
    }
    put(bare, RELEASE, awkward)

    paths = bare.skills.export_to(tmp_path / "out")
    copy = open_vault(tmp_path / "copy").skills.import_from(tmp_path / "out")

    def essence(skills):
        return sorted((s.name, s.description, s.when_to_use, s.content) for s in skills)

    assert essence(copy) == essence(bare.skills.list())
    check = (
        "import sys, pathlib; from tools.skill_manager_tool import _validate_frontmatter, _validate_name\n"
        "for p in map(pathlib.Path, sys.argv[1:]):\n"
        "    print(_validate_name(p.parent.name), _validate_frontmatter(p.read_text()))"
    )
    command = [in_environment("hermes", "python"), "-X", "utf8", "-I", "-c", check, *paths]
    assert subprocess.check_output(command, text=True, timeout=60).split() == ["None"] * 4


def test_exporting_again_replaces_our_own_file_but_not_an_edited_one(bare, tmp_path):
    put(bare, RELEASE)
    [path] = bare.skills.export_to(tmp_path)
    put(bare, SIGNED)
    bare.skills.export_to(tmp_path)
    retype(path, "Sign the tag", "Sign it twice\n")

    with pytest.raises(Conflict, match="was changed"):
        bare.skills.export_to(tmp_path)
    bare.skills.import_from(path)
    bare.skills.export_to(tmp_path)

    assert "Sign it twice" in path.read_text()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_skill_saved_on_windows_imports_and_a_second_import_changes_nothing(bare, tmp_path, encoding):
    path = tmp_path / "in" / "ops" / "Tidy_Up" / "SKILL.md"
    path.parent.mkdir(parents=True)
    path.write_bytes("---\r\ndescription: Café\r\nversion: 2\r\n---\r\nOne\r\nTwo\r\n".encode(encoding))

    bare.skills.import_from(tmp_path / "in")
    [skill] = bare.skills.import_from(tmp_path / "in")

    assert (skill.name, skill.description, skill.content) == ("learned-tidy-up", "Café", "One\nTwo")
    assert len(bare.log()) == 1


@pytest.mark.parametrize("text", ["No front matter", "---\nname: [\n---\nx", "---\ndescription: [1]\n---\nx"])
def test_one_bad_file_stops_an_import_and_is_named(bare, tmp_path, text):
    for name, content in (("a", "---\ndescription: fine\n---\nx"), ("b", text)):
        (tmp_path / "in" / name).mkdir(parents=True)
        (tmp_path / "in" / name / "SKILL.md").write_text(content)

    with pytest.raises(InvalidInput, match=r"b.SKILL\.md"):
        bare.skills.import_from(tmp_path / "in")
    assert bare.skills.list() == []


def test_a_missing_skill_or_folder_is_a_clear_error(bare, tmp_path):
    with pytest.raises(NotFound, match="memvault skills"):
        bare.skills.remove("nonesuch")
    with pytest.raises(NotFound, match=r"no SKILL\.md"):
        bare.skills.import_from(tmp_path / "nowhere")


def test_a_person_edits_a_skill_unless_it_has_changed_meanwhile(bare):
    put(bare, RELEASE)
    version = bare.skills.version()

    skill = bare.skills.update("cut-a-release", content="1. Run make all", expect=STEPS)

    assert (skill.content, skill.description) == ("1. Run make all", RELEASE["description"])
    assert bare.skills.version() != version
    with pytest.raises(Conflict):
        bare.skills.update("cut-a-release", content="2. Rest", expect=STEPS)
    with pytest.raises(InvalidInput, match="has no description"):
        bare.skills.update("cut-a-release", description=" ")
