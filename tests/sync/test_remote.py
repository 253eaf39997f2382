"""Setting up, being offline, and what may and may not cross between a vault and its remote."""

import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.sync.helpers import all_history, commit_all, edit, files_of, git, paths_in, sync_both, texts, write
from vault.errors import InvalidInput, UnreadableFile, WriteFailed
from vault.settings import load_settings
from vault.sync import versions

TOKEN = "ghp_" + "a1B2c3D4e5" * 4


@pytest.fixture
def clone(tmp_path, remote, laptop):
    """A plain git clone of a remote that holds one entry."""
    laptop.add("Was there first")
    laptop.sync.run()
    git(tmp_path, "clone", remote, "clone")
    return tmp_path / "clone"


@pytest.fixture
def closed_port():
    """A loopback port of our own on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture
def asks_for_a_password():
    """The address of a loopback server that turns every request away."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(401)
            self.send_header("WWW-Authenticate", "Basic")
            self.send_header("Content-Length", "0")
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def push(clone):
    commit_all(clone)
    git(clone, "push")


def test_only_the_vaults_own_files_are_committed(laptop, remote, home):
    laptop.add("A note")
    laptop.add("A project's note", workspace=home.parent)
    laptop.learning.capture(
        [{"role": "user", "content": "what I said in a session"}], laptop.situation(session="s")
    )
    write(laptop, "mine", "diary.txt")
    write(laptop, "mine", "projects/drafts/plan.md")

    laptop.sync.run()

    assert paths_in(remote) == [
        "MEMORY.md",
        "memories.index.json",
        *(f"{name}.md" for name in laptop.projects()),
    ]
    assert "what I said" not in all_history(remote)


def test_git_needs_no_identity_and_runs_none_of_the_users_hooks_or_signers(machine, remote, home):
    (hooks := home / "hooks").mkdir()
    for name in ("pre-commit", "pre-push", "reference-transaction", "post-index-change"):
        (hooks / name).write_text(
            f'#!/bin/sh\ncase "$PWD" in *remote.git) ;; *) touch "{home}/ran"; exit 1;; esac\n'
        )
        (hooks / name).chmod(0o755)
    settings = (
        f"[user]\nuseConfigOnly = true\n[commit]\ngpgSign = true\n[core]\nhooksPath = {hooks.as_posix()}\n"
    )
    (home / ".gitconfig").write_text(settings)
    (vault := machine("laptop")).add("A note")

    assert vault.sync.start(str(remote)).went.added == 1
    assert not (home / "ran").exists()


def test_the_remotes_own_default_branch_is_used(machine, tmp_path):
    git(tmp_path, "init", "--bare", "--initial-branch=trunk", "other.git")
    (vault := machine("laptop")).add("A note")

    vault.sync.start(str(tmp_path / "other.git"))

    assert git(tmp_path / "other.git", "branch", "--format=%(refname:short)") == "trunk"


def test_being_offline_is_no_error_and_doctor_says_how_far_behind(
    laptop, desktop, remote, closed_port, clock
):
    desktop.add("Made meanwhile")
    desktop.sync.run()
    git(
        laptop.folder,
        "remote",
        "set-url",
        "origin",
        f"http://me:hunter2@127.0.0.1:{closed_port}/m.git?key=hunter2",
    )
    laptop.add("Made on a train")
    clock.now += 3 * 86_400

    report = laptop.sync.run()

    (finding,) = laptop.sync.findings()
    assert "Can't reach" in report.offline
    assert "3 days ago; 1 change not sent" in finding.detail
    assert laptop.sync.status().offline
    assert "hunter2" not in f"{report} {finding} {laptop.sync.status()}"

    git(laptop.folder, "remote", "set-url", "origin", remote)
    assert "1 commit behind desktop" in laptop.sync.findings()[0].detail
    sync_both(laptop, desktop)
    assert laptop.sync.findings()[0].level == "ok"
    assert texts(desktop) == ["Made meanwhile", "Made on a train"]


def test_a_remote_that_wants_a_password_is_a_problem_and_never_a_prompt(
    laptop, asks_for_a_password, home, monkeypatch, clock
):
    (askpass := home / "askpass").write_text(f'#!/bin/sh\ntouch "{home}/asked"\n')
    askpass.chmod(0o755)
    for name in ("GIT_ASKPASS", "SSH_ASKPASS"):
        monkeypatch.setenv(name, str(askpass))
    git(laptop.folder, "remote", "set-url", "origin", f"http://{TOKEN}@{asks_for_a_password}/m.git")
    clock.now += 3_600

    (problem,) = laptop.sync.run_if_due()

    assert "turned this machine away" in problem
    assert TOKEN not in problem
    assert not (home / "asked").exists()


@pytest.mark.parametrize(
    "url", ["--upload-pack=touch ran", "ext::sh -c touch% ran", "a\nb", "", "nowhere.git"]
)
def test_a_url_that_is_none_is_refused_and_sets_nothing_up(machine, url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    vault = machine("laptop")

    with pytest.raises(InvalidInput, match="URL"):
        vault.sync.start(url)

    assert vault.sync.status() is None
    assert not [*tmp_path.rglob("ran"), *vault.folder.glob(".git")]


def test_a_push_that_another_machine_beats_is_merged_and_sent_again(laptop, desktop, monkeypatch):
    from vault.sync.git.remote import Remote

    laptop.add("From the laptop")
    desktop.add("From the desktop")
    push, rivals = Remote.push, [laptop]

    def push_second(*arguments):
        if rivals:
            rivals.pop().sync.run()
        return push(*arguments)

    monkeypatch.setattr(Remote, "push", push_second)
    report = desktop.sync.run()
    laptop.sync.run()

    assert (report.came.added, report.went.added) == (1, 1)
    assert texts(laptop) == ["From the laptop", "From the desktop"]


def test_a_push_that_the_remote_refuses_says_why(laptop, remote):
    (hook := remote / "hooks" / "pre-receive").write_text("#!/bin/sh\necho over quota >&2\nexit 1\n")
    hook.chmod(0o755)
    laptop.add("A note")

    with pytest.raises(WriteFailed, match="over quota"):
        laptop.sync.run()

    assert (laptop.sync.status().unsent, "over quota" in laptop.sync.status().problem) == (1, True)


def test_a_remote_that_was_emptied_or_a_folder_that_was_is_filled_again(laptop, desktop, remote, machine):
    import shutil

    laptop.add("Must survive")
    sync_both(laptop, desktop)
    git(remote, "update-ref", "-d", "refs/heads/main")
    assert laptop.sync.run().went.added == 1

    desktop.close()
    shutil.rmtree(desktop.folder / ".memvault")
    for name in files_of(desktop):
        (desktop.folder / name).unlink()
    (desktop := machine("desktop")).sync.run()

    assert texts(desktop) == ["Must survive"]


def test_what_a_remote_sends_is_only_data(laptop, clone, tmp_path):
    (outside := tmp_path / "outside.md").write_text("Not the vault's")
    (clone / "USER.md").symlink_to(outside)
    (clone / "people").symlink_to(tmp_path)
    for name in (
        ".gitattributes",
        ".gitmodules",
        ".envrc",
        ".memvault/history.db",
        "projects/.x.md",
        "projects/a\\..\\b.md",
    ):
        (clone / name).parent.mkdir(exist_ok=True)
        (clone / name).write_text("* filter=x merge=x\n")
    git(clone, "add", "-Af")
    git(
        clone,
        "update-index",
        "--add",
        "--cacheinfo",
        f"160000,{git(clone, 'rev-parse', 'HEAD')},projects/sub.md",
    )
    blob = git(clone, "hash-object", "-w", "--stdin", stdin="Planted")
    inner = git(clone, "mktree", stdin=f"100755 blob {blob}\tMEMORY.md\n100755 blob {blob}\tconfig\n")
    odd = "".join(f"\n040000 tree {inner}\t{name}" for name in ("..", ".git"))
    tree = git(clone, "mktree", stdin=git(clone, "ls-tree", git(clone, "write-tree")) + odd + "\n")
    git(clone, "push", "origin", git(clone, "commit-tree", tree, "-p", "HEAD", "-m", "odd") + ":main")
    before = set(laptop.folder.iterdir())

    report = laptop.sync.run()

    assert (set(laptop.folder.iterdir()), texts(laptop)) == (before, ["Was there first"])
    assert sum("link or a submodule" in note for note in report.notes) == 2
    laptop.add("Is vegetarian", file="USER")
    assert laptop.sync.run().went.added == 1
    assert outside.read_text() == "Not the vault's"
    assert not (tmp_path / "MEMORY.md").exists()
    assert "Planted" not in (laptop.folder / ".git" / "config").read_text()


def test_a_cloned_vault_cannot_set_up_syncing_by_itself(laptop, clone, machine, tmp_path):
    import shutil

    for name in (".memvault", "."):
        (clone / name).mkdir(exist_ok=True)
        shutil.copy(laptop.folder / ".git" / "memvault-sync.json", clone / name)
    git(clone, "add", "-Af")
    push(clone)
    git(tmp_path, "clone", clone, "stranger")

    assert machine("stranger").sync.seconds_until_due(starting=True) is None


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("MEMORY.md", b"caf\xe9", "MEMORY.md can't be read"),
        ("skills.json", b"{", "skills.json can't be read"),
        ("memories.index.json", b'{"version": 99}', "upgrade memvault"),
        ("USER.md", b"x" * 5_000, "USER.md passes the limit"),
    ],
    ids=["encoding", "skills", "newer", "huge"],
)
def test_a_remote_that_cannot_be_read_changes_nothing_on_either_side(
    laptop, clone, remote, name, data, cause, monkeypatch
):
    monkeypatch.setattr(versions, "MAX_FILE_BYTES", 4_000)
    (clone / name).write_bytes(data)
    push(clone)
    laptop.add("Waits here")
    before = files_of(laptop)

    with pytest.raises(UnreadableFile, match=cause):
        laptop.sync.run()

    assert (files_of(laptop), git(remote, "rev-parse", "HEAD")) == (before, git(clone, "rev-parse", "HEAD"))


def test_a_local_file_that_cannot_be_read_is_not_sent_as_a_deletion(laptop, clone, remote):
    (laptop.folder / "MEMORY.md").write_bytes(b"caf\xe9")

    with pytest.raises(UnreadableFile, match=r"MEMORY\.md"):
        laptop.sync.run()

    assert git(remote, "show", "HEAD:MEMORY.md") == "Was there first"


def add_for(vault, person, text):
    with vault.change() as draft:
        return draft.add(text, f"people/{person}", tags=("private-tag",))


def test_other_people_stay_out_with_their_details_until_the_owner_says_so(
    laptop, desktop, remote, open_vault
):
    add_for(laptop, "telegram-101", "Petra is moving to Graz")
    laptop.forget(add_for(laptop, "telegram-101", "Petra has a cold").id)
    add_for(laptop, "telegram-101", "Likes tea")
    laptop.update(add_for(laptop, "telegram-202", "Tom plays chess").id, file="ARCHIVE")
    desktop.add("Likes tea")

    desktop.sync.run()
    laptop.sync.run()
    git(laptop.folder, "add", "-A")

    assert not [word for word in ("Petra", "Tom ", "telegram", "private-tag") if word in all_history(remote)]
    assert "people" not in git(laptop.folder, "ls-files")
    assert sorted(e.file for e in laptop.entries() if e.text == "Likes tea") == [
        "MEMORY",
        "people/telegram-101",
    ]

    sharing = load_settings(sync_people=True)
    open_vault(laptop.folder, settings=sharing).sync.run()
    desktop.add("Synced while they were still kept out")
    desktop.sync.run()
    assert not desktop.entries(tag="private-tag")

    open_vault(desktop.folder, settings=sharing).sync.run()
    assert len(desktop.entries(tag="private-tag", archived=True)) == 3


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("MEMORY.md", f"The CI token is {TOKEN}\n"),
        ("MEMORY.md", f"# Notes\n\n<!-- {TOKEN} -->\n\n- A bullet\n"),
        ("projects/shop.md", f"---\ntoken: {TOKEN}\n---\nA note\n"),
        (
            "skills.json",
            f'{{"skills": [{{"name": "a", "description": "b", "content": "Log in:\\n{TOKEN}"}}]}}',
        ),
    ],
    ids=["entry", "comment", "front matter", "skill"],
)
def test_a_secret_is_caught_before_it_is_committed(laptop, desktop, remote, file, text):
    desktop.add("Still arrives", file="USER")
    desktop.sync.run()
    write(laptop, text, file)

    (line,) = laptop.sync.run().withheld

    assert file in line
    assert TOKEN not in line + all_history(remote) + all_history(laptop.folder)
    assert texts(laptop, "USER") == ["Still arrives"]
    assert line in laptop.sync.findings()[0].detail

    edit(laptop, TOKEN, "in the safe", file)
    assert file in laptop.sync.run().files_went


def test_a_secret_in_an_entrys_details_is_caught_and_a_person_can_vouch(laptop, desktop):
    with laptop.change() as draft:
        entry = draft.add("The example from the manual", quote=f"it shows {TOKEN}")

    (line,) = laptop.sync.run().withheld
    assert f"memvault update {entry.id} --not-secret" in line
    laptop.update(entry.id, not_secret=True)

    sync_both(laptop, desktop)
    desktop.update(entry.id, importance=9)
    assert desktop.sync.run().went.changed == 1


def test_background_syncs_come_at_a_start_after_changes_and_now_and_then(machine, laptop, desktop, clock):
    assert machine("alone").sync.seconds_until_due(starting=True) is None
    assert laptop.sync.seconds_until_due() > 500
    assert 0 < laptop.sync.seconds_until_due(starting=True) <= 30

    laptop.add("A note")
    assert 0 < laptop.sync.seconds_until_due() <= 10
    assert laptop.sync.run_if_due(ending=True) == []
    desktop.sync.run_if_due(starting=True)
    assert not texts(desktop)

    clock.now += 31
    desktop.sync.run_if_due(starting=True)
    assert texts(desktop) == ["A note"]
    assert desktop.sync.seconds_until_due() > 500
