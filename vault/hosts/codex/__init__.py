"""Codex. `setup` installs the hooks and the tools; the rest is what the hooks need to know of it."""

from vault.hosts.codex import files, model, transcript
from vault.hosts.hooks.host import HookHost


def _is_scripted() -> bool:
    return not {"exec", "e"}.isdisjoint(model.CodexModel.calling_arguments())


HOST = HookHost(
    "codex",
    transcript.READER,
    files.loaded_files,
    model.CodexModel,
    _is_scripted,
    has_failure_event=False,
    logs_compaction_first=True,
    servers_get_variables=False,
    modes_without_questions=("bypassPermissions",),
)
