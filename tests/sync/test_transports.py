"""Syncing over real ssh, to an sshd of the tests' own on loopback, and with an old and a current git."""

import getpass
import os
import shlex
import socket
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support.programs import eventually, in_environment
from tests.sync.helpers import git, sync_both, sync_command, texts
from vault.errors import WriteFailed

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the tests' sshd and gits are built for POSIX")


@pytest.fixture(params=["git-old", "git-new"])
def own_git(request, monkeypatch):
    """Puts git 2.30, or a current one, first on the PATH."""
    folder = Path(in_environment(request.param, "git")).parent
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    assert ("2.30." in git(folder, "--version")) == (request.param == "git-old")
    return request.param


def new_key(path):
    path.unlink(missing_ok=True)
    subprocess.run(
        [in_environment("git-new", "ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", path], check=True
    )
    return path.with_suffix(".pub").read_text()


@pytest.fixture
def server(tmp_path, remote, monkeypatch, own_git):
    """An sshd that serves `remote` to one key. Neither side reads the user's or the system's ssh settings."""
    (folder := tmp_path / "ssh").mkdir()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (folder / "known_hosts").write_text(f"[127.0.0.1]:{port} {new_key(folder / 'host')}")
    (folder / "authorized_keys").write_text(new_key(folder / "user"))
    (folder / "banner").write_text(
        "Warning: this server is watched.\nWarning: connections may be timed out.\n"
    )
    settings = {"ListenAddress": f"127.0.0.1:{port}", "HostKey": folder / "host", "PidFile": "none"}
    settings |= {
        "AuthorizedKeysFile": folder / "authorized_keys",
        "StrictModes": "no",
        "Banner": folder / "banner",
    }
    settings |= {"AuthenticationMethods": "publickey", "PerSourcePenalties": "no", "PermitUserRC": "no"}
    settings |= {"AcceptEnv": "GIT_PROTOCOL"}
    # The user's shell may start anything from their home folder, so it is given the test's.
    settings |= {"SetEnv": f'"PATH={os.environ["PATH"]}" "HOME={os.environ["HOME"]}"'}
    (folder / "sshd_config").write_text("".join(f"{name} {value}\n" for name, value in settings.items()))
    options = {"IdentityFile": folder / "user", "IdentitiesOnly": "yes", "IdentityAgent": "none"}
    options |= {"UserKnownHostsFile": folder / "known_hosts", "GlobalKnownHostsFile": os.devnull}
    client = [in_environment("git-new", "ssh"), "-F", os.devnull, *(f"-o{n}={v}" for n, v in options.items())]
    monkeypatch.setenv("GIT_SSH_COMMAND", shlex.join(client))
    log = folder / "log"
    log.touch()
    command = [in_environment("git-new", "sshd"), "-D", "-f", folder / "sshd_config", "-E", log]
    with subprocess.Popen(command) as process:
        try:
            eventually(lambda: "Server listening" in log.read_text() or process.poll() is not None)
            if "rivilege separation" in log.read_text() and not os.environ.get("CI"):
                pytest.skip("run by root, sshd needs the user and the folder that .ci/run makes")
            assert process.poll() is None, log.read_text()
            url = f"ssh://{getpass.getuser()}@127.0.0.1:{port}{remote}"
            yield SimpleNamespace(url=url, folder=folder, port=port, process=process)
        finally:
            process.terminate()


def failure_of(vault):
    """What the command says of a sync that must fail, and which a session must be told too."""
    done = sync_command(vault)
    assert (done.returncode, "Can't reach" in done.stderr, len(vault.failures.untold())) == (1, False, 1)
    return done.stderr


def test_over_ssh_only_an_outage_is_quiet(server, machine):
    laptop, desktop = machine("laptop"), machine("desktop")
    for vault in (laptop, desktop):
        vault.add(f"From the {vault.folder.name}")
        vault.sync.start(server.url)
    sync_both(laptop, desktop)
    assert len(texts(laptop)) == 2

    (server.folder / "authorized_keys").write_text(new_key(server.folder / "stranger"))
    assert "turned this machine away" in (said := failure_of(laptop))
    assert "Permission denied (publickey)" in said

    (server.folder / "known_hosts").write_text(
        f"[127.0.0.1]:{server.port} {new_key(server.folder / 'earlier')}"
    )
    assert "known_hosts" in failure_of(laptop)

    server.process.terminate()
    server.process.wait()
    assert ("Connection refused" in desktop.sync.run().offline, desktop.failures.all()) == (True, [])


def test_a_plain_clone_of_an_empty_remote_gets_the_memory_or_the_user_is_told_how(
    server, machine, remote, own_git
):
    git(remote, "symbolic-ref", "HEAD", "refs/heads/trunk")
    (vault := machine("laptop")).add("A note")

    notes = vault.sync.start(server.url).notes

    if own_git == "git-old":  # which can't ask for the name of a branch that has no commit
        git(remote, *notes.pop().partition("run: git ")[2].split())
    assert (notes, git(remote, "show", "HEAD:MEMORY.md")) == ([], "A note")


def test_an_empty_folders_own_branch_is_used_and_followed_when_it_is_renamed(own_git, joined, remote):
    git(remote, "symbolic-ref", "HEAD", "refs/heads/trunk")
    laptop, desktop = joined("laptop"), joined("desktop")
    laptop.add("Before")
    sync_both(laptop, desktop)
    git(remote, "branch", "--move", "trunk", "main")
    for vault in (laptop, desktop):
        vault.add(f"From the {vault.folder.name}")

    sync_both(laptop, desktop)
    git(laptop.folder, "push")

    assert (len(texts(laptop)), git(remote, "branch", "--format=%(refname:short)")) == (3, "main")


def test_two_branches_that_a_rename_has_left_become_one_memory(laptop, desktop, remote, joined):
    laptop.add("Before")
    sync_both(laptop, desktop)
    git(remote, "branch", "newer")
    desktop.add("On the old branch")
    desktop.sync.run()
    git(remote, "symbolic-ref", "HEAD", "refs/heads/newer")
    (server := joined("server")).add("On the new branch")
    server.sync.run()
    assert "up to date" not in desktop.sync.findings()[0].detail

    sync_both(desktop, server)

    assert len(texts(server)) == 3


def test_a_remote_with_sha_256_ids_works(own_git, machine, tmp_path):
    git(tmp_path, "init", "--bare", "--object-format=sha256", "long.git")
    laptop, desktop = machine("laptop"), machine("desktop")
    for vault in (laptop, desktop):
        vault.add(f"From the {vault.folder.name}")
        vault.sync.start(str(tmp_path / "long.git"))

    sync_both(laptop, desktop)

    git(tmp_path, "init", "--bare", "short.git")
    with pytest.raises(WriteFailed, match="object-format"):
        laptop.sync.start(str(tmp_path / "short.git"))


@pytest.mark.parametrize(
    "lock",
    [
        "laptop/.git/refs/remotes/origin/main",
        "laptop/.git/refs/memvault/merged",
        "remote.git/refs/heads/main",
    ],
)
def test_a_stale_lock_is_named(own_git, laptop, desktop, tmp_path, lock):
    for vault in (laptop, desktop):
        vault.add(f"From the {vault.folder.name}")
        vault.sync.run()
    laptop.add("Waits")
    (path := tmp_path / f"{lock}.lock").touch()

    said = failure_of(laptop)

    assert (path.name in said, "delete that lock file" in said) == (True, True)
    path.unlink()
    sync_both(laptop, desktop)
    assert (len(texts(desktop)), laptop.failures.all()) == (3, [])


def test_a_remote_that_git_does_not_trust_is_named(laptop, monkeypatch):
    monkeypatch.setenv(
        "PATH", f"{Path(in_environment('git-new', 'git')).parent}{os.pathsep}{os.environ['PATH']}"
    )
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")  # as only root can give a folder away

    laptop.add("A note")

    assert "safe.directory" in failure_of(laptop)


def test_an_outage_of_days_reaches_the_user(laptop, remote, clock):
    remote.rename(remote.with_name("away"))
    assert (bool(laptop.sync.run().offline), laptop.failures.all()) == (True, [])

    clock.now += 4 * 86_400
    laptop.sync.run()

    assert "for days" in laptop.failures.all()[0].cause
