"""Claude Code. `setup` installs the hooks and the tools; the rest is what the hooks need to know of it."""

from vault.hosts.claude_code import files, model, transcript
from vault.hosts.hooks.host import HookHost

HOST = HookHost("claude-code", transcript.READER, files.loaded_files, model.ClaudeModel)
