"""Sums up what changes between two versions of an eval on the same sessions."""

from dataclasses import dataclass, field, replace

from authoring.verdicts.baselines import drop_verdict
from authoring.verdicts.counts import Counts, standing_of
from authoring.verdicts.tallies import Tally, measure_of
from authoring.verdicts.verdict import Allowances, Verdict
from sandbox.figures import counted, number, same_number, signed
from sandbox.runs.run import Run

LISTED = 20


@dataclass(frozen=True)
class Pair:
    """Holds the runs of the old and the new version on one session."""

    session_id: str
    old: Run
    new: Run

    @property
    def skipped(self) -> bool:
        """Tell whether both versions skipped the session, so that there is nothing to compare."""
        return self.old.status == self.new.status == "skipped"

    @property
    def now_fails(self) -> bool:
        """Tell whether only the new version's run failed."""
        return self.new.failed and not self.old.failed

    @property
    def now_skips(self) -> bool:
        """Tell whether the new version skips a session that the old one scored."""
        return self.new.status == "skipped" and self.old.status == "succeeded"


@dataclass
class Comparison:
    """Sums up the differences. Counts are exact; each list holds at most `LISTED` sessions.

    Both versions `skipped` some of the sessions `looked_at`. Those count among `sessions` only
    where the sessions were given, and not `chosen_from` a number of candidates.
    """

    sessions: int = 0
    changed: int = 0
    now_passing: int = 0
    now_not_passing: int = 0
    now_failing: int = 0
    now_skipped: int = 0
    status_changed: int = 0
    old_counts: Counts = field(default_factory=Counts)
    new_counts: Counts = field(default_factory=Counts)
    flipped: list[Pair] = field(default_factory=list)
    status_changes: list[Pair] = field(default_factory=list)  # New failures, then new skips, first.
    moved_most: list[Pair] = field(default_factory=list)
    looked_at: int = 0
    skipped: int = 0
    chosen_from: int = 0
    # Only the sessions that both versions scored have results in these two.
    _old: Tally = field(default_factory=Tally)
    _new: Tally = field(default_factory=Tally)
    # This also has the old results of the sessions that the new version cannot see.
    _old_with_unseen: Tally = field(default_factory=Tally)

    def add(self, pair: Pair, *, listed: bool = True) -> None:
        """Count one session's two runs, and list them if they differ notably."""
        self.sessions += 1
        self.looked_at += 1
        self.skipped += pair.skipped
        self.now_failing += pair.now_fails
        self.now_skipped += pair.now_skips
        self.old_counts += Counts.of(standing_of(pair.old))
        self.new_counts += Counts.of(standing_of(pair.new))
        self._tally(pair)
        shown = [pair] if listed else []
        if not (pair.old.results and pair.new.results):
            if pair.old.status != pair.new.status:
                self.changed += 1
                self.status_changed += 1
                self.status_changes = sorted(self.status_changes + shown, key=_urgency)[:LISTED]
            return
        self.changed += _values(pair.old) != _values(pair.new)
        old, new = pair.old.results[0], pair.new.results[0]
        if {old.bool_value, new.bool_value} == {True, False}:
            self.now_passing += bool(new.bool_value)
            self.now_not_passing += not new.bool_value
            self.flipped = (self.flipped + shown)[:LISTED]
        if measure_of(old) == measure_of(new) and not old.kind.is_pass_or_fail and _distance(pair):
            self.moved_most = sorted(self.moved_most + shown, key=_distance, reverse=True)[:LISTED]

    def _tally(self, pair: Pair) -> None:
        """A session that the old version scored and the new one cannot see counts as unseen."""
        old, new = _if_paired(pair.old, pair.new), _if_paired(pair.new, pair.old)
        is_lost = pair.now_skips and standing_of(pair.new) == "unseen"
        self._old.add(old)
        self._old_with_unseen.add(pair.old if is_lost else old)
        self._new.add(pair.new if is_lost else new)

    @property
    def compared(self) -> int:
        """Return the number of sessions that at least one version did not skip."""
        return self.looked_at - self.skipped

    @property
    def failed_runs(self) -> int:
        """Return the number of failed runs, of either version."""
        return self.old_counts.failed + self.new_counts.failed

    @property
    def both_scored(self) -> int:
        """Return how many sessions the means cover. There are none across kinds or units."""
        old, new = self._old.leading, self._new.leading
        return old.count if old.exists and old.measures == new.measures else 0

    @property
    def old_mean(self) -> float | None:
        """Return the old version's mean over the sessions that both scored, if there is one."""
        return self._old.leading.value if self.both_scored else None

    @property
    def new_mean(self) -> float | None:
        """Return the new version's mean over the same sessions."""
        return self._new.leading.value if self.both_scored else None

    @property
    def mean_shift(self) -> float | None:
        """Return the new mean minus the old, or None if there are no means to compare."""
        return self._new.leading.value - self._old.leading.value if self.both_scored else None

    @property
    def summary(self) -> list[str]:
        """Say all that changed, but name no session."""
        lines = [
            *self.troubles(),
            f"{self.changed:,} of {counted(self.compared, 'session')} changed",
            f"looked at {self.looked_at:,}: {self.skipped:,} skipped by both versions,"
            f" {self.compared:,} compared",
        ]
        if self.now_passing or self.now_not_passing:
            lines.append(f"{self.now_passing:,} now pass; {self.now_not_passing:,} no longer pass")
        return [*lines, *self.means_in_words(), *self.findings_in_words()]

    def troubles(self) -> list[str]:
        """Say what failed, and what is no longer scored. These lines go before all others."""
        lines, of_all = [], f"of {counted(self.compared, 'session')}"
        if failed := self.new_counts.failed:
            both = failed - self.now_failing
            also = f", and the old one on {both:,} of those" if both else ""
            lines.append(f"the new version failed on {failed:,} {of_all}{also}")
        if self.now_skipped:
            skips = f"{self.now_skipped:,} of the {counted(self.old_counts.scored, 'session')}"
            lines.append(f"the new version skips {skips} that the old one scored")
        if self.old_counts.failed > failed - self.now_failing:
            lines.append(f"the old version failed on {self.old_counts.failed:,} {of_all}")
        return lines

    def means_in_words(self) -> list[str]:
        """Say how the mean moves and which sessions it covers, or why there is none."""
        lines = [self._shift_in_words()]
        if self.old_counts.left_out or self.new_counts.left_out:
            lines.append(f"old: {self.old_counts.words}; new: {self.new_counts.words}")
        if self.both_scored and self.chosen_from > self.looked_at:
            lines.append(
                f"these sessions were chosen among {self.chosen_from:,} as the likeliest to change,"
                " so the means over all of them may be very different"
            )
        return lines

    def findings_in_words(self) -> list[str]:
        """Name the categories found more or less often in the sessions that both scored."""
        old, new = self._old.findings, self._new.findings
        changes = []
        for category in old.categories.keys() | new.categories.keys():
            before, after = old.sessions_with(category), new.sessions_with(category)
            if before is not None and after is not None and before != after:
                changes.append((-abs(after - before), category, before, after))
        return [
            f"the finding {category} goes from {before:,} to {counted(after, 'session')}"
            for _, category, before, after in sorted(changes)[:LISTED]
        ]

    def _shift_in_words(self) -> str:
        before, after = self._old.leading, self._new.leading
        if not before.count:
            return "no session was scored by both versions, so there are no means to compare"
        if not self.both_scored:
            was, now = (" and ".join(sorted(each.measures)) for each in (before, after))
            return f"the means are not compared: the old version gives {was}, the new one {now}"
        old, new = before.value, after.value
        new = old if same_number(old, new) else new
        unit = f" {after.unit}" if after.unit else ""
        was, now = (number(old),) * 2 if old == new else (number(old, [new]), number(new, [old]))
        means = f"{was} to {now}{unit} ({signed(new - old)})"
        covered = f"{self.both_scored:,} of {counted(self.looked_at, 'session')}"
        return f"the mean goes from {means}, over the {covered} that both scored"

    def verdict(self, name: str, max_drop: float, max_unseen: float) -> Verdict:
        """Judge the move, as a baseline's is judged. A version may narrow its condition freely."""
        if not (self._new.counts.scored or self._new.first_failure or self._old.first_failure):
            return Verdict("failed", name, "no session was scored by both versions")
        allowed = Allowances(max_drop, max_unseen, min_scored=0)
        whole = self._old_with_unseen.leading
        return drop_verdict(name, self._old, self._new, allowed, "the old version", whole)


def _if_paired(run: Run, other: Run) -> Run:
    """Return the run if it failed or both were scored, and otherwise a plain skip."""
    if run.failed or (run.results and other.results):
        return run
    return replace(run, status="skipped", results=[], reason_code=None)


def _urgency(pair: Pair) -> tuple[bool, bool]:
    return not pair.now_fails, not pair.now_skips


def _values(run: Run) -> list[object]:
    """Return what is compared of a run. Wording and the eval's key are left out."""
    return [
        (position and result.result_key, measure_of(result), result.number, result.bool_value)
        for position, result in enumerate(run.results)
    ]


def _distance(pair: Pair) -> float:
    return abs(pair.new.results[0].number - pair.old.results[0].number)
