from datetime import timedelta

from authoring.verdicts.counts import Counts
from fleet.core.clock import now
from fleet.records.backfills import Scope
from fleet.results.eval_counts import run_counts
from fleet.store.scores import eval_history
from tests.support.common import document, event
from tests.support.local import MAY, refusal

# By the number of its events, a session fails, does not pass or passes.
CODE = "EvalResult(score=Score(1 / (session.event_count - 1), passed=session.event_count > 2))"


def test_an_evals_counts_agree_with_their_filters_through_a_backfill(local, new_local, monkeypatch):
    for each in local, new_local():
        for day, events in enumerate((1, 1, 2, 3, 4), 1):
            each.submit(document(f"s{day}", *[event("e", f"2026-05-0{day}T00:00:00Z")] * events))
        each.deploy("a", CODE, condition="session.event_count < 4")
        years = Scope(MAY - timedelta(days=1000), now())
        with refusal("invalid_window"):
            each.do(each.services.backfills.start, years)
        each.do(each.services.backfills.start, years, any_span=True)
        each.work()
    results = local.services.results

    def behind(wanted):
        return local.do(results.aggregate, wanted).total

    counts, _ = local.call(run_counts(results, local.caller, "a", None))
    found = [(count.number, behind(count.behind)) for count in counts.values()]
    assert found == [(2, 2), (1, 1), (2, 2), (1, 1)]
    assert local.do(results.recent_runs, ["a", "b"]).by_key == {
        "a": Counts(scored=2, failed=2, skipped=1),
        "b": Counts(),
    }
    monkeypatch.setattr(eval_history, "RECENT_SESSIONS", 4)
    recent = local.do(results.recent_runs, ["a"])
    assert (recent.by_key, behind(recent.among)) == (
        {"a": Counts(scored=2, failed=1, skipped=1)},
        4,
    )
