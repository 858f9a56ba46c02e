from tests.support.feedback import give


def test_an_alert_watches_feedback_and_ignores_a_stray_number(watched):
    assert "no feedback" in watched.alert(key="feedback.thumb").standing.warning
    watched.add(1, None, None, None)
    for name, value in ("s1", False), ("s2", False), ("s3", True), ("s4", 5):
        give(watched.local, value, name)
    standing = watched.check()
    assert (standing.state, standing.warning) == ("firing", "")
    assert (standing.reading.count, standing.reading.left_out) == (3, 1)
    rule = watched.rule(key="feedback.thumb")
    assert watched.local.do(watched.local.services.alerts.preview, rule).firings == 1


def test_feedback_is_not_sent_as_a_score(watched):
    watched.destination(events=["evaluation.completed"])
    watched.destination("phoenix", "phoenix")
    give(watched.local, False)
    watched.add(1)
    give(watched.local, False, author="later")
    sent = [str(vars(request)) for request in watched.deliver()]
    assert len(sent) == 2 and not any("feedback" in each for each in sent)
