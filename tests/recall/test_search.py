import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.notes import NOTES, crowd, entries, entry, first, ids
from vault.errors import NotFound
from vault.recall.cache import CacheFolder
from vault.recall.search_index import Index

FOUND_BY_WORDS = [
    ("3080", "port"),
    ("stagign", "port"),
    ("vegetarain", "diet"),
    ("begetarian", "diet"),
    ("elastic", "cluster"),
    ("fetch_order_total", "lookup"),
    ("orders.py", "lookup"),
    ("pg-east-7", "host"),
    ("pg-east-8", "other-host"),
    ("F#", "sharp"),
    ("c++", "plus"),
    ("部署", "deploy"),
    ("测试环境部署", "deploy"),
    ("茶", "tea"),
    ("sao jorge", "cafe"),
]
LOG = "".join(f"12:{n % 60:02}:07 worker[{n}] retry {n * 2654435761:x} scheduled\n" for n in range(2000))


@pytest.mark.parametrize(("query", "expected"), FOUND_BY_WORDS)
def test_words_typos_and_identifiers_are_found_and_recalled(index_of, either, query, expected):
    [best] = index_of(entries(), either).search(query, limit=1)

    assert (best.id, best.relevant) == (expected, True)


@pytest.mark.parametrize(
    ("query", "expected"),
    [("find me a restaurant", "diet"), ("what's my dog's name?", "dog"), ("paddling on the river", "canoe")],
)
def test_meaning_finds_an_entry_that_shares_no_word(index_of, embedder, query, expected):
    index = index_of([e for e in entries() if e.id != "cafe"], embedder)

    [best] = index.search(query, limit=1)

    assert (best.id, best.relevant) == (expected, True)
    assert "words" not in best.signals


def test_each_mode_uses_only_its_own_evidence(index_of, embedder):
    index = index_of(entries(), embedder)

    signals = {mode: index.search("canoe", limit=1, mode=mode)[0].signals for mode in ("keyword", "semantic")}

    assert signals["keyword"].keys() & {"words", "meaning"} == {"words"}
    assert signals["semantic"].keys() & {"words", "meaning"} == {"meaning"}


def test_semantic_mode_falls_back_to_words_when_it_cannot_read(index_of, either):
    assert first(index_of(entries(), either), "绿茶", mode="semantic") == "tea"


def test_a_nearby_number_is_not_taken_for_a_typo(index_of):
    assert index_of(entries()).search("3081", limit=6) == []


def test_a_word_that_the_model_knows_is_not_taken_for_a_typo(index_of, embedder):
    [match] = index_of([entry("a", "Brings a bottle")], embedder).search("battle", limit=1)

    assert "words" not in match.signals


def test_a_query_of_filler_alone_still_finds_its_words(index_of):
    assert ids(index_of([entry("band", "Saw The Who"), *crowd(3)]).search("the who", limit=6)) == ["band"]


@pytest.mark.parametrize(
    "field",
    [
        {"title": "Lighthouse"},
        {"heading": "Lighthouse"},
        {"context": "At the lighthouse"},
        {"key": "lighthouse"},
        {"tags": ("lighthouse",)},
        {"keywords": ("lighthouses",)},
    ],
)
def test_what_describes_an_entry_is_searched_too(index_of, field):
    assert first(index_of([*entries(), entry("a", "Bring a coat", **field)]), "lighthouse") == "a"


def test_the_note_in_a_leading_date_is_searched_but_its_digits_are_not(index_of):
    index = index_of([entry("a", "(2026-05-11 retro) Ship smaller changes")])

    assert ids(index.search("retro", limit=1)) == ["a"]
    assert index.search("port 11", limit=1) == []


@pytest.mark.parametrize("query", ["paddling on the river", "canoe"])
def test_the_end_of_a_long_entry_is_found(index_of, embedder, query):
    text = (
        "The quarterly budget was discussed at length. " * 120 + "Also bought a canoe and two paddles. " * 6
    )
    others = [e for e in entries() if e.id != "canoe"]

    assert first(index_of([*others, entry("long", text)], embedder), query) == "long"


def test_an_identifier_in_the_middle_of_a_pasted_log_is_found(index_of, either):
    assert first(index_of(entries(), either), f"{LOG}ValueError in fetchOrderTotal\n{LOG}") == "lookup"


def test_a_question_after_a_pasted_log_is_understood(index_of, embedder):
    query = (
        LOG + "Never mind that. I would love to go paddling down the river in a small boat this weekend. " * 4
    )

    assert "canoe" in ids(index_of(entries(), embedder).search(query, limit=3))


@pytest.mark.parametrize(
    "query",
    ["on 9 March", "March 9th, 2024", "2024-03-09", "in March", "march 2024", "3月9日", "during 2024"],
)
def test_a_date_in_the_query_picks_the_entry_of_that_day(index_of, either, query):
    days = ["2023-11-20", "2024-03-09", "2025-07-01"]
    index = index_of([entry(day, f"({day}) Serviced the boiler") for day in days], either)

    assert first(index, f"boiler {query}") == "2024-03-09"


def test_yesterday_finds_an_undated_entry_by_when_it_was_written(index_of):
    now = datetime.datetime.now()
    made = [
        entry(str(n), "Fed the cat", created=(now - datetime.timedelta(n)).timestamp()) for n in (0, 1, 30)
    ]

    assert first(index_of(made), "cat yesterday") == "1"


@pytest.mark.parametrize("query", ["boiler, may I ask", "boiler 2024-13-45", "boiler on 31 February"])
def test_what_only_looks_like_a_date_is_ignored(index_of, query):
    [match] = index_of([entry("a", "(2024-05-09) Serviced the boiler")]).search(query, limit=1)

    assert "date" not in match.signals


@pytest.mark.parametrize("field", [{"importance": 9}, {"updated": 1.8e9}])
def test_importance_and_recency_decide_between_equal_matches(index_of, either, field):
    twins = [
        entry("a", "Gate code is 1234", created=1.7e9),
        entry("b", "Gate code is 1234", created=1.7e9, **field),
    ]

    assert first(index_of(twins, either), "gate code") == "b"


def test_importance_and_recency_do_not_outweigh_a_better_match(index_of, either):
    loud = entry("loud", "Staging is rebuilt nightly", importance=10, created=1.8e9)

    assert first(index_of([loud, *entries()], either), "staging 3080") == "port"


def test_the_best_match_brings_the_entries_that_it_links_to(index_of):
    linking = entry("trip", "Flies to Tromsø in winter", links=("knee", "deleted"))

    assert ids(index_of([*entries(), linking]).search("tromso", limit=6)) == ["trip", "knee"]


def test_an_entry_about_the_named_person_beats_one_that_mentions_them(index_of):
    texts = {"mention": "Noor taught Ivo chess", "about": "Ivo taught Noor chess", "more": "Ivo likes figs"}

    assert first(index_of(entries(texts)), "Ivo chess") == "about"


def test_in_a_dialogue_an_answer_is_found_by_its_question(index_of):
    turns = []
    for number in range(40):
        turns += [
            entry(f"q{number}", f"Seen item{number}?"),
            entry(f"a{number}", f"Yes, item{number} is here."),
        ]
    turns += [entry("question", "Which instrument do you practise?"), entry("answer", "Mostly the oboe.")]

    assert ids(index_of(turns).search("instrument", limit=6)) == ["question", "answer"]


def test_in_a_pile_of_facts_the_next_entry_is_not_taken_for_an_answer(index_of):
    pile = [entry("question", "Which instrument next?"), *entries()]

    assert ids(index_of(pile).search("instrument", limit=6)) == ["question"]


def test_a_two_step_question_finds_the_entry_that_completes_the_first(index_of):
    texts = {"no": "表妹住在成都", "step": "上司喜欢钓鱼", "yes": "上司住在青岛", "nor": "同事住在大连"}

    assert ids(index_of(entries(texts)).search("喜欢钓鱼的人住在哪里", limit=2)) == ["step", "yes"]


def test_a_filter_is_applied_before_the_limit_and_runs_once_for_each_entry(index_of, either):
    index, asked = index_of([*crowd(80), entry("mine", "One crate of plums", file="USER")], either), []

    def in_profile(candidate):
        asked.append(candidate.id)
        return candidate.in_profile

    for query in ("crate spare part", "of"):
        assert ids(index.search(query, limit=6, within=in_profile)) == ["mine"]
    assert len(asked) == 81


def test_a_longer_list_starts_with_the_shorter_one(index_of, either):
    index = index_of([*crowd(90), *entries()], either)

    everything = index.search("the spare canoe in crate 7", limit=1000)

    assert [m.score for m in everything[:90]] == sorted((m.score for m in everything[:90]), reverse=True)
    for limit in (0, 1, 6, 60):
        assert index.search("the spare canoe in crate 7", limit=limit) == everything[:limit]


def test_explain_gives_the_rank_and_signals_that_search_does(index_of, either):
    index = index_of(entries(), either)

    for rank, match in enumerate(index.search("written in pg-east", limit=len(NOTES)), 1):
        assert index.explain("written in pg-east", match.id) == (match, rank)
        assert match.score == pytest.approx(sum(match.signals.values()))


def test_explain_says_when_an_entry_is_filtered_out_or_unknown(index_of, either):
    index = index_of(entries(), either)

    match, rank = index.explain("canoe", "canoe", within=lambda _: False)

    assert (rank, match.relevant) == (0, False)
    with pytest.raises(NotFound):
        index.explain("canoe", "nobody")


@pytest.mark.parametrize(
    "message", ["thanks, carry on", "好的，继续", "how deep is the Mariana trench?", "恐龙为什么灭绝"]
)
def test_nothing_is_relevant_to_small_talk_or_another_subject(index_of, either, message):
    index = index_of([*entries(), entry("bag", "Carries a rucksack")], either)

    assert not any(match.relevant for match in index.search(message, limit=15))


def test_a_close_match_is_strong_and_an_unrelated_one_is_not_even_plausible(index_of, either):
    index = index_of(entries(), either)

    assert index.explain("elasticsearch snapshots", "cluster")[0].strength == "strong"
    assert index.explain("elasticsearch snapshots", "diet")[0].strength == "none"


@given(st.lists(st.text(st.characters()), max_size=4), st.text(st.characters()), st.booleans())
def test_any_text_can_be_indexed_and_searched(embedder, texts, query, with_model):
    index = Index(CacheFolder(None), embedder if with_model else None)
    index.sync([entry(str(number), text) for number, text in enumerate(texts)])

    for asked in (query, *texts):
        for match in index.search(asked, limit=6):
            assert abs(match.score) < 100
            assert match.strength != "none" or not match.relevant
    assert all(0 < similarity <= 1 for *_, similarity in index.similar_pairs())


def test_a_filter_that_was_used_before_a_write_holds_after_it(vault):
    kiln, wheel = (vault.add(f"The {name} is in the shed", tags=["studio"]) for name in ("kiln", "wheel"))
    spade = vault.add("The spade is in the shed")
    vault.search("shed", tag="studio", mode="keyword")

    vault.forget(kiln.id)
    vault.update(wheel.id, tags=[])
    vault.update(spade.id, tags=["studio"])
    clay = vault.add("The clay is in the shed", file="USER", tags=["studio"])

    assert {hit.entry.id for hit in vault.search("shed", tag="studio", mode="keyword")} == {spade.id, clay.id}
