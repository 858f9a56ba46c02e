"""Mixes everything that can happen to sessions, and holds every "latest" answer against a model."""

import random
import statistics
from collections import Counter, defaultdict
from contextlib import suppress

import pytest

from fleet.core.errors import FleetError
from fleet.core.filters.fields import Filter
from fleet.core.filters.syntax import Ranges
from fleet.records.listings import RunFilter
from tests.support.common import document, event, flat
from tests.support.feedback import give, listed_scores
from tests.support.local import EVERYTHING, MAY

FAILED, SKIPPED = "failed", "skipped"
N = "session.event_count"
# Two versions give findings, of which one category is common to both and to every eval.
FOUND = f"[Finding(None, c) for c in ['any'] * {N} + ['rest ' + str({N} % 3)]]"
CATEGORIES = {"1": lambda n: ["any"] * n + [f"rest {n % 3}"], "4": lambda n: ["any"]}
# Each version's code and condition, beside the same in plain Python.
VERSIONS = {
    "1": (f"EvalResult(Score({N} / 100), findings={FOUND})", None, lambda n: {"": n / 100}),
    "2": (f"EvalResult(Score(0), {{'extra': {N}}})", None, lambda n: {"": 0, ".extra": n}),
    "3": ("EvalResult(Score(1))", f"{N} % 2 == 0", lambda n: SKIPPED if n % 2 else {"": 1}),
    "4": (
        f"EvalResult(Score(1 // ({N} % 2) / 2), findings=[Finding(None, 'any')])",
        None,
        lambda n: {"": 0.5} if n % 2 else FAILED,
    ),
}


def story(name):
    """A parent with two turns, and a sub-agent that outlives the first."""
    steps = [("agent_start", "lead"), ("step", "lead"), ("agent_start", "scout"), ("step", "scout")]
    steps += [("agent_end", "lead"), ("agent_end", "scout"), ("agent_start", "lead")]
    steps += [("agent_end", "lead"), ("step", "lead")]
    return [
        flat(kind, second, name, agent, **({"parent_id": "lead"} if second == 2 else {}))
        for second, (kind, agent) in enumerate(steps)
    ]


class Model:
    """A content is a session's name with its events' seconds, or with a document's length."""

    def __init__(self):
        self.live, self.last_live = {}, {}
        self.sent = {"x": set(), "y": set()}
        self.released = {}
        self.content, self.runs = {}, {}
        self.feedback = {}  # by session, name and author

    def score(self, content, keys=None):
        runs = self.runs.setdefault(content, {})
        for key in self.live.keys() & (keys or self.live):
            runs[key] = self.live[key], VERSIONS[self.live[key]][2](len(content[1]))

    def become(self, name, events):
        self.content[name] = content = name, tuple(sorted(events))
        if not self.runs.get(content):
            self.score(content)

    def settle(self, name):
        sent = self.sent[name]
        has_ended = bool(sent & {4, 7}) or (5 in sent and 2 not in sent)
        limits = [max(sent & {4, 5, 7})] if has_ended else []
        if limits := [*limits, *self.released.get(name, ())]:
            events = tuple(sorted(second for second in sent if second <= max(limits)))
            if self.content.get(name) != (name, events):
                self.become(name, events)
        else:
            self.content.pop(name, None)

    def current(self):
        found = {name: self.runs.get(content) for name, content in self.content.items()}
        return {name: runs for name, runs in found.items() if runs}

    def said(self, session):
        """The numbers that a session's feedback comes to."""
        found = {}
        for name in "thumb", "stars":
            values = [v for (s, n, _), v in self.feedback.items() if (s, n) == (session, name)]
            if values and name == "stars":
                found["feedback.stars"] = statistics.fmean(values)
            elif 2 * sum(values) != len(values):
                found["feedback.thumb"] = float(2 * sum(values) > len(values))
        return found


class World:
    def __init__(self, local, rng):
        self.local, self.rng, self.model, self.deployed = local, rng, Model(), set()
        self.documents = ["p", "q"]
        self.deploy("a")  # It stays enabled, so that all content gets scored when it comes.

    def events(self):
        """Some events of a session, shuffled, repeated, and split into several requests."""
        name = self.rng.choice("xy")
        seconds = self.rng.choices(range(9), k=self.rng.randint(1, 4))
        events = story(name)
        while seconds:
            cut = self.rng.randint(1, len(seconds))
            some, seconds = seconds[:cut], seconds[cut:]
            self.local.send(*(events[second] for second in some))
            self.model.sent[name] |= set(some)
            self.local.work(6)
            self.model.settle(name)

    def silence(self):
        self.local.work(301)
        for name, sent in self.model.sent.items():
            if name in self.model.content and max(sent) > max(self.model.content[name][1]):
                self.model.released[name] = [max(sent)]
                self.model.settle(name)

    def document(self):
        for _ in range(self.rng.randint(1, 3)):
            name, length = self.rng.choice(self.documents), self.rng.randint(1, 3)
            self.local.submit(document(name, *[event("e")] * length))
            self.model.become(name, range(length))

    def deploy(self, key=None):
        """Deploys a version, or rolls back to it."""
        key, version = key or self.rng.choice("ab"), self.rng.choice(list(VERSIONS))
        if (key, version) in self.deployed:
            self.local.switch(key, version, enabled=True)
        else:
            self.local.deploy(key, VERSIONS[version][0], version, condition=VERSIONS[version][1])
        self.deployed.add((key, version))
        self.model.live[key] = self.model.last_live[key] = version

    def toggle(self):
        if "b" in self.model.last_live:
            self.local.switch("b", enabled="b" not in self.model.live)
            if not self.model.live.pop("b", None):
                self.model.live["b"] = self.model.last_live["b"]

    def backfill(self):
        key, rescore = self.rng.choice(list(self.model.live)), self.rng.random() < 0.5
        self.local.backfill(key, rescore)
        for content in self.model.content.values():
            version, result = self.model.runs[content].get(key, (None, FAILED))
            if rescore or (result == FAILED and version != self.model.live[key]):
                self.model.score(content, [key])

    def cancelled_backfill(self):
        backfill_id = self.local.backfill(rescore=True)
        self.local.chores()
        self.local.do(self.local.services.backfills.cancel, backfill_id)

    def re_evaluate(self):
        name = self.rng.choice(["x", "y", *self.documents])
        with suppress(FleetError):
            self.local.re_evaluate(name)
            if sent := self.model.sent.get(name):
                self.model.released[name] = [max(sent)]
                self.model.settle(name)
            self.model.score(self.model.content[name])

    def deletion(self):
        name = self.rng.choice(self.documents)
        if self.model.content.pop(name, None):
            self.local.delete(name)
            self.model.runs = {c: runs for c, runs in self.model.runs.items() if c[0] != name}
            self.documents.remove(name)  # The id stays deleted, so later documents take another.
            self.documents.append(name + name[0])

    def roll_up(self):
        self.local.chores(), self.local.chores()

    def check_causes(self):
        """The counts equal a plain count of the model's runs, and of the current runs as listed."""
        local, modelled = self.local, Counter()
        for name, runs in self.model.current().items():
            for key, (version, got) in runs.items():
                if version in CATEGORIES and got != FAILED:
                    categories = CATEGORIES[version](len(self.model.content[name][1]))
                    modelled.update((key, category, name) for category in categories)
        assert check_causes(local) == modelled

    def feedback(self):
        """Gives, replaces or withdraws feedback, on sessions that may be still to come."""
        for _ in range(4):
            choices = "xypq", ["thumb", "stars"], ["ann", "bo", "cy"]
            session, name, author = place = tuple(map(self.rng.choice, choices))
            if self.rng.random() < 0.2:
                self.local.do(self.local.services.feedback.withdraw, *place)
                self.model.feedback.pop(place, None)
            else:
                value = self.rng.random() < 0.5 if name == "thumb" else self.rng.randint(1, 5)
                give(self.local, value, session, name, author=author)
                self.model.feedback[place] = value

    def check(self):
        self.check_causes()
        local, current = self.local, self.model.current()
        scores = {
            name: {
                k + part: v
                for k, (_, got) in runs.items()
                if got not in (FAILED, SKIPPED)
                for part, v in got.items()
            }
            for name, runs in current.items()
        }
        failed = {
            n: [k for k, (_, got) in runs.items() if got == FAILED] for n, runs in current.items()
        }
        errors = {name for name in current if failed[name] and not scores[name]}
        stored = {*self.model.content, *(name for name, sent in self.model.sent.items() if sent)}
        said = {name: self.model.said(name) for name in stored}
        both = {name: scores.get(name, {}) | said[name] for name in stored}
        assert local.current() == {name: both[name] for name in scores}
        assert listed_scores(local) == both
        bad = {name for name in stored if said[name].get("feedback.thumb") == 0}
        assert set(local.sessions(score_filters=Ranges("").read("feedback.thumb:..0"))) == bad
        assert {n: s.current.scores for n, s in local.sessions().items() if s.current} == scores
        assert set(local.current(status="error")) == set(local.sessions(status="error")) == errors
        assert set(local.current(failed=["*"])) == {name for name in current if failed[name]}
        low = {name for name in current if scores[name].get("a", 1) <= 0.03}
        assert set(local.current(score_filters=Ranges("").read("a:..0.03"))) == low

        found = local.aggregate(latest_per_session=True)
        assert (found.total, found.status_counts["error"]) == (len(current), len(errors))
        values = {
            key: [s[key] for s in both.values() if key in s] for key in set().union(*both.values())
        }
        assert {s.key: (s.count, pytest.approx(s.mean)) for s in found.score_stats} == {
            key: (len(own), statistics.fmean(own)) for key, own in values.items()
        }
        failures = Counter(key for keys in failed.values() for key in keys)
        assert +Counter({each.eval_key: each.failed for each in found.run_counts}) == failures
        chart = local.do(local.services.results.version_timeline, "a", MAY)
        assert sum(p.count * p.mean for p in chart) == pytest.approx(sum(values.get("a", ())))

        versions = {
            (n, k): version for n, runs in current.items() for k, (version, _) in runs.items()
        }
        wanted = RunFilter(Filter(latest_per_session=True))
        runs = local.do(local.services.results.runs, wanted, EVERYTHING).items
        assert {(run.session_id, run.eval_key): run.eval_version for run in runs} == versions
        explained = {(n, k): v.run for n in current for k, v in local.explain(n).items() if v.run}
        assert {pair: run.eval_version for pair, run in explained.items()} == versions


def check_causes(local):
    """Returns the current runs' findings by eval, category and session, which causes add up."""
    wanted = RunFilter(Filter(latest_per_session=True))
    runs = local.do(local.services.results.runs, wanted, EVERYTHING).items
    listed = Counter((r.eval_key, f.category, r.session_id) for r in runs for f in r.findings)
    counts, sessions = Counter(), defaultdict(set)
    for (key, category, name), count in listed.items():
        counts[key, category] += count
        sessions[key, category].add(name)
    scored = Counter(run.eval_key for run in runs if run.status == "succeeded")
    found = local.do(local.services.results.causes, Filter()).findings
    assert {(c.eval_key, c.category): (c.sessions, c.count, c.scored) for c in found} == {
        cause: (len(sessions[cause]), counts[cause], scored[cause[0]]) for cause in counts
    }
    for last in found[-1:]:
        behind = local.sessions(**vars(last.behind(Filter())))
        assert set(behind) == sessions[last.eval_key, last.category]
    return listed


STEPS = "events events events silence document document deploy deploy toggle backfill"
STEPS += " cancelled_backfill re_evaluate deletion roll_up feedback feedback"


@pytest.mark.parametrize("seed", range(4))
def test_every_latest_answer_agrees_with_the_model(local, new_local, seed):
    rng = random.Random(seed)
    # The second organisation uses the same names, and shares the clock, so it sends no events.
    world, neighbour = World(local, rng), World(new_local(), rng)
    for _ in range(35):
        step = rng.choice(STEPS.split())
        getattr(world, step)()
        if rng.random() < 0.3:
            local.restart()
        local.work()
        if step in ("document", "deploy", "backfill", "feedback"):
            getattr(neighbour, step)()
            neighbour.local.work()
        world.check()
    neighbour.check()
    # Retention takes all results but those of one new session.
    world.silence()
    local.work(after=86_400)
    local.submit(document("new"))
    local.restart(result_retention_days=0.5)
    for step in local.work, world.roll_up:
        step()
        assert {name for _, _, name in check_causes(local)} <= {"new"}
