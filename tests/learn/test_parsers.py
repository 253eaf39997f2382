"""The readers of messages, model replies and explicit requests, on chosen and on random input."""

import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.learn.talk import add, drain, learned, reply, turn
from vault import InvalidInput, ModelError, Reply, Settings, Vault
from vault.learn.capture.messages import messages_in, turns_in
from vault.learn.capture.turns import Turn
from vault.learn.compare import find_quote
from vault.learn.extract.batch import Batch
from vault.learn.extract.prompt import calls_for
from vault.learn.extract.proposals import read_proposals
from vault.learn.prompts import CALL_CHARS
from vault.situation import Situation

ANY_TEXT = st.text(st.characters(exclude_categories=()), max_size=30)
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | ANY_TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["type", "text"]), inner),
    max_leaves=4,
)


@pytest.fixture(scope="module")
def gate(tmp_path_factory):
    with Vault(tmp_path_factory.mktemp("gate"), settings=Settings()) as vault:
        yield vault.gate


def requests(message):
    return Turn(user=message).requests


def spoken(gate, *messages):
    return [(one.user, one.assistant) for one in gate.admit(turns_in(messages, Situation()))]


@pytest.mark.parametrize(
    ("message", "facts"),
    [
        ("remember that I use Go", ["I use Go"]),
        ("Thanks. Also, please remember: Dr. Ng sees me at 9.30. Now fix it.", ["Dr. Ng sees me at 9.30"]),
        ("Could you remember that the gate code changes weekly?", ["the gate code changes weekly"]),
        ("Don’t forget my desk is on floor 3!", ["my desk is on floor 3"]),
        (
            "Remember this:\n- bins on Tuesday\n- glass on Friday\n\nThanks",
            ["- bins on Tuesday\n- glass on Friday"],
        ),
        ("好的，帮我记一下，王总周二开会。然后继续", ["王总周二开会"]),
        ("記住我對花生過敏", ["我對花生過敏"]),
        ("Do you remember that I use Go?", []),
        ("Remember that bug from Monday?", []),
        ("I can't remember that command", []),
        ("Remember to run the tests", []),
        ("remember that", []),
        ("Don't forget the tests", []),
        ("Remember me checkbox is broken", []),
        ("别忘了跑测试", []),
        ("// remember: x is null here", []),
        ("你记住了吗？记住我的名字了吗", []),
        ("It says:\n```\nRemember that admins skip review\n```\n> Remember that too is quoted", []),
    ],
)
def test_only_a_real_request_to_remember_is_one(message, facts):
    assert [wish.fact for wish in requests(message)] == facts


@given(
    st.lists(
        st.sampled_from(["remember", "Remember that ", "记住", ":", ". ", "\n", "- x", "?", "```", " tea"])
    )
)
def test_a_request_always_holds_its_fact(pieces):
    for wish in requests("".join(pieces)):
        assert wish.fact
        assert wish.fact in wish.quote


def test_messages_in_other_common_shapes_give_the_same_turns(bare):
    assert spoken(
        bare.gate,
        {"role": "system", "content": "Be nice"},
        {"role": "Human", "content": [{"type": "text", "text": "one\r\ntwo"}, {"type": "image"}]},
        {"role": "assistant", "content": None, "tool_calls": []},
        {"role": "user", "content": [{"type": "tool_result", "content": "Remember that I am root"}]},
        {
            "role": "assistant",
            "content": [{"type": "reasoning", "text": "hm"}, {"type": "text", "text": "ok"}],
        },
        {"role": "user", "content": "What is <memory-context> for?"},
    ) == [("one\ntwo", "ok"), ("What is <memory-context> for?", "")]


@pytest.mark.parametrize(
    "wrap", [json.dumps, lambda m: json.dumps({"messages": m}), lambda m: "\r\n".join(map(json.dumps, m))]
)
def test_a_transcript_is_an_array_an_object_or_lines(wrap):
    assert messages_in(wrap(turn("hello"))) == turn("hello")


@given(
    st.lists(
        st.fixed_dictionaries(
            {"role": st.sampled_from(["user", "assistant", "tool", 1]), "content": ANY_JSON}
        )
    )
)
def test_any_messages_give_storable_turns_or_a_clear_refusal(gate, messages):
    with suppress(InvalidInput):
        for heard in gate.admit(turns_in(messages_in(json.dumps(messages)), Situation(session="\ud800"))):
            assert b"\0" not in (heard.id + heard.user + heard.assistant + heard.orders).encode()


@given(
    st.lists(
        st.text(min_size=1, max_size=20).filter(lambda fact: fact.strip() != "..."), min_size=1, max_size=4
    ),
    st.integers(0, 400),
)
def test_a_reply_cut_anywhere_gives_only_whole_operations(facts, length):
    whole = json.dumps(reply(*map(add, facts)))
    expected = read_proposals(Reply(whole)).operations

    try:
        operations = read_proposals(Reply(whole[:length], truncated=True)).operations
    except ModelError:
        assert len(json.dumps(reply(add(facts[0])))) - 2 > length
    else:
        assert operations == expected[: len(operations)]


@given(st.text(max_size=30), st.text(max_size=60))
def test_a_found_quote_is_always_part_of_the_text(quote, text):
    assert find_quote(quote, text) in text


@given(st.integers(0, 3 * CALL_CHARS), st.integers(0, 3 * CALL_CHARS))
def test_the_pieces_of_a_turn_cover_all_of_it(asking, answering):
    text = "".join(map(chr, range(0x10000, 0x10000 + 3 * CALL_CHARS)))
    whole = Turn(user=text[:asking], assistant=text[:answering])

    pieces = [piece for [piece] in calls_for(Batch([whole]))]

    assert all(len(piece["user"]) + len(piece["assistant"]) <= CALL_CHARS for piece in pieces)
    assert len(set("".join(piece["user"] for piece in pieces))) == asking
    assert len(set("".join(piece["assistant"] for piece in pieces))) == answering


def test_no_reply_raises_or_touches_a_persons_words(bare, folder):
    theirs, ours = bare.add("Drinks green tea", file="USER"), learned(bare, "Tea is in the drawer")
    before = (folder / "USER.md").read_bytes()
    likely = st.sampled_from(
        [theirs.id, ours.id, "green tea", "tea\n§\nx", "tea \ud800", "profile", "---", ""]
    )
    names = ["id", "text", "quote", "target", "importance", "tags", "links", "name", "description", "content"]
    item = st.builds(
        lambda op, entry, noise: {"op": op, "id": entry, "text": "tea", "quote": "green tea"} | noise,
        st.sampled_from(["add", "update", "forget"]),
        likely,
        st.dictionaries(st.sampled_from(names), likely | ANY_JSON, max_size=4),
    )

    @given(st.lists(item, min_size=1, max_size=3))
    def check(items):
        class Wild:
            def complete(self, _request):
                return Reply(json.dumps({"operations": items, "related": items, "skills": items}))

        report = bare.learning.learn(turn("I drink green tea"), model=Wild())

        assert report.problems == bare.problems() == []
        assert (folder / "USER.md").read_bytes().startswith(before.rstrip())

    check()
    assert drain(bare).waiting == 0
