"""What learning costs on the benchmark's day, at the pace at which the fewest turns share a call."""

from bench.learning_cost import PACES, TURNS, measure


def test_a_slow_day_takes_about_a_thousand_tokens_a_turn_and_loses_no_fact():
    _, day = measure(max(PACES), embeddings=False)

    assert day["learned"] == 20
    assert day["input"] + day["output"] < 1_050 * TURNS
