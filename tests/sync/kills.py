"""A sync in another process that is killed at a chosen step."""

import multiprocessing
import os
import signal
import sys

from vault import Vault

# On entering and on leaving each of these. In `_output_of`, git is running, and goes on without us.
_STEPS = {"_output_of", "stage", "swap_in", "conclude", "rename", "purge", "erase_free_space"}


def sync_until_killed(folder, step, now):
    """Gives back whether the sync was still running at that step."""
    can_fork = "forkserver" in multiprocessing.get_all_start_methods()
    context = multiprocessing.get_context("forkserver" if can_fork else "spawn")
    context.set_forkserver_preload(
        [__name__, "vault.core", "vault.sync.exchange", "vault.sync.sync", "filelock"]
    )
    process = context.Process(target=_sync, args=(folder, step, now, dict(os.environ)))
    process.start()
    process.join()
    assert process.exitcode != 1, "the sync failed"
    return process.exitcode != 0


def _sync(folder, step, now, variables):
    os.environ.clear()
    os.environ.update(variables)
    left = iter(range(step))

    def count(frame, event, _):
        if event in ("call", "return") and frame.f_code.co_name in _STEPS and next(left, None) is None:
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))

    with Vault(folder, clock=lambda: now) as vault:
        sys.setprofile(count)
        vault.sync.run()
        sys.setprofile(None)
