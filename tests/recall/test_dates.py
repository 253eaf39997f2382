from datetime import date

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from vault.text.dates import dated, relative_dates, written_dates

WEDNESDAY = date(2027, 3, 10)


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("what did I do yesterday?", "2027-03-09", "2027-03-09"),
        ("the day before yesterday", "2027-03-08", "2027-03-08"),
        ("Tomorrow is the exam", "2027-03-11", "2027-03-11"),
        ("tomorrow's plan", "2027-03-11", "2027-03-11"),
        ("大前天说的", "2027-03-07", "2027-03-07"),
        ("明天天气如何", "2027-03-11", "2027-03-11"),
        ("3 days ago", "2027-03-07", "2027-03-07"),
        ("三天前", "2027-03-07", "2027-03-07"),
        ("in two weeks", "2027-03-22", "2027-03-28"),
        ("last week", "2027-03-01", "2027-03-07"),
        ("上个月", "2027-02-01", "2027-02-28"),
        ("next quarter", "2027-04-01", "2027-06-30"),
        ("去年", "2026-01-01", "2026-12-31"),
        ("last Friday", "2027-03-05", "2027-03-05"),
        ("next Wednesday", "2027-03-17", "2027-03-17"),
        ("下周五", "2027-03-19", "2027-03-19"),
    ],
)
def test_a_relative_date_counts_from_the_given_day(text, first, last):
    [found] = relative_dates(text, WEDNESDAY)

    assert tuple(map(str, found.period)) == (first, last)


@pytest.mark.parametrize(
    "text",
    [
        "文档说明天气接口每小时更新",
        "以后天天跑步",
        "看一下周报",
        "Edge of tomorrow",
        "Reads USA Today",
        "Notes go in today.md",
        "Use `today()` in queries",
        "No deploys on Friday",
        "每周五开会",
        "Backups are kept 30 days",
    ],
)
def test_a_look_alike_does_not_count_from_today(text):
    assert dated(text, WEDNESDAY) == text


PIECES = [*"0123-/. 月日年٣前", "2031", "31", "May", "ſep", " of ", "thıs week", "999 years ago", "下周"]


@given(st.lists(st.sampled_from(PIECES)).map("".join), st.dates())
@example("29 Feb, 2031-02-29", WEDNESDAY)
def test_only_real_days_are_read_from_any_text(text, today):
    for found in written_dates(text):
        assert found.period(2000)
    for found in relative_dates(text, today):
        assert found.period.first <= found.period.last
