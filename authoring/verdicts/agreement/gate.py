"""Holds a figure of agreement to a bound. An unknown figure does not pass."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from authoring.verdicts.agreement.estimates import FIGURES, Group, Table, table_of
from authoring.verdicts.counts import Counts
from authoring.verdicts.gates import Requirement
from authoring.verdicts.tallies import Mean, Results, Tally
from authoring.verdicts.verdict import Allowances, Judgement, Verdict, snapped
from sandbox.figures import counted, number

_STEPS = 20


def agreement_verdict(
    required: Requirement,
    value: float | None,
    groups: Sequence[Group],
    counts: Counts,
    allowed: Allowances,
) -> Verdict:
    """Judge a figure by the rules for a mean. No session is named, since some are held out."""
    judgement, table = Judgement(str(required)), table_of(groups)
    if groups:  # A scored session with no verdict is left out, as a skipped one is.
        judged = round(table.flagged + table.unflagged)
        counts = replace(counts, scored=judged, skipped=counts.skipped + counts.scored - judged)
    if counts.failed:
        failures = f"{counts.failed:,} of {counted(counts.total, 'session')}"
        judgement.fault(f"the eval failed on {failures}, so its {required.key} is unknown")
    elif value is None:
        judgement.fault(f"{required.key} is unknown")
    else:
        results = Results(Tally(), Mean(), counts)
        judgement.facts.append(f"{required.key} is {_shown(value, required)}")
        required.check_value(judgement, value)
        if not allowed.leave_out_unseen(counts):
            extremes = map(FIGURES[required.key], _with_unseen(table, counts.unseen))
            failing = [each for each in extremes if each is not None and not required.holds(each)]
            if failing or not groups:
                fact = f"with the {counts.unseen:,} unseen at their worst it would not hold"
                judgement.unseen_fault(results, fact)
        judgement.check_share_scored(results, None, allowed.min_scored)
    return judgement.verdict()


def _shown(value: float, required: Requirement) -> str:
    return number(snapped(value, required.bound), [required.bound])


def _with_unseen(table: Table, unseen: int) -> Iterator[Table]:
    """Add the unseen sessions, all judged wrongly or all rightly, with each share of them bad."""
    flagged, unflagged, caught, missed = table
    for step in range(_STEPS + 1) if caught is not None else ():
        bad = unseen * step / _STEPS
        more_missed = None if missed is None else missed + bad
        yield Table(flagged + unseen - bad, unflagged + bad, caught, more_missed)
        yield Table(flagged + bad, unflagged + unseen - bad, (caught or 0) + bad, missed)
