"""An eval that gives whatever findings its session asks for."""

from tests.support.common import document, event

FINDS = """EvalResult(Score(0 if session.count('fault') else 1), findings=[
    Finding(None, e.payload['category'], 'noted ' + e.payload['category'])
    for e in session.events_of_type('fault')])"""


def with_findings(session_id, *categories, release="1", **more):
    faults = [event("fault", category=each) for each in categories]
    return document(session_id, event("start"), *faults, attributes={"release": release}, **more)
