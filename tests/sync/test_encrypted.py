"""A vault that git-crypt encrypts is synced through it, and never sent in the clear."""

import subprocess

import pytest

from tests.support.programs import on_path
from tests.sync.helpers import all_history, commit_all, git, sync_both, texts, write
from vault.errors import InvalidInput, UnreadableFile, VaultError

EVERYTHING = "*.md filter=git-crypt\n*.json filter=git-crypt\n"


def git_crypt(folder, *arguments):
    subprocess.run([on_path("git-crypt"), *arguments], cwd=folder, check=True, capture_output=True)


@pytest.fixture
def key(tmp_path):
    git_crypt(tmp_path, "keygen", "key")
    return tmp_path / "key"


def encrypted(folder, key, attributes=EVERYTHING):
    git(folder.parent, "init", folder)
    (folder / ".gitattributes").write_text(attributes)
    commit_all(folder)
    git_crypt(folder, "unlock", key)


def test_vaults_inside_encrypted_dotfiles_merge_and_purge_through_a_remote_that_cannot_read_them(
    machine, remote, key, tmp_path
):
    for name in ("one", "two"):
        encrypted(tmp_path / name, key, "memory/** filter=git-crypt\n")
    one, two = machine("one/memory"), machine("two/memory")
    entry = one.add("Earns 91k at Numbatcorp", tags=["salary"])
    two.add("Likes olives")
    for vault in (one, two, one):
        vault.sync.start(str(remote))
    one.forget(entry.id, purge=True)
    two.update(entry.id, "Earns 93k at Numbatcorp")

    sync_both(two, one)

    assert (texts(one), two.log(text="Numbatcorp")) == (["Likes olives"], [])
    assert [word for word in ("Numbatcorp", "salary", "olives") if word in all_history(remote)] == []
    with pytest.raises(UnreadableFile, match="encrypted with git-crypt"):
        machine("plain").sync.start(str(remote))


def test_an_encrypted_clone_syncs_with_its_origin_once_it_is_unlocked(machine, remote, key, tmp_path):
    encrypted(tmp_path / "one", key)
    git(tmp_path / "one", "push", remote, "main")
    (plain := machine("plain")).add("Likes celery")
    with pytest.raises(InvalidInput, match="this folder is not"):
        plain.sync.start(str(remote))
    git(tmp_path, "clone", remote, "two")
    with pytest.raises(InvalidInput, match="git-crypt unlock"):
        machine("two").sync.run()
    (one := machine("one")).add("Likes olives")
    one.sync.start(str(remote))

    git_crypt(tmp_path / "two", "unlock", key)
    (two := machine("two")).sync.run()

    assert (texts(two), git(two.folder, "status", "--porcelain")) == (["Likes olives"], "")
    assert [word for word in ("celery", "olives") if word in all_history(remote)] == []


@pytest.mark.parametrize(
    "fault", ["only the Markdown", "a filter that fails", "one that does nothing", "no more"]
)
def test_nothing_is_sent_that_the_filter_would_leave_in_the_clear(machine, remote, key, tmp_path, fault):
    encrypted(tmp_path / "one", key)
    (vault := machine("one")).sync.start(str(remote))
    if fault == "no more":
        write(vault, "", ".gitattributes")
    elif fault == "only the Markdown":
        write(vault, "*.md filter=git-crypt\n", ".gitattributes")
    else:
        git(vault.folder, "config", "filter.git-crypt.required", "false")
        git(vault.folder, "config", "filter.git-crypt.clean", "false" if "fails" in fault else "cat")
    vault.add("Likes olives", tags=["olives"])

    with pytest.raises(VaultError, match="git-crypt"):
        vault.sync.run()

    assert "olives" not in all_history(remote)


def test_a_bare_repository_for_the_home_folder_lends_its_key(home, open_vault, remote, key):
    encrypted(home, key, "memory/** filter=git-crypt\n")
    (home / ".git").rename(home / ".dotfiles")
    git(home / ".dotfiles", "config", "core.bare", "true")
    (vault := open_vault(home / "memory")).add("Likes olives")
    with pytest.raises(InvalidInput, match="--git-dir"):
        vault.sync.start(str(remote))

    assert vault.sync.start(str(remote), around=home / ".dotfiles").went.added == 1

    assert "olives" not in all_history(remote)
