"""Records become messages by the names of their fields, and come back as they were."""

from types import SimpleNamespace

import pytest

from authoring.trials.trying import TryOut
from evalfleet.v1 import authoring_pb2, keys_pb2, results_pb2
from fleet.grpc.messages import message_from, plain, run_of
from sandbox.runs.run import Result, Run


@pytest.mark.parametrize("completed_at", [None, "2026-05-10T12:00:00.123456Z"])
def test_a_run_comes_back_as_it_was(completed_at):
    results = [Result("a", "score", 0.0, False, labels=["x"]), Result("b", "assertion", None, True)]
    run = Run("s", "a", "1", "timed_out", results, summary="", completed_at=completed_at)
    assert run_of(message_from(results_pb2.Run, run)) == run


def test_a_record_that_lacks_a_field_is_an_error_and_not_a_zero():
    with pytest.raises(AttributeError, match="organisation"):
        message_from(keys_pb2.Key, SimpleNamespace(key_id="k"))


def test_counts_that_are_all_zero_are_still_given():
    assert plain(message_from(authoring_pb2.TryOut, TryOut([])))["counts"]["scored"] == 0


def test_an_enum_value_from_a_later_release_is_shown_as_its_number():
    assert plain(results_pb2.Run(status=99))["status"] == "99"
