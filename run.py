"""Set-up and all, with nothing but Python 3.11 or later.

python run.py demo    try memvault on a copy of the sample vault
python run.py test    lint, type-check and test it; further arguments go to pytest

Everything is installed under .envs/, apart from Vim, git-crypt and Chromium if the tests find them missing.
"""

import json
import os
import platform
import shlex
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
# Hermes claims top-level names such as `tools` and `utils`, so it and DSH each get an environment.
ENVIRONMENTS = {
    "demo": ["--editable", str(ROOT)],
    "dev": ["--editable", f"{ROOT}[test]"],
    "hermes": ["--ignore-requires-python", "hermes-agent==0.19.0"],
    "dsh": ["deepseek-harness-sdk==0.2.1rc2"],
}
# The tests' own copies of the other hosts, and a formatter. Each host's program is in its platform's package.
NPM = {
    "@anthropic-ai/claude-code": "2.1.358",
    "@openai/codex": "0.177.4",
    "opencode-ai": "1.19.5",
    "prettier": "3.10.3",
}
# The build of DSH whose web page boots. It needs a newer Node, and the versions of cordis that it came with.
SYSTEM = {"win32": "win"}.get(sys.platform, sys.platform)
NODE = f"node-{SYSTEM}-{'arm64' if platform.machine().lower() in ('arm64', 'aarch64') else 'x64'}"
DSH_WEB = {"@deepseek-ai/dsh": "0.1.0-rc.8", NODE.replace("darwin-arm", "bin-darwin-arm"): "22.24.0"}
CORDIS = {
    "@deepseek-ai/cordis": "4.0.1",
    "@deepseek-ai/cordis-plugin-group": "1.0.1",
    "@deepseek-ai/cordis-plugin-hmr": "1.0.16",
    "@deepseek-ai/cordis-plugin-include": "1.0.6",
    "@deepseek-ai/cordis-plugin-loader": "1.0.2",
    "@deepseek-ai/cordis-plugin-timer": "1.1.3",
}
NODE_ENVIRONMENTS: dict[str, dict[str, object]] = {
    "npm": {"dependencies": NPM},
    # Apart, since its program has the same name as version 1's.
    "opencode2": {"dependencies": {"@opencode/cli": "2.2.5"}},
    "dsh-web": {"dependencies": DSH_WEB, "pnpm": {"overrides": CORDIS}},
}
# The oldest git that sync supports, and a new one with an ssh server that no system service starts.
CONDA_ENVIRONMENTS = {"git-old": ["git=2.30.2"], "git-new": ["git=2.56.0", "openssh"]}
BROWSERS = ("chromium", "chromium-browser", "google-chrome")
# With no model, a correction has to say "remember", and the last turn stands in for a written hand-off.
TWO_SESSIONS = """
import sys, vault

with vault.Vault(sys.argv[1], workspace=sys.argv[2]) as memory:
    print("\\n(a session in one agent)")
    with memory.session("monday", agent="claude-code") as session:
        for user, answer in [
            ("Remember: never edit the generated client by hand", "Understood."),
            ("Add refunds to the API", "The route is in. Still to do: the e-mail in refund.ts."),
        ]:
            session.capture(user, answer)
            print(f"> {user}\\n{answer}")
    print("\\n(the next session, in another)\\n> where were we?")
    with memory.session("tuesday", agent="dsh") as session:
        print(session.brief("where were we?"))
"""


def run(*command: str | Path, **variables: str) -> None:
    """Run a command in the checkout, and stop if it fails."""
    if code := subprocess.run(command, cwd=ROOT, env=os.environ | variables, check=False).returncode:
        sys.exit(code)


def environment(name: str) -> Path:
    """The Python of an environment, which is installed afresh if what it should hold has changed."""
    folder = ROOT / ".envs" / name
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    needs = (ROOT / "pyproject.toml").read_text("utf-8") if "--editable" in ENVIRONMENTS[name] else ""
    wanted = ascii((ENVIRONMENTS[name], needs, sys.version))
    stamp = folder / "installed"
    if not stamp.exists() or stamp.read_text() != wanted:
        print(f"Installing .envs/{name} ...", flush=True)
        venv.create(folder, clear=True, with_pip=True, symlinks=os.name != "nt")
        run(python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *ENVIRONMENTS[name])
        stamp.write_text(wanted)
    return python


def node_environment(name: str) -> None:
    """Install some npm packages, unless they are there. Without npm, the tests that need them say so."""
    folder, wanted = ROOT / ".envs" / name, json.dumps(NODE_ENVIRONMENTS[name])
    stamp, npm = folder / "installed", shutil.which("npm")
    if npm and (not stamp.exists() or stamp.read_text() != wanted):
        print(f"Installing .envs/{name} ...", flush=True)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        (folder / "package.json").write_text(wanted)
        options = ["--config.node-linker=hoisted", "--ignore-scripts", "--no-lockfile", "--loglevel=error"]
        run(npm, "exec", "--yes", "--", "pnpm@10.34.11", "install", "--dir", folder, *options)
        stamp.write_text(wanted)


def conda_environment(name: str) -> None:
    """Install some of conda-forge's programs, unless they are there. Without micromamba, their tests say so."""
    folder, wanted = ROOT / ".envs" / name, CONDA_ENVIRONMENTS[name]
    stamp, micromamba = folder / "installed", shutil.which("micromamba")
    if micromamba and (not stamp.exists() or stamp.read_text() != ascii(wanted)):
        print(f"Installing .envs/{name} ...", flush=True)
        shutil.rmtree(folder, ignore_errors=True)
        run(micromamba, "create", "-qy", "-p", folder, "--override-channels", "-c", "conda-forge", *wanted)
        stamp.write_text(ascii(wanted))


def install_programs(python: Path) -> None:
    """Vim, git-crypt and Chromium from the system's packages where we may; otherwise Playwright's own Chromium."""
    missing = [name for name in ("vim", "git-crypt") if not shutil.which(name)]
    missing += ["chromium"] * (not any(map(shutil.which, BROWSERS)))
    if missing and shutil.which("apt-get") and os.geteuid() == 0:
        run("apt-get", "update", "-qq")
        run("apt-get", "install", "-y", "-qq", *missing, DEBIAN_FRONTEND="noninteractive")
    elif "chromium" in missing:
        run(python, "-m", "playwright", "install", "chromium")


def warm(python: Path, folder: Path) -> None:
    """Fetch the embedding model, unless it is there already."""
    script = "import sys, vault; v = vault.Vault(sys.argv[1]); v.warm(); v.close()"
    run(python, "-c", script, folder)


def demo() -> None:
    """Adopt a copy of the sample, recall from it, give an entry cues, edit by hand, and hold two sessions."""
    python = environment("demo")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "sample_vault")
        shutil.copytree(ROOT / "sample_vault", folder)
        for name in [name for name in os.environ if name.startswith("MEMVAULT_")]:
            del os.environ[name]
        # The demo must not touch, or even see, the real vault, settings and hosts. It shares only the model.
        os.environ.setdefault("XDG_CACHE_HOME", str(Path.home() / ".cache"))
        for name in (
            "HOME",
            "USERPROFILE",
            "MEMVAULT_CONFIG",
            "DSH_HOME",
            "HERMES_HOME",
            "CLAUDE_CONFIG_DIR",
        ):
            os.environ[name] = str(Path(scratch, name.lower()))

        def memvault(*arguments: str) -> None:
            print(f"\n$ memvault {shlex.join(arguments)}", flush=True)
            run(python, "-m", "vault", *arguments)

        memvault("adopt", str(folder))
        warm(python, folder)
        memvault("recall", "find me a restaurant for tonight")
        print("\n(a new entry has no cues until a model, or you, write some)", flush=True)
        memvault("add", "--key", "ledger", "The ledger is locked from 02:00 to 03:00")
        memvault("recall", "set up a nightly export with cron")
        memvault("update", "ledger", "--cue", "schedule a nightly job", "--cue", "add a cron entry")
        memvault("recall", "set up a nightly export with cron")
        print("\n(editing MEMORY.md by hand: 3080 becomes 3081)", flush=True)
        notes = folder / "MEMORY.md"
        notes.write_bytes(notes.read_bytes().replace(b"port 3080", b"port 3081"))
        memvault("search", "stagign port", "-n", "1")
        memvault("log", "-n", "1")
        project = Path(scratch, "shop")
        project.mkdir()
        run(python, "-c", TWO_SESSIONS, folder, project)


def test(arguments: list[str]) -> None:
    """Run every check."""
    python = environment("dev")
    environment("hermes")
    environment("dsh")
    for name in NODE_ENVIRONMENTS:
        node_environment(name)
    for name in CONDA_ENVIRONMENTS:
        conda_environment(name)
    install_programs(python)
    run(python, "-m", "ruff", "check")
    run(python, "-m", "ruff", "format", "--check")
    run(python, "-m", "mypy")
    run(python.with_name("lint-imports"), "--no-cache")
    # Tests start hundreds of processes, which would each compile the package if byte code may not be written.
    run(python, "-m", "compileall", "-q", "vault")
    with tempfile.TemporaryDirectory() as scratch:
        warm(python, Path(scratch))
    run(python, "-m", "pytest", "-q", "-n", "auto", "--maxprocesses", "4", "--dist", "loadgroup", *arguments)


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036 - this runs before anything has checked the version
        sys.exit("memvault needs Python 3.11 or later.")
    if sys.argv[1:] == ["demo"]:
        demo()
    elif sys.argv[1:2] == ["test"]:
        test(sys.argv[2:])
    else:
        sys.exit(__doc__)
