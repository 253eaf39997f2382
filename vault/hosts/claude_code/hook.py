"""The command that version 0.1 installed as Claude Code's hook. It says how to install today's."""

import shlex
import sys

if __name__ == "__main__":
    command = shlex.join(["memvault", "install", "claude-code", *(f"--dir={name}" for name in sys.argv[1:2])])
    sys.exit(f"memvault has been upgraded, and its hooks have changed. Run: {command}")
