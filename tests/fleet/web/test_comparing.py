from tests.support.common import an_eval, document, event, scored
from tests.support.pages import press, shows, write_code

THIRDS = "EvalResult(Score(session.event_count / 9))"
CRASHES = "EvalResult(Score(1 / (session.event_count - 1) / 3))"
OURS = "session.agent_id == 'agent' and session.event_count < 4"


def test_a_comparison_leads_with_crashes_and_says_what_its_means_cover(signed_in, sqlite_tenant):
    client = sqlite_tenant.client
    client.deploy(an_eval(code=THIRDS, condition=OURS))
    for size in 1, 2, 3, 4:
        scored(client, document(f"s{size}", *[event("step")] * size))
    scored(client, document("theirs", agent_id="other"))
    assert [run.session_id for run in client.list_runs() if run.out_of_scope] == ["theirs"]

    found = client.compare(None, an_eval(code=CRASHES, condition=OURS, version="2"))
    counts = found.new_counts
    assert (counts.scored, counts.failed, counts.skipped, counts.out_of_scope) == (2, 1, 1, 1)
    assert (found.now_failing, found.chosen_from) == (1, 5)

    page = signed_in(sqlite_tenant.key, "/evals/new?of=check")
    shows(page, "Deploying replaces check@1")
    write_code(page, CRASHES)
    press(page, "Compare")
    shows(page, "The new version failed on 1 of 3 sessions.")
    shows(page, "from 0.2778 to 0.25 (-0.02778), over the 2 of 5 sessions that both scored.")
