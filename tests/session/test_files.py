"""Notes that come with a file, and notes whose file is gone."""

import pytest

from tests.projects.repositories import git, repository
from vault import Settings
from vault.situation import ToolRun

CENTS = "Amounts here are whole cents"
FILES = ["src/billing/tax.py", "src/shop/tax.py", "src/app/[id]/page.tsx", "Makefile", "docs/账单.md"]


@pytest.fixture
def shop(tmp_path):
    return repository(tmp_path / "shop", files={name: f"What {name} holds\n" * 9 for name in FILES})


@pytest.fixture
def vault(open_vault):
    return open_vault(settings=Settings(embeddings=False))


def test_a_note_with_paths_stays_out_of_the_opener_and_comes_once_with_its_file(vault, shop):
    vault.add(CENTS, paths=["src/billing/**"])
    session = vault.session("s1", workspace=shop)

    given = [session.brief("Hello"), session.before(path="src/shop/tax.py")]
    given += [session.before(path=shop / "src/billing/tax.py"), session.before(path="src/billing/new.py")]

    assert [CENTS in text for text in given] == [False, False, True, False]


@pytest.mark.parametrize(
    ("glob", "matched", "other"),
    [
        ("*.py", "src/billing/tax.py", "Makefile"),
        ("src/billing", "src/billing/tax.py", "src/billing2/tax.py"),
        ("./src/*.py", "src/a.py", "src/billing/tax.py"),
        ("src/**/*.{ts,tsx}", "src/app/[id]/page.tsx", "src/app/page.js"),
        ("src/app/[id]/**", "src/app/[id]/page.tsx", "src/app/page.tsx"),
        ("**/*.py", "a.py", "../elsewhere/a.py"),
        ("~/.config/**", "~/.config/app.toml", ".config/app.toml"),
    ],
)
def test_globs_are_read_from_the_top_of_the_project(vault, shop, glob, matched, other):
    vault.add(CENTS, paths=[glob])
    session = vault.session("s1", workspace=shop / "docs")

    paths = [name if name[0] == "~" else shop / name for name in (other, matched)]

    assert [CENTS in session.before(path=path) for path in paths] == [False, True]


@pytest.mark.parametrize(
    ("text", "file", "comes"),
    [
        ("Rounding lives in billing/tax.py.", "src/billing/tax.py", True),
        ("Rounding lives in `src/billing/tax.py:40`", "src/shop/tax.py", False),
        ("税率在tax.py里", "src/shop/tax.py", True),
        ("See docs/账单.md", "docs/账单.md", True),
        ("The Makefile needs GNU make", "Makefile", True),
        ("syntax.py is generated", "src/shop/tax.py", False),
    ],
)
def test_a_note_comes_with_a_file_that_it_names(vault, shop, text, file, comes):
    vault.add(text)

    assert (text in vault.session("s1", workspace=shop).before(path=file)) == comes


def test_a_file_that_is_read_through_the_shell_brings_its_note_too(vault, shop):
    vault.add(CENTS, paths=["src/billing/**"])
    session = vault.session("s1", workspace=shop)
    commands = ["ls src/billing/tax.py", "cd src && sed -n 1,9p billing/tax.py | head"]

    assert [CENTS in session.brief(work=[ToolRun("sh", line)]) for line in commands] == [False, True]


def test_another_projects_note_does_not_come_and_a_subagent_gets_only_a_rule(vault, shop, tmp_path):
    vault.add("The blog's taxes are in tax.py", workspace=repository(tmp_path / "blog"))
    vault.add(CENTS, paths=["*.py"])
    vault.add("Never use floats here", rule=True, paths=["*.py"])

    own, theirs = (
        vault.session("s1", workspace=shop, subagent=name).before(path=FILES[0]) for name in ("", "a")
    )

    assert [word in own for word in ("blog", "cents", "floats")] == [False, True, True]
    assert [word in theirs for word in ("blog", "cents", "floats")] == [False, False, True]


def commit(shop, *commands):
    for command in commands:
        git(shop, *command.split())
    git(shop, "commit", "-qm", "Change")


@pytest.mark.parametrize("name", ["src/billing/tax.py", "billing/tax.py"])
def test_the_model_is_told_beside_a_note_where_its_file_went(vault, shop, name):
    vault.add(f"Rounding lives in {name}", workspace=shop)

    def remark():
        return vault.opener(workspace=shop).partition(f"lives in {name}")[2].splitlines()[0]

    assert remark() == ""
    git(shop, "mv", "src/billing/tax.py", "src/billing/vat.py")
    assert remark() == f" (may be stale: {name} is now src/billing/vat.py)"
    commit(shop)
    commit(shop, "mv src/billing/vat.py src/vat.py")
    assert remark() == f" (may be stale: {name} is now src/vat.py)"
    assert "is now src/vat.py" in vault.recall("where does rounding live?", workspace=shop).text
    commit(shop, "rm src/vat.py")
    assert remark() == f" (may be stale: {name} is gone)"


def test_a_deletion_counts_before_it_is_staged(vault, shop):
    vault.add("The Makefile needs GNU make, and tax.py is slow")
    for name in ("Makefile", "src/shop/tax.py"):
        (shop / name).unlink()

    assert "(may be stale: Makefile is gone)" in vault.opener(workspace=shop)


def test_a_file_of_another_branch_or_a_generated_one_is_not_called_gone(vault, shop):
    git(shop, "checkout", "-qb", "feature")
    (shop / "refund.py").write_text("pass")
    commit(shop, "add refund.py")
    git(shop, "checkout", "-q", "main")
    (shop / ".gitignore").write_text("Makefile")
    commit(shop, "add .gitignore", "rm Makefile")
    git(shop, "sparse-checkout", "set", "docs")
    text = "refund.py calls src/billing/tax.py; the Makefile and dist/app.js come from Node.js"
    vault.add(text)

    assert f"{text}\n" in vault.opener(workspace=shop)
