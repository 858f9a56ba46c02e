"""An outside evaluator may know more than it was sent, so its answers are masked too."""

from tests.support.masking import KINDS, Marked, mask
from tests.support.scripted import Reply


def test_neither_an_answer_nor_an_error_is_stored_raw(local, outside):
    marked = Marked.new()
    mask(local, *KINDS)
    done = {"status": "done", "scores": {"tone": 1}, "summary": marked.text}
    answers = {
        "s1": done | {"reasoning": {"tone": marked.text}},
        "s2": {"status": "error", "error": marked.text},
    }
    outside.script = lambda request: Reply(answers[request.json["session_id"]])
    outside.submit("s1", "s2")
    outside.work(2)
    runs = {each.session_id: each.runs[0] for each in local.evaluations()}
    texts = runs["s1"].summary, runs["s1"].results[0].reasoning, runs["s2"].error_message
    assert all("[email:" in text for text in texts)
    assert local.read(marked.tables) == set()
