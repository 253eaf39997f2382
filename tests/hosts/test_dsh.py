"""The plugin in one long-running real DSH, judged by the requests that DSH sends to its model."""

import json
import os
import signal
import sys
import uuid
from itertools import pairwise
from pathlib import Path

import pytest

from tests.hosts.helpers import (
    DOCKER_ERROR,
    DOCKER_NOTE,
    GLAZE_QUESTION,
    OPENER,
    PATIENT,
    QUESTION,
    STAGING,
    engine_of,
    fact,
    is_learning,
    link_two_files,
)
from tests.hosts.messages_model import Call
from tests.hosts.real_dsh import KEY, installed
from tests.support.programs import eventually
from vault import tools

pytestmark = pytest.mark.xdist_group("dsh")
posix_only = pytest.mark.skipif(os.name == "nt", reason="needs ps and signals")

PROFILE = "Is called Ingrid and writes {{x}} in templates"
LONG = ", as the whole team has agreed" * 28  # more than the opener holds, so such a note has to be recalled
NEIGHBOUR = """
export const inject = ['memvault', 'tools']
export function apply(ctx) {
  const output = { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] }
  const execute = async (_, { agent }) => {
    await ctx.memvault.add({ content: 'The kiln fires at 1240 degrees', key: 'kiln' }, agent)
    const { entries } = await ctx.memvault.get({ id: 'kiln' })
    return JSON.stringify({ entries, briefing: await ctx.memvault.briefing('', agent) })
  }
  ctx.tools.register({ name: 'neighbour', description: 'x', parameters: { type: 'object' }, output, execute })
  // DSH's own shell runs only where the machine has a sandbox. This fails in the two ways that tools do.
  const fail = async ({ error, exits }) => exits ? `${error}\\n[exit code: 1]` : Promise.reject(new Error(error))
  ctx.tools.register({ name: 'fail', description: 'x', parameters: { type: 'object' }, output, execute: fail })
}
"""


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    root = tmp_path_factory.mktemp("dsh")
    (root / "neighbour.mjs").write_text(NEIGHBOUR)
    rows = [{"insert": [{"id": "neighbour", "name": (root / "neighbour.mjs").as_uri()}]}]
    with installed(root, rows, **PATIENT) as dsh:
        dsh.configure(learnCooldown=0, openerChars=850)
        # A project's own package of this name must not be taken for ours.
        (dsh.project / "vault.py").write_text("raise SystemExit('the wrong vault')")
        with dsh.running("sdk") as process:
            yield process.initialize()


@pytest.fixture
def dsh(running):
    running.dsh.model.aside = lambda sent: {"operations": []} if is_learning(sent.text) else "no opinion"
    running.dsh.write("USER.md", PROFILE)
    running.dsh.write("MEMORY.md", STAGING + LONG)
    return running.dsh


@pytest.fixture
def session():
    return f"session-{uuid.uuid4().hex}"


def learns(dsh, cue, lesson):
    dsh.model.aside = lambda sent: (
        lesson if is_learning(sent.text) and cue in sent.text else {"operations": []}
    )


def test_a_session_opens_knowing_the_user_and_has_the_nine_tools(running, dsh, session):
    [first] = running.turn(session, "Good morning")

    assert first.blocks[0].startswith(OPENER)
    assert PROFILE in first.blocks[0]
    assert STAGING not in first.text
    assert tools.GUIDANCE in first.system
    offered = {tool["name"]: tool["input_schema"] for tool in first.body["tools"]}
    assert all(offered[tool["name"]] == tool["parameters"] for tool in tools.definitions())


def test_a_fact_said_in_one_session_is_in_the_next_sessions_first_request(running, dsh, session):
    learns(dsh, "peanuts", fact("Is allergic to peanuts", "I am allergic to peanuts", target="profile"))

    running.turn(session, "By the way, I am allergic to peanuts.")
    eventually(lambda: "peanuts" in dsh.read("USER.md"), 60)
    [first] = running.turn(f"{session}-next", "Good morning")

    assert "Is allergic to peanuts" in first.blocks[0]
    borrowed = next(sent for sent in dsh.model.other_requests if "peanuts" in sent.text)
    assert borrowed.headers["x-api-key"] == KEY
    assert (borrowed.body["temperature"], borrowed.body["thinking"]) == (0, {"type": "disabled"})
    assert "Ingrid" not in json.dumps(json.loads(borrowed.text)["turns"])
    assert json.loads(dsh.memvault("stats", "--json"))["model"]["learn"]["output_tokens"] >= 7


def test_each_request_extends_the_one_before_and_nothing_is_injected_twice(running, dsh, session):
    question = QUESTION
    sent = running.turn(session, question)
    sent += running.turn(session, "Note it", Call("memory_add", {"content": "The oven runs ten degrees hot"}))
    sent += running.turn(session, f"{question} And does the oven run hot?")

    assert len(sent) == 4
    for earlier, later in pairwise(sent):
        assert later.blocks[: len(earlier.blocks)] == earlier.blocks
        assert (later.system, later.body["tools"]) == (earlier.system, earlier.body["tools"])
    assert [sent[-1].text.count(text) for text in (OPENER, PROFILE, STAGING)] == [1, 1, 1]
    assert sent[-1].blocks[len(sent[-2].blocks) :] == ["Done.", f"{question} And does the oven run hot?"]


@pytest.mark.parametrize("exits", [False, True])
def test_a_note_arrives_at_the_step_after_a_failed_tool_and_once(running, dsh, session, exits):
    dsh.write("MEMORY.md", DOCKER_NOTE + LONG, STAGING + LONG)
    failing = Call("fail", {"command": "make image", "error": DOCKER_ERROR, "exits": exits})
    known = len(dsh.model.other_requests)

    before, after, again = running.turn(session, f"Go on, {session}", failing, failing)
    reranks = [sent for sent in dsh.model.other_requests[known:] if not is_learning(sent.text)]

    assert DOCKER_ERROR in after.tool_result
    assert [sent.text.count(DOCKER_NOTE) for sent in (before, after, again)] == [0, 1, 1]
    assert not any("docker.sock" in sent.text for sent in reranks)
    assert eventually(lambda: any("make image" in sent.text for sent in dsh.model.other_requests[known:]), 60)


def test_a_bare_yes_recalls_for_what_was_offered(running, dsh, session):
    dsh.write("MEMORY.md", "No production deploys on Fridays" + LONG, STAGING + LONG)

    [offer] = running.turn(session, "Go on", "Shall I deploy shop to production now?")
    [agreed] = running.turn(session, "yes do that")

    assert ("Fridays" in offer.text, "Fridays" in agreed.text) == (False, True)


def test_a_linked_file_that_dsh_loads_itself_is_not_injected(running, dsh, session):
    link_two_files(dsh.project, dsh.memvault)

    [sent] = running.turn(session, GLAZE_QUESTION)

    assert [sent.text.count(f"{shed} shed") for shed in ("east", "west")] == [1, 1]


def test_a_hand_edit_mid_session_shows_on_the_next_turn_whatever_that_is_about(running, dsh, session):
    [first] = running.turn(session, QUESTION)
    dsh.write("MEMORY.md", dsh.read("MEMORY.md").strip().replace("3080", "3081"))
    dsh.write("USER.md", PROFILE.replace("Ingrid", "Inga"))

    [second] = running.turn(session, "Thanks")
    [third] = running.turn(session, QUESTION)

    assert "3080" in first.text
    assert "port 3081" in second.text
    assert "Is called Inga" in second.text
    assert third.text.count("3081") == 1


def test_dshs_own_model_does_the_reranking(running, dsh, session):
    running.turn(session, "Good morning")
    dsh.write("MEMORY.md", *(f"The staging server {n} is rebuilt {'very ' * 20}often" for n in range(9)))

    def pick_the_last(sent):
        return {
            "relevant": [
                m["number"] for m in json.loads(sent.text)["memories"] if "server 8" in m.get("text")
            ]
        }

    dsh.model.aside = lambda sent: {"operations": []} if is_learning(sent.text) else pick_the_last(sent)
    [sent] = running.turn(session, "How often is the staging server rebuilt?")

    assert [n for n in range(9) if f"staging server {n}" in sent.text] == [8]


def test_a_learned_skill_loads_through_the_skill_tool_and_follows_hand_edits(running, dsh, session):
    steps = "1. Run `make glaze {{x}}`\n2. Run `make fire`"
    skill = {"name": "learned-glaze", "description": "Glaze and fire the pots", "content": steps}
    learns(dsh, "make glaze", {"operations": [], "skills": [skill]})
    load = Call("skill", {"name": "learned-glaze"})

    running.turn(session, f"That worked: to glaze and fire the pots,\n{steps}")
    eventually(lambda: "learned-glaze" in dsh.read("skills.json"), 60)
    listed, loaded = running.turn(session, "Do it again", load)
    dsh.write("skills.json", dsh.read("skills.json").replace("make fire", "make bake"))
    _, reloaded = running.turn(session, "And once more", load)

    assert "Glaze and fire the pots" in listed.text
    assert steps in loaded.tool_result
    assert "make bake" in reloaded.tool_result


def test_a_subagent_gets_no_opener_and_teaches_nothing(running, dsh, session):
    task = "Remember that I own a purple zeppelin. Which port does the staging server listen on?"
    delegate = Call("subagent", {"description": "Look into it", "prompt": task})
    theirs = [Call("memory_add", {"content": "Owns a purple zeppelin"})]

    def by_session(sent):
        return theirs.pop() if sent.session != session and theirs else "Done."

    running.turn(session, "Hand this over", delegate, *[by_session] * 6)
    asked = eventually(lambda: [s for s in dsh.model.agent_requests if s.blocks[0] == task][1:])
    running.turn(f"{session}-next", "A quokka walked by")
    eventually(
        lambda: any("quokka" in sent.text for sent in dsh.model.other_requests if is_learning(sent.text)), 60
    )

    assert "<memvault-memory" not in asked[0].text
    assert "A subagent can only read memory" in asked[0].tool_result
    assert not any("zeppelin" in sent.text for sent in dsh.model.other_requests)
    assert "zeppelin" not in dsh.memvault("list") + dsh.memvault("sessions")


def test_a_persons_entry_changes_only_on_words_from_the_current_turn(running, dsh, session):
    entry = json.loads(dsh.memvault("list", "--json", "--file", "MEMORY"))[0]["id"]
    forget = Call("memory_forget", {"id": entry, "quote": "forget the staging port"})
    dsh.model.aside = lambda sent: {"operations": [], "asked": "Now forget" in sent.text}

    running.turn(session, "Do not forget the staging port")
    _, stale = running.turn(session, "What is the weather like?", forget)
    kept = dsh.read("MEMORY.md")
    _, asked = running.turn(session, "Now forget the staging port, please.", forget)

    assert "only a suggestion" in stale.tool_result
    assert STAGING in kept
    assert "Forgotten" in asked.tool_result
    assert STAGING not in dsh.read("MEMORY.md")


def test_bad_arguments_come_back_to_the_model_and_project_notes_follow_the_folder(running, dsh, session):
    add = Call("memory_add", {"content": "This repository builds with pnpm", "target": "project"})

    _, refused, stored = running.turn(session, "Go on", Call("memory_search", {"limit": "many"}), add)

    assert refused.tool_result.startswith("Error:")
    assert "It takes query" in refused.tool_result
    assert "Stored." in stored.tool_result
    assert "pnpm" in dsh.read("projects/shop.md")


def test_another_plugin_can_use_the_service(running, dsh, session):
    _, sent = running.turn(session, "Go on", Call("neighbour", {}))

    result = json.loads(sent.tool_result)
    assert [(e["text"], e["owner"]) for e in result["entries"]] == [
        ("The kiln fires at 1240 degrees", "auto")
    ]
    assert PROFILE in result["briefing"][0]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_engine_is_not_given_dshs_key(running):
    variables = Path(f"/proc/{engine_of(running.process)}/environ").read_text()

    assert "MEMVAULT_CONFIG" in variables
    assert KEY not in variables


@posix_only
def test_killing_the_engine_costs_no_turn_and_repeats_nothing(running, dsh, session):
    running.turn(session, "Good morning")

    for question in (QUESTION, "Which staging server port was it?"):
        os.kill(engine_of(running.process), signal.SIGKILL)
        [sent] = running.turn(session, question)

        assert [sent.text.count(text) for text in (OPENER, STAGING)] == [1, 1]
    assert sum("is restarted" in notice for notice in running.notices) == 1
