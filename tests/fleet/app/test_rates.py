from contextlib import ExitStack
from datetime import timedelta

import grpc
import pytest

import evalfleet
from fleet.core import clock
from fleet.core.rates import Rates
from tests.support.commands import Process
from tests.support.local import refusal


def test_each_organisation_has_an_allowance_that_fills_again(monkeypatch):
    rates = Rates(1000, 2, 2)
    for organisation in "aab":
        rates.count_question(organisation)
    with refusal("too_many_questions") as caught:
        rates.count_question("a")
    assert caught.value.retry_after == pytest.approx(1800, abs=60)
    monkeypatch.setattr(clock, "offset", clock.offset + timedelta(seconds=1800))
    rates.count_question("a")


def test_a_call_counts_for_as_long_as_it_is_open():
    rates = Rates(1000, 2, 2)
    for _ in range(2):
        with ExitStack() as stack:
            for organisation in "aab":
                stack.enter_context(rates.call(organisation))
            with refusal("too_many_open_calls"):
                stack.enter_context(rates.call("a"))


def test_both_apis_say_when_to_try_again(tmp_path, new_tenant):
    with Process(tmp_path, env={"EVALFLEET_REQUESTS_PER_SECOND": "1"}) as server:
        greedy, modest = new_tenant(server), new_tenant(server)
        answers = (greedy.http.get("/evaluations") for _ in range(1000))
        refused = next(answer for answer in answers if answer.status_code != 200)
        assert (refused.status_code, refused.headers["retry-after"]) == (429, "1")
        assert modest.http.get("/evaluations").status_code == 200
        with pytest.raises(evalfleet.Error) as caught:
            for _ in range(1000):
                list(greedy.client.watch([]))
        assert caught.value.code == grpc.StatusCode.RESOURCE_EXHAUSTED
        assert 0 < caught.value.retry_after <= 1
        assert list(greedy.client.list_evals()) == []  # The client waits, and asks again.
