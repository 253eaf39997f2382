"""Real git repositories for the tests."""

import subprocess

from tests.support.programs import on_path


def git(folder, *arguments):
    """Runs git in a folder, and gives back what it printed."""
    settings = ["user.name=Test", "user.email=test@example.com", "protocol.file.allow=always"]
    options = [part for setting in settings for part in ("-c", setting)]
    done = subprocess.run(
        [on_path("git"), *options, *map(str, arguments)], cwd=folder, check=True, capture_output=True
    )
    return done.stdout.decode().strip()


def repository(folder, remote="", files=None):
    """A repository with these files in a first commit that no other has."""
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "-q", "-b", "main")
    for name, text in (files or {}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    if files:
        git(folder, "add", "-A")
    git(folder, "commit", "-q", "--allow-empty", "-m", f"Start {folder}")
    if remote:
        git(folder, "remote", "add", "origin", remote)
    return folder


def clone(source, folder, remote=""):
    """A clone that names `remote` as its origin, or has none."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    git(folder.parent, "clone", "-q", source, folder)
    git(folder, "remote", *(("set-url", "origin", remote) if remote else ("remove", "origin")))
    return folder


def worktree(source, folder):
    """Another working tree of a repository."""
    git(source, "worktree", "add", "-q", "--detach", folder)
    return folder
