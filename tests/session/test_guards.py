"""When a rule holds a command."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.projects.repositories import repository
from vault import Settings
from vault.entries.change import Author

RULE, PUSH = "Never rewrite shared history", "git push --force"


@pytest.fixture
def vault(open_vault):
    vault = open_vault(settings=Settings(embeddings=False))
    vault.add(RULE, rule=True, guards=[PUSH, "git push -f"])
    return vault


def test_a_rule_holds_each_agent_once_until_the_users_next_message(vault):
    def held():
        agents = [("s1", ""), ("s1", "a"), ("s1", "b"), ("s2", "")]
        return [RULE in vault.session(name, subagent=agent).before(command=PUSH) for name, agent in agents]

    assert held() == [True] * 4
    assert vault.session("s1").before(command="git push -f") == ""
    vault.session("s1").brief("<task-notification>Done</task-notification>")
    vault.session("s1", subagent="a").brief("Push it")
    assert held() == [False] * 4
    vault.session("s1").brief("Go on")
    assert held() == [True, True, True, False]


def test_each_rule_holds_for_itself_and_the_model_is_told_that_it_may_try_again(vault):
    vault.add("Never push to main", guards=["git push main"])
    session = vault.session("s1")

    first, second = session.before(command=PUSH), session.before(command=f"{PUSH} origin main")

    assert (RULE in first, "run the same command again" in first) == (True, True)
    assert (RULE in second, "Never push to main" in second) == (False, True)
    assert session.before(command="git status") == ""


def test_of_many_calls_at_once_one_is_held(vault):
    vault.session("s0").brief("Hello")

    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: vault.session("s1").before(command=PUSH), range(8)))

    assert sum(map(bool, answers)) == 1


def test_only_a_current_rule_of_the_users_in_reach_holds(vault, tmp_path):
    vault.add("Use pnpm in the blog", guards=["npm install"], workspace=repository(tmp_path / "blog"))
    vault.add("No releases during the audit", guards=["npm publish"], until="2020-01-01")
    vault.add("Never dedupe", guards=["npm dedupe"], file="ARCHIVE")
    with vault.change(Author("learn", "auto")) as draft:
        draft.add("Never run the tests", rule=True, said_by="assistant", guards=("npm test",))
    line = "npm install; npm publish; npm dedupe; npm test"

    assert vault.session("s1", workspace=repository(tmp_path / "shop")).before(command=line) == ""
    assert vault.session("s2", person="telegram-7").before(command=PUSH) == ""
    assert "pnpm" in vault.session("s3", workspace=tmp_path / "blog").before(command=line)


def test_a_hand_edit_and_the_setting_each_end_the_holding(vault, open_vault, folder):
    assert open_vault(settings=Settings(guards=False)).session("s1").before(command=PUSH) == ""
    assert vault.session("s2").before(command=PUSH)

    (folder / "MEMORY.md").write_text("Owns a canoe\n")

    assert vault.session("s3").before(command=PUSH) == ""


def test_a_hold_is_in_the_receipts_with_its_guard_and_without_the_command(vault, folder):
    session = vault.session("s1", turn="t1")

    session.before(command=f"{PUSH} quokka")

    [receipt] = vault.receipts.holds(10)
    assert (receipt.turn, receipt.given[0].text, receipt.given[0].guard) == ("t1", RULE, PUSH)
    assert not any(b"quokka" in path.read_bytes() for path in folder.rglob("*") if path.is_file())


def test_a_hold_that_can_not_be_noted_lets_the_command_through(vault, folder):
    (folder / ".memvault" / "receipts.db").mkdir()

    assert vault.session("s1").before(command=PUSH) == ""


def test_no_model_is_asked(vault):
    class Counting:
        requests = 0

        def complete(self, _request):
            self.requests += 1

    vault.model = Counting()

    assert vault.session("s1").before(command=PUSH, path="README.md")
    assert vault.model.requests == 0


def test_a_subagent_gets_the_rules_once_and_nothing_else(vault):
    vault.add("Is called Ingrid", file="USER")
    vault.add("The staging server listens on port 3080")
    vault.session("s1").brief("Hello")
    subagent = vault.session("s1", subagent="a")

    given = subagent.brief("Which port does the staging server listen on?")
    subagent.capture("Remember that the sky is green", "Noted.")

    assert [text in given for text in (RULE, "Ingrid", "3080")] == [True, False, False]
    assert subagent.brief("And now?") == ""
    assert subagent.call("memory_add", {"content": "The sky is green"}).failed
    assert vault.sessions.all() == []
