"""One vault under four real agents."""

from tests.hosts import real_dsh, real_opencode
from tests.hosts.helpers import PATIENT, fact
from tests.hosts.real_hook_hosts import ClaudeCode, Codex
from tests.support.programs import eventually

BERTH = "The boat is moored at berth 14"
WHERE = "Where is the boat moored?"


def test_a_fact_learned_in_codex_is_recalled_in_opencode_claude_code_and_dsh(folder, vault, tmp_path):
    homes = {name: tmp_path / name for name in ("codex", "opencode", "claude-code", "dsh")}
    for home in homes.values():
        home.mkdir()
    # With no room in the opener, only recall can bring the fact.
    settings = (
        "opener_chars = 0\ncold_start_timeout = 60\nrerank = false\ncapture = false\nborrow_model = false\n"
    )

    with Codex(homes["codex"], tmp_path) as codex:
        codex.model.aside = lambda _: fact(BERTH, "my boat is moored at berth 14")
        codex.install(folder)
        codex.say("These days my boat is moored at berth 14.")
        eventually(lambda: BERTH in str(vault.entries()), 120)

    for home in (*homes.values(), tmp_path / "home"):
        (home / "settings.toml").write_text(settings)
    with real_opencode.installed(homes["opencode"], vault=folder) as opencode:
        [in_opencode] = opencode.run(WHERE)
    with ClaudeCode(homes["claude-code"], tmp_path) as claude_code:
        claude_code.install(folder)
        in_claude_code = claude_code.say(WHERE)
    with real_dsh.installed(homes["dsh"], vault=folder, **PATIENT) as dsh:
        dsh.headless(WHERE)
        in_dsh = dsh.model.agent_requests[0]

    for sent in (in_opencode, in_claude_code, in_dsh):
        assert (sent.text.count(BERTH), 'kind="opener"' in sent.text) == (1, False)
