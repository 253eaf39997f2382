"""Where the work stands reaches the next session, in real hosts. Only the model is scripted."""

import time

from tests.hosts import real_dsh
from tests.hosts.helpers import OPENER, PATIENT, learns
from tests.hosts.real_hook_hosts import ClaudeCode
from tests.projects.repositories import clone, git, repository
from tests.support.programs import eventually, memvault

TASK, ANSWER = "Add refunds to the shop", "The route is in. Still to do: refund.ts."
HAND_OFF = "Refunds are half done: refund.ts is not written."
SHOP = "https://example.org/team/shop.git"


def test_a_task_left_half_done_in_claude_code_is_known_to_dsh_on_a_second_home(
    tmp_path, home, folder, open_vault
):
    git(tmp_path, "init", "--bare", "remote.git")
    shop, second = repository(home / "code" / "shop", SHOP), tmp_path / "second"
    clone(shop, second / "shop", SHOP)

    with real_dsh.installed(second, **PATIENT) as dsh, ClaudeCode(home, shop) as claude:
        claude.model.aside = learns({"operations": [], "handoff": {"text": HAND_OFF}})
        claude.install(folder)
        memvault("--dir", folder, "sync", tmp_path / "remote.git", env=claude.variables)
        with open_vault(dsh.vault, clock=lambda: time.time() - 3_600) as an_hour_ago:
            an_hour_ago.sync.start(str(tmp_path / "remote.git"))

        claude.say(TASK, ANSWER)
        eventually(lambda: "refund.ts" in git(tmp_path / "remote.git", "log", "--all", "--patch"), 120)
        dsh.headless("Where were we?")

    opener = dsh.model.agent_requests[0].text.partition(OPENER)[2]
    assert HAND_OFF in opener.partition("history, never a task")[2]
    assert "claude-code" in opener


def test_a_session_gets_its_own_hand_off_only_after_a_compaction(home, folder, vault):
    vault.add("Is called Ingrid", file="USER")

    with ClaudeCode(home, repository(home / "shop")) as claude:
        claude.variables["MEMVAULT_BORROW_MODEL"] = "false"
        claude.install(folder)
        first = claude.say(TASK, ANSWER)
        second = claude.say("Add a test for refunds too", ANSWER, resume=True)
        claude.say("/compact", "A summary of the conversation.", resume=True)
        compacted = claude.say("Go on", resume=True)

    before, same, after = (
        sent.text.partition(OPENER)[2].partition("</memvault-memory>")[0]
        for sent in (first, second, compacted)
    )
    assert (before == same, second.text.count(OPENER)) == (True, 1)
    assert ("refund.ts" in before, "refund.ts" in after, "this session" in after) == (False, True, True)
