"""What an organisation has chosen to mask."""

import re
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import re2

KINDS = "email", "card", "secret"
KIND_NAME = "[a-z][a-z0-9_]{0,31}"
_PATTERNS = 20
_PATTERN_CHARACTERS = 500
_PROGRAM_SIZE = 5000
_ALLOWED = 200
_VALUE_CHARACTERS = 500
# The readers and the views go by these, so a pattern that masked one would change what happened.
_STRUCTURE = """role text requests results id name arguments output failed input content error
    user assistant tool system model tool_name tool_call_id input_tokens output_tokens duration_ms
    agent_start agent_end human_input model_request model_response tool_use tool_result parent_id
    outcome success failure user_id release""".split()


class BadRules(ValueError):
    """Rules that cannot be used. The text says why."""


@dataclass(frozen=True)
class OwnPattern:
    """A kind of an organisation's own. `example` is a text that the pattern matches."""

    name: str
    pattern: str
    example: str = ""


@dataclass(frozen=True)
class Rules:
    """The kinds to mask, and the values to leave. Rules that mask nothing are false."""

    kinds: tuple[str, ...] = ()
    patterns: tuple[OwnPattern, ...] = ()
    allow: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.kinds or self.patterns)

    @classmethod
    def checked(
        cls, kinds: Iterable[str], patterns: Iterable[OwnPattern] = (), allow: Iterable[str] = ()
    ) -> "Rules":
        """Return rules in one order, or raise BadRules."""
        chosen, own, allowed = set(kinds), list(patterns), set(allow)
        if unknown := chosen.difference(KINDS):
            raise BadRules(f"{min(unknown)[:40]!r} is none of the kinds {', '.join(KINDS)}")
        if len(own) > _PATTERNS or len(allowed) > _ALLOWED:
            raise BadRules(f"give at most {_PATTERNS} patterns and {_ALLOWED} allowed values")
        if not all(0 < len(value) <= _VALUE_CHARACTERS for value in allowed):
            raise BadRules(f"an allowed value is 1 to {_VALUE_CHARACTERS} characters")
        if len({each.name for each in own}) < len(own):
            raise BadRules("two patterns have the same name; join them with |")
        for each in own:
            _check(each)
        in_order = tuple(kind for kind in KINDS if kind in chosen)
        return cls(in_order, tuple(sorted(own, key=lambda p: p.name)), tuple(sorted(allowed)))

    @classmethod
    def from_plain(cls, fields: Mapping[str, Any]) -> "Rules":
        """Read what `dataclasses.asdict` made of checked rules."""
        patterns = tuple(OwnPattern(**each) for each in fields["patterns"])
        return cls(tuple(fields["kinds"]), patterns, tuple(fields["allow"]))

    @classmethod
    def joined(cls, several: Iterable["Rules"]) -> "Rules":
        """Return rules that find whatever any of these has masked."""
        rules = list(filter(None, several))
        kinds = tuple(kind for kind in KINDS if any(kind in each.kinds for each in rules))
        patterns = dict.fromkeys(own for each in rules for own in each.patterns)
        allowed = {value for each in rules for value in each.allow}
        always = (value for value in allowed if all(value in each.allow for each in rules))
        return cls(kinds, tuple(patterns), tuple(sorted(always)))

    def only(self, names: Container[str]) -> "Rules":
        """Return these rules without the kinds and patterns that have other names."""
        kinds = tuple(kind for kind in self.kinds if kind in names)
        return Rules(kinds, tuple(own for own in self.patterns if own.name in names), self.allow)


def compiled(pattern: str) -> Any:
    """Compile a pattern with RE2, which never backtracks. It matches within one line."""
    options = re2.Options()
    options.never_nl, options.log_errors = True, False
    return re2.compile(f"(?m){pattern}", options)


def _check(own: OwnPattern) -> None:
    if not re.fullmatch(KIND_NAME, own.name) or own.name in KINDS:
        raise BadRules(
            f"{own.name[:40]!r} cannot name a pattern: use up to 32 lower-case letters, digits and"
            f" _, and none of {', '.join(KINDS)}"
        )
    if fault := _fault(own):
        raise BadRules(f"the pattern {own.name} {fault}")


def _fault(own: OwnPattern) -> str:
    if max(len(own.pattern), len(own.example)) > _PATTERN_CHARACTERS:
        return f"and its example may each have {_PATTERN_CHARACTERS} characters"
    if re.search(r"(?<!\\)(?:\\\\)*\\[AzC]|\(\?[a-zA-Z]*-[a-zA-Z]*m", own.pattern):
        return r"may not use \A, \z, \C or (?-m); ^ and $ match at the ends of a line"
    try:
        pattern = compiled(own.pattern)
    except re2.error as error:
        why = error.args[0].decode(errors="replace")
        return f"is not in RE2's syntax, which has no lookaround and no back-reference: {why}"
    if pattern.programsize > _PROGRAM_SIZE:
        return "is too large; use smaller repetitions or narrower classes"
    if pattern.search(""):
        return "matches an empty text"
    if word := next((word for word in _STRUCTURE if pattern.search(word)), None):
        return f"would mask {word!r}, which is part of every session's structure; narrow it"
    if own.example and not pattern.search(own.example):
        return "does not match its example"
    return ""
