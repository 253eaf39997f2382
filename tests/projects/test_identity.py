"""A project is its repository, wherever that is checked out."""

import os
import shutil
import subprocess
from functools import partial

import pytest

from tests.projects.repositories import clone, git, repository, worktree
from tests.support.files import save
from tests.support.programs import ROOT, memvault
from vault.entries.project import Project
from vault.errors import InvalidInput
from vault.learn.capture.turns import Turn
from vault.projects.finder import ProjectFinder
from vault.projects.overview import overview
from vault.projects.remotes import is_same_remote, local_path

REMOTE = "git@github.com:Acme/shop.git"
NOTE = "The package manager is pnpm"
with_and_without_remote = pytest.mark.parametrize("remote", [REMOTE, ""])


def notes(vault, where):
    return [entry.text for entry in vault.entries() if vault.scope(vault.situation(workspace=where))(entry)]


@with_and_without_remote
def test_notes_reach_every_worktree_and_subfolder(vault, home, remote):
    shop = repository(home / "shop", remote, {"apps/web/index.js": ""})
    sibling = worktree(shop, home / "shop-fix")

    entry = vault.add(NOTE, workspace=sibling / "apps" / "web")

    assert entry.file == "projects/shop"
    assert [notes(vault, where) for where in (shop, shop / "apps", sibling)] == [[NOTE]] * 3
    assert NOTE in vault.opener(workspace=sibling)
    assert [hit.entry.text for hit in vault.recall("which package manager, pnpm?", workspace=shop)] == [NOTE]
    assert notes(vault, repository(home / "blog")) == notes(vault, home) == []
    assert vault.add("Tests need Docker", workspace=shop).file == entry.file


@with_and_without_remote
def test_notes_follow_a_rename_and_leave_the_old_folder_to_its_new_owner(open_vault, home, remote):
    shop = repository(home / "shop", remote)
    open_vault().add(NOTE, workspace=shop)
    store = shop.rename(home / "store")
    git(repository(shop), "commit", "--amend", "--allow-empty", "-m", "Another")
    vault = open_vault()

    assert (notes(vault, store), notes(vault, shop)) == ([NOTE], [])
    assert vault.add("Tests need Docker", workspace=store).file == "projects/shop"
    assert vault.add("Uses cargo", workspace=shop).file == "projects/shop-2"
    assert (len(notes(vault, store)), notes(vault, shop)) == (2, ["Uses cargo"])


@with_and_without_remote
def test_a_vault_cloned_under_another_home_finds_its_projects(open_vault, folder, home, monkeypatch, remote):
    shop, other = repository(home / "code" / "shop", remote), home.with_name("other")
    (home / "thesis").mkdir()
    open_vault().add(NOTE, workspace=shop)
    open_vault().add("Cite in APA style", workspace=home / "thesis")
    copy = clone(shop, other / "src" / "webshop", remote and "https://github.com/acme/shop")
    shutil.copytree(folder, other / "vault", ignore=shutil.ignore_patterns(".memvault"))
    monkeypatch.setenv("HOME", str(other))

    vault = open_vault(other / "vault")
    if not remote:  # a first commit alone may be a template's
        assert (notes(vault, copy), len(vault.project_doubts(copy))) == ([], 1)
        vault.join_project("shop", copy)

    assert (notes(vault, copy), notes(vault, other / "thesis" / "ch1")) == ([NOTE], ["Cite in APA style"])
    assert vault.add("Tests need Docker", workspace=copy).file == "projects/shop"
    assert "workspace: ~/code/shop\n" in vault.path("projects/shop").read_text()


@pytest.mark.parametrize(
    "spellings",
    [
        [
            "git@github.com:acme/shop.git",
            "https://github.com/Acme/Shop/",
            "ssh://git@ssh.github.com:443/acme/shop.git",
            "git://www.github.com/acme/shop",
            "https://kim:s3c/r@t?x@github.com/acme/shop.git?token=s3c",
            "gh:acme/shop",
            "github-work:/acme/shop",
        ],
        ["git@ssh.dev.azure.com:v3/acme/web/shop", "https://acme@dev.azure.com/acme/web/_git/shop"],
        ["ssh://git@git.example.com:7999/web/shop.git", "https://git.example.com/scm/web/shop.git"],
    ],
)
def test_a_remote_is_the_same_however_it_is_spelt(vault, home, spellings):
    (home / ".gitconfig").write_text('[url "https://github.com/"]\n\tinsteadOf = gh: # short\n')
    (home / ".ssh").mkdir()
    (home / ".ssh" / "config").write_text("Host github-work\n  HostName github.com\n")
    copies = [repository(home / f"copy{number}", url) for number, url in enumerate(spellings)]

    files = {vault.add(NOTE, workspace=copy).file for copy in copies}

    assert files == {"projects/copy0"}
    assert notes(vault, repository(home / "fork", spellings[0].replace("shop", "shop2"))) == []


@pytest.mark.parametrize(
    "url", ["https://kim:s3cr3t@host.example/a/b", "https://host.example/a/b?key=s3cr3t"]
)
def test_no_file_holds_the_credentials_of_a_remote(vault, folder, home, url):
    vault.add(NOTE, workspace=repository(home / "shop", url))

    front_matter = "---\nworkspace: ~/shop\nrepository: host.example/a/b\n---\n"
    assert vault.path("projects/shop").read_text().startswith(front_matter)
    assert not any(b"s3cr3t" in path.read_bytes() for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize("remotes", [("git@a.example:x/one", "git@a.example:x/two"), ("", "")])
def test_repositories_made_from_one_template_stay_apart(open_vault, home, remotes):
    template, vault = repository(home / "template"), open_vault()
    one, two = (clone(template, home / name, url) for name, url in zip(("one", "two"), remotes, strict=True))

    vault.add("Sells shoes", workspace=one)
    assert notes(vault, two) == notes(vault, template) == []
    vault.add("Sells hats", workspace=two)
    moved = one.rename(home / "moved")

    assert (notes(open_vault(), two), notes(open_vault(), moved)) == (["Sells hats"], ["Sells shoes"])
    assert notes(open_vault(), template) == []


@with_and_without_remote
def test_the_worktrees_of_a_bare_repository_share_one_file(vault, home, remote):
    git(home, "clone", "-q", "--bare", repository(home / "source"), "shop.git")
    git(home / "shop.git", "remote", *(("set-url", "origin", remote) if remote else ("remove", "origin")))
    main, fix = (worktree(home / "shop.git", home / name) for name in ("main", "fix"))

    assert {vault.add(NOTE, workspace=tree).file for tree in (main, fix)} == {"projects/shop"}
    assert notes(vault, fix) == [NOTE]


def test_past_sessions_follow_their_repository(open_vault, home, monkeypatch):
    monkeypatch.setenv("MEMVAULT_SCOPE", "workspace")
    vault, shop = open_vault(), repository(home / "shop")
    fix = worktree(shop, home / "fix")
    vault.sessions.add([Turn(session="s", time=vault.now(), workspace=str(fix), user="why is CI red?")])
    git(shop, "worktree", "remove", fix)

    places = (shop.rename(home / "store"), repository(home / "blog"))

    assert [len(vault.sessions.recent(situation=vault.situation(workspace=at))) for at in places] == [1, 0]


def test_a_local_clone_is_the_project_that_it_was_cloned_from(vault, home):
    shop = repository(home / "shop")
    vault.add(NOTE, workspace=shop)

    git(home, "clone", "-q", shop, "scratch")

    assert notes(vault, home / "scratch") == [NOTE]


def test_notes_stay_when_a_repository_gets_a_remote_and_then_another(vault, home):
    shop = home / "shop"
    shop.mkdir()
    vault.add(NOTE, workspace=shop)
    assert notes(vault, worktree(repository(shop), home / "fix")) == [NOTE]

    git(home, "init", "-q", "--bare", "server.git")
    git(shop, "remote", "add", "origin", home / "server.git")
    git(shop, "push", "-q", "origin", "main")
    git(home, "clone", "-q", "-b", "main", "server.git", "second")
    assert notes(vault, home / "second") == [NOTE]

    git(shop, "remote", "set-url", "origin", REMOTE)
    assert notes(vault, shop) == notes(vault, repository(home / "third", REMOTE)) == [NOTE]


def test_a_new_clone_of_a_template_is_not_the_project_that_once_had_its_remote(vault, home):
    template = "git@a.example:kim/template"
    vault.add(NOTE, workspace=(shop := repository(home / "shop", template)))
    git(shop, "remote", "set-url", "origin", REMOTE)
    vault.add("Tests need Docker", workspace=shop)

    blog = clone(shop, home / "blog", template)

    assert notes(vault, blog) == []
    assert vault.add("Uses Hugo", workspace=blog).file == "projects/blog"


def test_past_sessions_stay_with_a_repository_that_gets_another_remote(open_vault, home, monkeypatch):
    monkeypatch.setenv("MEMVAULT_SCOPE", "workspace")
    vault, shop = open_vault(), repository(home / "shop", REMOTE)
    vault.sessions.add([Turn(session="s", time=vault.now(), workspace=str(shop), user="Fix the basket")])

    git(shop, "remote", "set-url", "origin", "git@a.example:acme-corp/store")

    assert len(vault.sessions.recent(situation=vault.situation(workspace=shop))) == 1


def test_a_submodule_is_a_project_of_its_own_inside_its_parent(vault, home):
    library, shop = repository(home / "library", "git@a.example:x/library"), repository(home / "shop", REMOTE)
    git(shop, "submodule", "add", "-q", library, "vendor/lib")
    vault.add(NOTE, workspace=shop)

    vault.add("Keeps a stable ABI", workspace=shop / "vendor" / "lib")

    assert (notes(vault, shop), notes(vault, library)) == ([NOTE], ["Keeps a stable ABI"])
    assert ProjectFinder(vault.folder).in_reach(vault.projects(), str(shop / "vendor" / "lib")) == [
        "projects/library",
        "projects/shop",
    ]


def test_the_home_folder_is_no_project_even_with_a_repository_of_dotfiles(vault, folder, home):
    repository(home, "git@a.example:kim/dotfiles")
    save(folder / "projects" / "old.md", f"---\nworkspace: {home}\n---\nAn old note")

    for place in (home, "~", "/"):
        with pytest.raises(InvalidInput, match="is no project"):
            vault.add(NOTE, workspace=place)
    vault.add(NOTE, workspace=home / "thesis")

    assert (notes(vault, home), notes(vault, repository(home / "shop"))) == (["An old note"], [])
    assert vault.projects()["projects/thesis"] == Project("~/thesis")
    assert "is no project" in overview(ProjectFinder(folder), vault.projects())[0].problem


@with_and_without_remote
def test_a_file_with_only_a_path_follows_its_repository_unwritten(open_vault, folder, home, remote):
    shop, file = repository(home / "shop", remote, {"apps/web/a": ""}), folder / "projects" / "web.md"
    save(file, f"---\nworkspace: {shop}/apps/web  # mine\n---\n{NOTE}")
    before = file.read_bytes()
    assert notes(open_vault(), worktree(shop, home / "fix")) == [NOTE]

    store = shop.rename(home / "store")
    vault = open_vault()

    assert (notes(vault, store), file.read_bytes()) == ([NOTE], before)
    vault.add("Tests need Docker", workspace=store)
    named = ("github.com/Acme/shop", "") if remote else ("", git(store, "rev-parse", "HEAD"))
    assert vault.projects() == {"projects/web": Project("~/store", *named)}


@pytest.mark.parametrize(
    "front_matter", ["repository: https://github.com/acme/shop.git", f"Repository: {REMOTE}", ""]
)
def test_a_person_may_name_the_repository_by_its_url_or_by_the_files_name(vault, folder, home, front_matter):
    save(folder / "projects" / "shop.md", f"---\n{front_matter}\n---\n{NOTE}")

    assert notes(vault, repository(home / "checkout", REMOTE)) == [NOTE]


def test_a_folder_that_holds_another_repository_now_is_named(vault, home):
    vault.add(NOTE, workspace=repository(home / "shop", REMOTE))
    shutil.rmtree(home / "shop")
    repository(home / "shop", "git@a.example:other/shop")

    [project] = overview(ProjectFinder(vault.folder), vault.projects())

    assert notes(vault, home / "shop") == []
    assert (project.repository, project.folder) == ("github.com/Acme/shop", "")
    assert "another repository" in project.problem


def test_git_is_started_once_for_a_repository_without_a_remote_and_never_for_others(
    open_vault, home, monkeypatch
):
    shop, blog = repository(home / "shop", REMOTE), repository(home / "blog")
    fix, started, start = worktree(blog, home / "fix"), [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: started.append(a) or start(*a, **k))

    open_vault().add(NOTE, workspace=shop)
    assert (notes(open_vault(), shop), len(started)) == ([NOTE], 0)
    open_vault().add("Uses Hugo", workspace=blog)
    assert (notes(open_vault(), fix), notes(open_vault(), blog), len(started)) == (["Uses Hugo"],) * 2 + (1,)


def test_nothing_is_run_that_a_repository_names(vault, home):
    shop, mark = repository(home / "shop"), home / "ran"
    first = git(shop, "rev-parse", "HEAD")
    git(shop, "commit", "--allow-empty", "-m", "Second")
    script = home / "script"
    script.write_text(f"#!/bin/sh\ntouch {mark}\n")
    script.chmod(0o755)
    for key in ("core.fsmonitor", "core.pager", "pager.rev-list", "gpg.program", "remote.lazy.uploadpack"):
        git(shop, "config", key, script)
    # A partial clone that lacks a commit fetches it.
    git(shop, "config", "remote.lazy.url", home / "gone")
    git(shop, "config", "remote.lazy.promisor", "true")
    (shop / ".git" / "objects" / first[:2] / first[2:]).unlink()

    vault.add(NOTE, workspace=shop)

    assert (notes(vault, shop), mark.exists()) == ([NOTE], False)
    subprocess.run(["git", "rev-list", "HEAD"], cwd=shop, capture_output=True, check=False)
    assert mark.exists()


@pytest.mark.parametrize("content", [b"", b"gitdir: /nowhere", b"gitdir: .\0\xff", None])
def test_a_broken_git_file_leaves_a_plain_folder(vault, home, content):
    (shop := home / "shop").mkdir()
    os.mkfifo(shop / ".git") if content is None else (shop / ".git").write_bytes(content)

    vault.add(NOTE, workspace=shop)

    assert (vault.projects(), notes(vault, shop)) == ({"projects/shop": Project("~/shop")}, [NOTE])


@pytest.mark.parametrize(
    ("front_matter", "remote"),
    [
        ("first_commit: {}", ""),
        ("first_commit: {}", "git@a.example:client-b/site"),
        ("first_commit: {}\nrepository: a.example/client-a/site", ""),
        (
            "repository: a.example/client-a/site\nformerly: a.example/kim/template",
            "git@a.example:kim/template",
        ),
        ("repository: a.example/~alice/site", "bob@a.example:site.git"),
    ],
)
@pytest.mark.parametrize("joined", [True, False])
def test_a_repository_that_only_resembles_a_project_is_apart_until_the_user_says(
    open_vault, folder, home, front_matter, remote, joined
):
    site = repository(home / "b" / "site", remote)
    written = f"---\nworkspace: ~/a/site\n{front_matter.format(git(site, 'rev-parse', 'HEAD'))}\n---\n{NOTE}"
    save(folder / "projects" / "site.md", written)
    vault = open_vault()
    [question] = vault.project_doubts(site)
    assert (notes(vault, site), "--join site" in question) == ([], True)

    open_vault().join_project("site", site, joined=joined)

    assert (notes(vault, site), vault.project_doubts(site)) == ([NOTE] * joined, [])
    assert vault.add("Tests need Docker", workspace=site).file == "projects/site" + "-2" * (not joined)


def test_a_template_cloned_into_a_projects_old_folder_gets_none_of_its_notes(vault, home):
    template = "git@a.example:kim/template"
    vault.add(NOTE, workspace=(site := repository(home / "site", template)))
    git(site, "remote", "set-url", "origin", REMOTE)
    vault.add("Tests need Docker", workspace=site)
    shutil.rmtree(site)

    assert notes(vault, repository(site, template)) == []


def test_a_copy_that_goes_on_to_a_remote_of_its_own_leaves_the_project(vault, folder, home):
    vault.add(NOTE, workspace=(site := repository(home / "site", "git@a.example:kim/template")))
    moved_on = "workspace: ~/other\nrepository: a.example/client-a/site\nformerly: a.example/kim/template"
    save(folder / "projects" / "site.md", f"---\n{moved_on}\n---\n{NOTE}")
    assert notes(vault, site) == [NOTE]

    git(site, "remote", "set-url", "origin", "git@a.example:client-b/site")

    assert (notes(vault, site), vault.add("Sells hats", workspace=site).file) == ([], "projects/site-2")


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("alice@host.example:site.git", "bob@host.example:site.git", False),
        ("ssh://alice@host.example/~/site.git", "ssh://bob@host.example/~/site.git", False),
        ("alice@host.example:site.git", "ssh://bob@host.example:22/~alice/site", True),
        ("alice@host.example:/srv/site.git", "bob@host.example:/srv/site.git", True),
        ("forgejo@host.example:acme/site.git", "https://host.example/acme/site", True),
    ],
)
def test_a_path_in_a_users_home_is_that_users(vault, home, one, other, is_same):
    vault.add(NOTE, workspace=repository(home / "one", one))

    assert notes(vault, repository(home / "other", other)) == [NOTE] * is_same


def test_a_folder_is_one_remote_as_a_path_and_as_a_url(vault, home):
    git(home, "init", "-q", "--bare", "my site.git")
    vault.add(NOTE, workspace=repository(home / "one", str(home / "my site.git")))

    assert notes(vault, repository(home / "other", (home / "my site.git").as_uri())) == [NOTE]
    assert local_path("file:///C:/git/my%20site.git") == "C:/git/my site.git"
    assert is_same_remote("file:///C:/git/my%20site.git", "c:\\Git\\my site")


def test_the_command_lists_projects_and_joins_one(vault, folder, home):
    site = repository(home / "site")
    save(folder / "projects" / "shop.md", f"---\nfirst_commit: {git(site, 'rev-parse', 'HEAD')}\n---\n{NOTE}")
    run = partial(memvault, "projects", "--dir", folder, cwd=site, env=os.environ | {"PYTHONPATH": str(ROOT)})

    assert "--join shop" in run().stderr
    assert "no project 'shp'" in run("--join", "shp", check=False).stderr
    assert run("--join", "shop").stdout.startswith("* shop")


def test_two_clones_with_one_remote_cannot_be_called_apart(vault, home):
    one, two = (repository(home / name, "git@a.example:kim/template") for name in ("one", "two"))
    vault.add(NOTE, workspace=one)

    with pytest.raises(InvalidInput, match="one of its own"):
        vault.join_project("one", two, joined=False)
