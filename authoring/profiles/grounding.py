"""Uses the profile to warn of mistakes that would give a plausible, wrong score for ever."""

import ast
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import islice

from authoring.profiles.accesses import Accesses
from authoring.profiles.meanings import Piece
from authoring.profiles.profile import DEPTH, SESSION, Profile, Records, Values, literal
from sandbox import limits
from sandbox.evals.eval import Language
from sandbox.figures import percent
from sandbox.language.problems import Problem, nearest
from sandbox.language.refusals import Flaw
from sandbox.language.syntax import BadSource, Tree, parse_expression, parse_source, place_of
from sandbox.sessions.unrecorded import VIEW_OF_EVENT
from sandbox.sessions.views.items import SEQUENCES

_NOUNS = {
    SESSION: "session",
    "tool_calls": "tool call",
    "model_calls": "model call",
    "messages": "message",
}
PASSES_UNSEEN = "passes_unseen"
# A call that went well has no error, and most providers count no writes to a cache.
_RIGHTLY_NONE = "error", "cache_write_tokens"


def profile_warnings(
    sources: Mapping[str, str], profile: Profile, language: Language = "expression"
) -> list[Problem]:
    """Return the warnings for `condition` and `code`. Call it in the checker process."""
    problems = []
    for field, source in sources.items():
        try:
            tree = parse_source(source, language if field == "code" else "expression")
        except BadSource:
            continue
        found = flaws_in(tree, sources.get("condition") if field == "code" else None, profile)
        problems += [
            Problem("warning", field, *place_of(each.node, source), each.code, each.message)
            for each in islice(found, limits.PROBLEMS_PER_FIELD)
        ]
    return sorted(problems, key=lambda p: (p.field == "code", p.line, p.column))


def flaws_in(tree: Tree, condition: str | None, profile: Profile) -> Iterator[Flaw]:
    """Yield unguarded divisions, and accesses that the profiled sessions do not bear out."""
    try:
        guards = (parse_expression(condition).body,) if condition else ()
    except BadSource:
        guards = ()
    accesses = Accesses(tree, guards)
    for divisor, count in accesses.divisors:
        wrap = "max(1, {})" if count.whole else "({} or 1)"
        message = (
            "an empty session makes this zero, and the division fail; write"
            f" `{wrap.format('...')}`, or skip such sessions with a condition"
        )
        yield Flaw(divisor, "division_by_zero", message, wrap=wrap)
    yield from _passes_unseen(accesses, guards, profile)
    if not profile.sessions:
        return
    for view in accesses.views:
        if not profile.has_view(view.attr):
            outcome = _skips(view.attr, profile) or "so it is empty or None in all"
            yield Flaw(view, "empty_view", f"no session has recorded `{view.attr}`, {outcome}")
    for attribute, part in accesses.fields:
        yield from _unrecorded_field(attribute, part, profile)
    for name, key in accesses.keys:
        yield from _unknown_key(name, key, profile)
    for subscript, key in accesses.indexed:
        yield from _sometimes_absent(subscript, key, profile)
    for text, piece in accesses.compared:
        yield from _unknown_value(text, piece, profile)


def _passes_unseen(
    accesses: Accesses, guards: tuple[ast.expr, ...], profile: Profile
) -> Iterator[Flaw]:
    """Find the two ways of reading that do not skip a session which lacks what is read."""
    both = [accesses, *(Accesses(ast.Expression(guard)) for guard in guards)]
    if any(each.asks_unrecorded for each in both):
        return
    # To read a view, or its events by their type, skips the sessions that lack it.
    skipping = {node.attr for each in both for node in each.views} | {
        VIEW_OF_EVENT.get(str(text.value))
        for each in both
        for text, piece in each.compared
        if piece.kind == "event_type" and text not in each.event_tests
    }
    if "steps" in skipping or skipping.issuperset(SEQUENCES):
        skipping |= {"steps", *SEQUENCES}
    for text in accesses.shown_parts:
        if text.value not in skipping:
            message = (
                "this is only the part that is shown, so a session may pass for what it lacks;"
                f" read `session.{text.value!s}`, or ask `session.unrecorded` before it passes"
            )
            yield Flaw(text, PASSES_UNSEEN, message)
    for text in accesses.event_tests:
        view = VIEW_OF_EVENT.get(str(text.value), "")
        if view in profile.unrecorded and view not in skipping:
            share = percent(profile.unrecorded[view].sessions, profile.sessions)
            message = (
                f"{share} of sessions lack `{view}`, and in `session.events` that looks like none;"
                f" `session.events_of_type({literal(str(text.value))})` skips those sessions"
            )
            yield Flaw(text, PASSES_UNSEEN, message)


def _skips(fact: str, profile: Profile) -> str | None:
    """Return the end of a sentence on how many sessions lack a fact, if any does."""
    if fact == "outcome" or not (found := profile.unrecorded.get(fact)):
        return None  # An outcome that is unknown is None, and skips nothing.
    share, advice = percent(found.sessions, profile.sessions), found.commonest_advice()[:1]
    return ". ".join([f"and reading it skips the {share} whose source does not show it", *advice])


def _types(piece: Piece, profile: Profile) -> tuple[list[Records], str]:
    if piece.view:
        return [profile.views[piece.view]], _NOUNS[piece.view]
    names = sorted(piece.types or profile.event_types)
    known = [profile.event_types[name] for name in names if name in profile.event_types]
    return known, " or ".join(names)[:200] if piece.types else "event"


def _unrecorded_field(node: ast.Attribute, part: Piece, profile: Profile) -> Iterator[Flaw]:
    is_a_field = node.attr in SEQUENCES[part.view]._fields and node.attr not in _RIGHTLY_NONE
    if is_a_field and profile.has_view(part.view) and not profile.has_view(part.view, node.attr):
        outcome = _skips(node.attr, profile) or "so it is None in all"
        message = f"no {_NOUNS[part.view]} has recorded `{node.attr}`, {outcome}"
        yield Flaw(node, "empty_view", message)


def _unknown_key(name: ast.Constant, key: Piece, profile: Profile) -> Iterator[Flaw]:
    types, noun = _types(key, profile)
    parent = key.path[:-1]
    unsure = len(key.path) > DEPTH or any(bool(parent) in each.cut_short for each in types)
    if unsure or not types or any(key.path in each.keys for each in types):
        return
    if parent and not any(parent in each.keys for each in types):
        return  # The parent key has its own warning.
    siblings: Counter[str] = Counter()
    for each in types:
        siblings.update(
            {str(p[-1]): k.count for p, k in each.keys.items() if p[:-1] == parent and p[-1]}
        )
    total = sum(each.count for each in types)
    missing = ".".join(map(str, key.path))[:80]
    meant = nearest(str(name.value), siblings)
    elsewhere = [other for other, each in profile.event_types.items() if key.path in each.keys]
    if elsewhere and not key.view:
        advice, meant = f"{elsewhere[0]} has that key", None
    elif meant:
        advice = f"did you mean `{meant}`?"
    else:
        # The keys that only some events have are the ones that tell events apart.
        ranked = sorted(siblings.items(), key=lambda item: (item[1] == total, -item[1]))
        advice = ", ".join(f"{percent(n, total)} have `{other}`" for other, n in ranked[:5])
    message = f"no {noun} has `{missing}`; {advice}".removesuffix("; ")
    yield Flaw(name, "unknown_key", message, meant and literal(meant))


def _sometimes_absent(node: ast.Subscript, key: Piece, profile: Profile) -> Iterator[Flaw]:
    types, noun = _types(key, profile)
    having = sum(each.keys[key.path].count for each in types if key.path in each.keys)
    if 0 < having < (total := sum(each.count for each in types)):
        name = str(key.path[-1])
        many = f"{noun}s" if key.view else f"{noun.removesuffix('event') or 'all'} events"
        message = (
            f"only {percent(having, total)} of {many} have"
            f" `{name}`, and `[...]` fails on the others; use `.get({literal(name)})`"
        )
        yield Flaw(node, "sometimes_absent", message)


def _unknown_value(text: ast.Constant, piece: Piece, profile: Profile) -> Iterator[Flaw]:
    value, code = str(text.value), "unknown_value"
    if piece.kind == "event_type":
        if VIEW_OF_EVENT.get(value) in profile.unrecorded:
            return  # It is no misspelling, and the runs that need such events say why they skip.
        counts = Counter({name: each.count for name, each in profile.event_types.items()})
        found = [Values(counts, complete=not profile.event_types_cut_short)]
        code, what, shown = "unknown_event_type", "no event has the type", list(counts)
    elif piece.kind in ("agent_id", "environment"):
        found = [profile.agents if piece.kind == "agent_id" else profile.environments]
        what, shown = f"no session has the {piece.kind}", list(found[0].seen)
    elif piece.kind == "payload" and piece.path:
        types, noun = _types(piece, profile)
        found = [each.keys[piece.path].values for each in types if piece.path in each.keys]
        shown = sorted({word for each in types for word in each.common_values(piece.path)})
        what = f"no {noun} has `{piece.path[-1]}` equal to"
    else:
        return
    if value and found and all(each.complete and value not in each.seen for each in found):
        meant = nearest(value, shown)
        advice = f"did you mean `{meant}`?" if meant else f"seen: {', '.join(shown[:10])}"
        # A value that is merely near may be meant: a forbidden tool is never seen.
        sure = meant and (code == "unknown_event_type" or meant.lower() == value.lower())
        message = f"{what} {literal(value[:80])}; {advice}".removesuffix("; seen: ")
        yield Flaw(text, code, message, literal(meant) if meant and sure else None)
