"""Rules and habits: what the user states, has to correct, or asks for in two sessions."""

import pytest

from tests.learn.talk import DAY, NOTHING, add, asked, drain, holders, learned, reasons, reply, turn, update
from tests.support.files import texts
from vault import load_settings

PLAN = "Explain your plan before you edit"
WISH = add("Explain the plan before editing", PLAN, kind="wish")
ICONS = "For icons use the Lucide library, from https://lucide.dev/icons"


@pytest.fixture
def talk(vault, llm, tmp_path):
    """Learns from one turn, in a new session unless one is named. An operation may be a function of the request."""
    count = iter(range(1_000))

    def say(said, *operations, answer="Done.", project="shop", session="", into=vault, **known):
        llm.say(lambda request: reply(*(op(asked(request)) if callable(op) else op for op in operations)))
        workspace = tmp_path / project if project else tmp_path / "home"
        situation = into.situation(session=session or f"s{next(count)}", workspace=workspace, **known)
        into.learning.capture(turn(said, answer), situation)
        return drain(into)

    return say


def again(quote, **fields):
    """Names the first wish, habit or rule that the model is shown."""

    def operation(shown):
        [first, *_] = shown.get("wishes") or shown.get("habits") or shown["rules"]
        return {"op": "again", "id": first, "quote": quote, **fields}

    return operation


def test_a_correction_is_a_rule_with_its_occasion_and_guards(vault, talk, tmp_path):
    said = "No! Never run migrations against prod"
    rule = add(
        "Never run migrations against prod", said, kind="rule", target="workspace", guards=["migrate prod"]
    )

    talk(said, rule)

    [entry] = vault.entries()
    assert (entry.kind, entry.heading, entry.guards) == ("rule", "Rules", ("migrate prod",))
    assert [occasion.quote for occasion in entry.occasions] == [said]
    assert vault.authority(entry) == "instruction"


@pytest.mark.parametrize(
    ("said", "answer", "quote"),
    [
        ("ok", "From now on I will squash every commit before merging.", "ok"),
        ("ok", "From now on I will squash every commit before merging.", "squash every commit"),
        (
            "> Squash every commit before merging\n\nthoughts on this commit policy?",
            "Fine.",
            "this commit policy",
        ),
        ("thanks", "You're welcome.", "thanks"),
    ],
)
def test_a_rule_that_is_not_in_the_users_words_waits_and_is_theirs_once_accepted(
    vault, talk, said, answer, quote
):
    talk(
        said, add("Squash every commit before merging", quote, kind="rule", target="workspace"), answer=answer
    )
    assert texts(vault) == []

    vault.accept(vault.reviews()[0].id)

    [entry] = vault.entries()
    assert vault.authority(entry) == "instruction"
    assert entry.text in vault.opener(workspace=vault.project_list()[0].workspace)


def test_a_correction_may_take_its_reason_from_the_agents_words(vault, talk):
    said, answer = "just build the whole workspace", "A lone crate gave false dead_code warnings."

    talk(
        said,
        add("Build the whole workspace: a lone crate gives false warnings", said, kind="rule"),
        answer=answer,
    )

    assert [entry.kind for entry in vault.entries()] == ["rule"]


def test_a_wish_is_out_of_sight_until_another_session_asks_again(vault, talk, folder):
    talk(PLAN, WISH, session="first")
    talk(f"{PLAN}, please", again(PLAN), session="first")
    assert (texts(vault), vault.reviews(), vault.search("plan")) == ([], [], [])
    assert all(name.startswith(".memvault/learning.db") for name in holders(folder, "before editing"))

    talk("First tell me what you intend", again("tell me what you intend"))

    [habit] = vault.entries()
    assert (habit.kind, habit.file, habit.heading) == ("habit", "projects/shop", "Habits")
    assert [occasion.quote for occasion in habit.occasions] == [PLAN, "tell me what you intend"]
    assert vault.authority(habit) == "default"


def test_a_model_that_only_ever_adds_the_wish_still_makes_one_habit(vault, talk):
    for _ in range(6):
        talk(PLAN, WISH)

    [habit] = vault.entries()
    assert (habit.kind, len(habit.occasions)) == ("habit", 6)


@pytest.mark.parametrize("times_in_the_first", [1, 2])
def test_a_wish_or_habit_that_comes_up_in_a_second_project_joins_the_profile(vault, talk, times_in_the_first):
    for _ in range(times_in_the_first):
        talk(PLAN, WISH)

    talk(PLAN, again(PLAN), project="blog")

    assert [(entry.kind, entry.file) for entry in vault.entries()] == [("habit", "USER")]


def test_another_persons_wish_is_not_the_owners(vault, talk, llm):
    talk(PLAN, WISH, person="telegram-7")
    talk(PLAN, WISH)

    assert "wishes" not in asked(llm.requests[1])
    assert texts(vault) == []


def test_nothing_passes_into_or_out_of_a_folder_that_is_kept_apart(talk, open_vault, clock, llm, tmp_path):
    vault = open_vault(clock=clock, settings=load_settings(keep_apart=[str(tmp_path / "client")]))
    about_me = add("Works as a pilot", "I am a pilot", target="profile")
    talk(PLAN, WISH, into=vault)
    talk(f"{PLAN}. I am a pilot", WISH, about_me, project="client", into=vault)
    talk(PLAN, WISH, project="client", into=vault)
    talk("Hello", project="blog", into=vault)

    assert [(entry.file, entry.kind) for entry in vault.entries()] == [
        ("projects/client", k) for k in ("note", "habit")
    ]
    assert "wishes" not in asked(llm.requests[1])
    assert (len(asked(llm.requests[3])["wishes"]), asked(llm.requests[3])["memories"]) == (1, [])


def test_a_scheduled_run_makes_no_habit(vault, talk):
    talk(PLAN, WISH)
    for _ in range(2):
        talk(PLAN, WISH, scheduled=True)

    assert texts(vault) == []


def test_a_wish_goes_with_its_turn(vault, talk, folder):
    talk(PLAN, WISH, session="first")

    vault.sessions.forget("first")

    assert holders(folder, "before editing") == []
    talk(PLAN, WISH)
    assert texts(vault) == []


def test_a_habit_that_was_deleted_stays_deleted(vault, talk, llm):
    talk(PLAN, WISH)
    talk(PLAN, WISH)
    vault.forget(vault.entries()[0].id)

    for text in (WISH["text"], "Before editing, explain the plan first", WISH["text"]):
        assert reasons(talk(PLAN, WISH | {"text": text})) == ["the habit was deleted"]

    assert texts(vault) == []
    assert asked(llm.requests[-1])["declined"] == [WISH["text"]]


def test_rules_and_habits_do_not_fade(vault, talk, llm, clock, tmp_path):
    talk(PLAN, WISH)
    talk(f"{PLAN}. Never use tabs", WISH, add("Never use tabs", kind="rule", target="workspace"))
    talk("Staging is slow", add("Staging is slow", target="workspace"))

    assert [entry.text for entry, _ in vault.learning.fading(10)] == ["Staging is slow"]


def test_insisting_turns_a_habit_into_a_rule(vault, talk):
    talk(PLAN, WISH)
    talk(PLAN, WISH)

    talk(
        "I told you: explain the plan before editing!", again("explain the plan before editing", kind="rule")
    )

    [entry] = vault.entries()
    assert (entry.kind, len(entry.occasions), vault.authority(entry)) == ("rule", 3, "instruction")


def test_a_rule_that_has_to_be_repeated_moves_up_and_is_stated_more_exactly(vault, talk, tmp_path):
    rules = [add(text, kind="rule", target="workspace") for text in ("Never use tabs", "Keep commits small")]
    talk("Never use tabs. Keep commits small", *rules)
    small, exact = vault.entries()[1], "Keep commits small: one change each"

    talk(
        "Small commits, one change each!",
        {"op": "again", "id": small.id, "quote": "one change each", "text": exact},
    )

    opener = vault.opener(workspace=tmp_path / "shop")
    assert opener.index(exact) < opener.index("Never use tabs")
    assert vault.authority(vault.get(small.id)) == "instruction"


def test_asking_again_never_costs_a_rule_its_details(vault, talk):
    talk(ICONS, add(ICONS, kind="rule"))

    talk("Use proper icons", again("Use proper icons", text="Use proper icons"))

    assert [(entry.text, len(entry.occasions)) for entry in vault.entries()] == [(ICONS, 2)]


@pytest.mark.parametrize(
    ("old", "said", "new", "is_stored"),
    [
        (ICONS, "make icons outlined", "Use outlined icons", False),
        (ICONS, "make icons outlined", "Use outlined Lucide icons", False),
        (ICONS, "make icons outlined", f"{ICONS}, outlined", True),
        (
            "Validate forms with zod, and log errors through pino",
            "validate input too",
            "Validate input",
            False,
        ),
        ("Install with pnpm", "switch to bun to install", "Install with bun", True),
        ("Test on Firefox and Safari", "drop Safari from the test runs", "Test on Firefox", True),
    ],
)
def test_an_update_keeps_what_the_user_did_not_take_back_or_waits(vault, talk, old, said, new, is_stored):
    talk(old, add(old, kind="rule"))

    talk(said, update(vault.entries()[0], new, said))

    assert (texts(vault), len(vault.reviews())) == (([new], 0) if is_stored else ([old], 1))
    assert vault.entries()[0].kind == "rule"


def test_the_assistant_cannot_change_a_rule(vault, talk):
    talk("Never push to main", add("Never push to main", kind="rule"))
    relaxed = "Push to main for small fixes"

    talk("go on", update(vault.entries()[0], relaxed, relaxed), answer=relaxed)

    assert (texts(vault), vault.reviews()) == (["Never push to main"], [])


def test_similar_habits_merge_and_keep_their_occasions(vault, talk, llm):
    other = add("Describe the plan before editing", "describe the plan", kind="wish", subject="planning")
    for said, wish in [(PLAN, WISH), ("describe the plan before editing", other)] * 2:
        talk(said, wish)
    with vault.change() as draft:
        for entry in vault.entries():
            draft.update(entry.id, subject="planning")
    llm.say({"verdicts": [{"pair": 1, "verdict": "merge", "text": WISH["text"]}]})

    vault.learning.consolidate()

    assert [(entry.kind, len(entry.occasions)) for entry in vault.entries()] == [("habit", 4)]


@pytest.mark.parametrize(
    ("said", "text"),
    [
        ("it ran at 4.0MB/s to 4.5MB/s", "The link runs at 4.0-4.5MB/s"),
        ("the link takes 300 to 450 ms", "The link takes 300-450ms"),
        (
            "it is in src/net/link.py, at line 331, and in hub.py",
            "The link is in link.py:331 and link.py/hub.py",
        ),
        ("the link answers 200 or 404", "The link answers 200/404"),
    ],
)
def test_a_range_or_a_path_may_be_written_another_way(vault, talk, said, text):
    talk(said, add(text, said), add("The link runs at 4.0-9.5MB/s", said))

    assert texts(vault) == [text]


def test_a_rejected_suggestion_stays_away_in_other_words(vault, talk, llm):
    said = "> Deploys are frozen on Fridays\n\nwhat about deploys?"
    talk(said, add("Deploys are frozen on Fridays"))
    vault.reject(vault.reviews()[0].id)

    talk(said, add("On Fridays there is a deploy freeze", "Deploys are frozen on Fridays"))

    assert (texts(vault), vault.reviews()) == ([], [])


def test_with_approve_nothing_is_stored_until_it_is_accepted(talk, open_vault, clock, tmp_path, llm):
    vault = open_vault(clock=clock, settings=load_settings(approve=True))
    talk(PLAN, WISH, into=vault)
    talk(f"{PLAN}. Never use tabs", WISH, add("Never use tabs", kind="rule", target="workspace"), into=vault)
    talk("Remember that staging is slow", into=vault)
    clock.skip(DAY)
    llm.default = NOTHING
    assert (texts(vault), len(vault.reviews())) == ([], 3)

    for review in vault.reviews():
        vault.accept(review.id)

    opener = vault.opener(workspace=tmp_path / "shop")
    assert all(text in opener for text in (WISH["text"], "Never use tabs", "staging is slow"))
    assert "tabs" not in vault.opener(workspace=tmp_path / "blog")


@pytest.mark.parametrize(
    ("said", "text", "waits"),
    [
        ("always validate inputs on the server too", "Always validate inputs on the server", True),
        ("validate with valibot from now on", "Always validate with valibot and log with pino", False),
        ("stop logging with pino", "Always validate with zod", False),
    ],
)
def test_an_update_keeps_a_library_named_in_lower_case(vault, llm, said, text, waits):
    rule = learned(vault, "Always validate with zod and log with pino", rule=True)
    llm.say(reply({"op": "update", "id": rule.id, "quote": said, "text": text}))

    vault.learning.learn(turn(said))

    assert (vault.get(rule.id).text, len(vault.reviews())) == ((rule.text, 1) if waits else (text, 0))
