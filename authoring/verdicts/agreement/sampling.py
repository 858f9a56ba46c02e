"""Chooses the stored sessions on which two versions are held against feedback.

Sessions without feedback are run too. A version that flags many of them would otherwise look as
good as one that flags none, and the few reviews of a large group could not tell the two apart.
"""

from collections.abc import Iterator, Mapping, Sequence
from random import Random

from authoring.verdicts.agreement.evidence import GroupKey, Known, Subject


def chosen(
    groups: Mapping[GroupKey, Sequence[int]], known: Mapping[int, Known], most: int
) -> dict[int, Subject]:
    """Choose all the sessions if they are at most `most`, and otherwise a repeatable sample.

    `groups` has the sessions' numbers, by their current verdicts. The sample takes equally from
    the reviewed and the unreviewed sessions of each group, and at least one from each.
    """
    parts = {
        (key, is_known): part
        for key in sorted(groups, key=repr)
        for is_known in (True, False)
        if (part := sorted(each for each in groups[key] if (each in known) == is_known))
    }
    taken = dict(zip(parts, _shared([len(part) for part in parts.values()], most), strict=True))
    one_in = dict.fromkeys(groups, 1.0)
    for name, part in parts.items():
        one_in[name[0]] = max(one_in[name[0]], len(part) / taken[name])
    found, random = {}, Random(0)
    for (key, is_known), part in parts.items():
        earlier, size = (key.flagged, *key.earlier), taken[key, is_known]
        weights = _split(len(part), size)
        for number, weight in zip(random.sample(part, size), weights, strict=True):
            said = (known[number].values, known[number].volunteered) if is_known else ((), False)
            found[number] = Subject(*said, earlier, one_in[key], weight)
    return found


def _shared(wanted: Sequence[int], most: int) -> list[int]:
    """Give each an equal share of `most`. What one does not want goes to the others."""
    given = [0] * len(wanted)
    for done, index in enumerate(sorted(range(len(wanted)), key=wanted.__getitem__)):
        given[index] = min(wanted[index], max(1, (most - sum(given)) // (len(wanted) - done)))
    return given


def _split(whole: int, parts: int) -> Iterator[int]:
    return ((whole + n) // parts for n in range(parts))
