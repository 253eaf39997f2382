"""What a small personal vault brings up for everyday messages, with no LLM.

These guard against regressions and measure nothing: the fitting data and the typical notes hold near-copies of
them, such as a vegetarian who asks for a restaurant. `test_unseen.py` has cases that they do not.
"""

import datetime
import time

import pytest

from tests.support.notes import entry, ids
from vault.recall.index.dates import split_days

PROFILE = [
    "My name is Ada Okoye",
    "Wants replies without preamble",
    "I work as a surveyor at Fenwick Mapping",
    "My brother is Tunde; his birthday is 22 August",
]
NOTES = [
    "My umbrella is in the cupboard under the stairs",
    "The orders table is partitioned by month",
    "Watching The Two Towers again with Tunde",
    "The plumber is Mr. Voss, phone 555 0134",
    "Backups run nightly to the attic server",
    "The lease ends in October",
    "Invoices are numbered by year and client",
    "The van needs new tyres before winter",
    "Bins are collected on Mondays",
    "Theodolite calibration is due every spring",
    "家里的钥匙放在门厅的抽屉里",
    "打印机在7楼西侧",
    "猫每天要梳毛",
]
MEALS = [
    "find me a restaurant",
    "find me a restaurant for tonight",
    "find me a restaurant for dinner",
    "where should we eat tonight?",
]


def household(*more):
    """A vault that was adopted today, with these entries too."""
    texts = [*((text, "USER") for text in PROFILE), *((text, "MEMORY") for text in NOTES)]
    return [*(entry(text, text, file=file, created=time.time()) for text, file in texts), *more]


def recalled(index, query):
    return [match.id for match in index.search(query, limit=15) if match.relevant]


def day(offset):
    return datetime.date.today() + datetime.timedelta(offset)


@pytest.mark.parametrize(
    ("text", "file"),
    [
        ("Is vegetarian", "USER"),
        ("is vegetarian", "USER"),
        ("User is vegetarian", "USER"),
        ("Vegetarian", "USER"),
        ("Is vegetarian and allergic to sesame.", "USER"),
        ("Is vegetarian", "MEMORY"),
        ("User is vegetarian", "MEMORY"),
    ],
)
def test_a_terse_fact_about_the_user_is_recalled_for_a_request(index_of, embedder, text, file):
    index = index_of(household(entry("diet", text, file=file)), embedder)

    for query in MEALS:
        assert recalled(index, query)[:1] == ["diet"], query


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("Is allergic to shellfish", "suggest a seafood recipe"),
        ("Is afraid of flying", "plan a trip to Rome"),
        ("Has a knee injury", "suggest a workout"),
        ("Does not drink alcohol", "pick a bar for Friday"),
    ],
)
def test_other_traits_rank_near_the_top(index_of, embedder, text, query):
    index = index_of(household(entry("trait", text, file="USER")), embedder)

    assert "trait" in ids(index.search(query, limit=3))


@pytest.mark.parametrize("query", ["how deep is the Mariana trench?", "rebase this branch", "thanks!"])
def test_a_trait_stays_out_of_other_subjects(index_of, embedder, query):
    index = index_of(household(entry("diet", "Is vegetarian", file="USER")), embedder)

    assert "diet" not in recalled(index, query)


@pytest.mark.parametrize("query", ["餐厅", "帮我推荐一家餐厅", "熊猫吃竹子吗"])
def test_a_character_of_a_longer_word_recalls_nothing(index_of, either, query):
    assert recalled(index_of(household(), either), query) == []


@pytest.mark.parametrize("query", ["猫", "我的猫呢"])
def test_a_word_of_one_character_is_still_recalled(index_of, either, query):
    assert recalled(index_of(household(), either), query) == ["猫每天要梳毛"]


@pytest.mark.parametrize("query", ["anything on tomorrow?", "明天有什么安排"])
@pytest.mark.parametrize(
    "form", ["{0} is the recital", "Recital on {0.day} {0:%B}", "{0.month}月{0.day}日演出", "({0}) Recital"]
)
def test_tomorrow_recalls_the_entry_that_names_that_day(index_of, either, form, query):
    events = [entry(f"in {offset}", form.format(day(offset))) for offset in (0, 1, 2)]

    found = [name for name in recalled(index_of(household(*events), either), query) if name not in PROFILE]

    assert found == ["in 1"]


@pytest.mark.parametrize("query", ["what is happening on 7 April", "April 7th?", "2031-04-07", "4月7日"])
def test_a_date_matches_as_a_whole_and_not_by_its_pieces(index_of, either, query):
    texts = {"yes": "Ferry booked for 2031-04-07", "month": "Fair on 19 April", "day": "Exam on 7 June"}
    index = index_of(household(*(entry(name, text) for name, text in texts.items())), either)

    assert recalled(index, query) == ["yes"]


def test_the_day_of_adoption_does_not_make_entries_relevant(index_of, either):
    assert set(recalled(index_of(household(), either), f"what is on {day(0)}?")) <= set(PROFILE[3:])


def test_tonight_does_not_lift_what_was_noted_today(index_of, embedder):
    index = index_of(household(entry("noted", f"({day(0)}) Oiled the gate")), embedder)

    assert "date" not in index.explain("a film for tonight", "noted")[0].signals
    assert "noted" in recalled(index, "what happened today?")


def test_a_date_inside_an_identifier_is_still_sought_as_a_word():
    assert split_days("open log-2031-04-07.txt from 7 April", day(0))[1].split() == [
        "open",
        "log-2031-04-07.txt",
        "from",
    ]


@pytest.mark.parametrize("query", ["fix the typo in line 2", "undo step 7"])
def test_a_small_number_recalls_nothing(index_of, either, query):
    assert recalled(index_of(household(), either), query) == []


def test_the_verb_of_a_request_is_not_its_subject(index_of, either):
    found = recalled(index_of(household(entry("lunch", "Has lunch at noon")), either), "order me some lunch")

    assert "lunch" in found
    assert "The orders table is partitioned by month" not in found
