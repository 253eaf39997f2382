"""The one door to a model: the daily budget, and what counts as a failure."""

import pytest

from vault import ModelError, Reply, Request, Settings
from vault.errors import BudgetSpent
from vault.llm.replies import unusable

NOON = 1_798_804_800


class Counting:
    def __init__(self, **usage):
        self.calls, self.usage = 0, usage

    def complete(self, _request):
        self.calls += 1
        return Reply("{}", **self.usage)


def request(purpose="learn", prompt="x", **fields):
    return Request(purpose=purpose, system="", prompt=prompt, max_tokens=10, timeout=30, **fields)


def test_background_calls_share_one_budget_across_processes_until_the_next_day(open_vault):
    now, model = [NOON], Counting(input_tokens=400, output_tokens=95)
    one, other = (open_vault(settings=Settings(daily_tokens=1_000), clock=lambda: now[0]) for _ in range(2))
    one.meter.ask(model, request("learn"))
    other.meter.ask(model, request("cues", prompt="word " * 20))

    with pytest.raises(BudgetSpent, match="daily_tokens"):
        one.meter.ask(model, request("consolidate", prompt="word " * 20))
    assert (model.calls, one.meter.today().used) == (2, 990)

    now[0] += 86_400
    one.meter.ask(model, request("consolidate"))
    assert model.calls == 3


def test_a_spent_budget_stops_neither_the_re_rank_nor_what_the_user_asks_for(open_vault):
    vault, model = open_vault(settings=Settings(daily_tokens=0)), Counting()

    vault.meter.ask(model, request("rerank"))
    vault.meter.ask(model, request("cues", on_request=True))

    assert model.calls == 2


def test_a_model_that_reports_no_usage_still_spends_the_budget(vault):
    vault.meter.ask(Counting(), request(prompt="word " * 800))

    assert vault.meter.today().used == 1_000


def test_an_unusable_reply_is_a_failure_until_a_call_succeeds(vault):
    def refuse(reply):
        raise unusable(reply)

    with pytest.raises(ModelError):
        vault.meter.ask(Counting(), request(), refuse)
    failed = vault.meter.spent()["learn"]
    vault.meter.ask(Counting(), request())

    assert (failed.failures, failed.last_failure) == (1, "the model's reply was not the JSON asked for")
    assert (vault.meter.spent()["learn"].failures, vault.meter.spent()["learn"].last_failure) == (1, "")
