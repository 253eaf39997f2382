"""Claude Code. `setup` installs the hooks and the tools; the rest is what the hooks need to know of it."""

import os

from vault.hosts.claude_code import files, model, transcript
from vault.hosts.hooks.host import HookHost


def _is_scripted() -> bool:
    return os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk-")


HOST = HookHost("claude-code", transcript.READER, files.loaded_files, model.ClaudeModel, _is_scripted)
