"""Made-up values of each kind, and sessions that hold one wherever an eval might look."""

import re
from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module
from typing import Any, NamedTuple

from authoring.masking.masker import Masker
from authoring.masking.rules import BadRules, OwnPattern, Rules, compiled
from sandbox.evals.eval import Eval
from sandbox.sessions.model import Event, Session

_MIXED = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
_MADE_UP = {
    "email": ["maria.okafor@made-up-mail.org"],
    "card": ["4539 1488 0343 6467", "4539148803436467", "5425-2334-3010-9903"],
    "secret": [
        *(prefix + _MIXED for prefix in ("sk-", "ghp_", "glpat-", "AIza", "hf_", "xoxb-1")),
        *(prefix + _MIXED for prefix in ("sk_live_", "Bearer ", "eyJhbGciOiJI.eyJzdWIiOiIx.")),
        "AKIA" + _MIXED[:16].upper(),
        f"postgres://app:{_MIXED[:12]}@database/app",
        f"-----BEGIN PRIVATE {'KEY'}-----\n{_MIXED}\n-----END PRIVATE {'KEY'}-----",
    ],
}
_LITERAL = re.compile(r"""["']([^"'\n]{1,100})["']""")
_NAME = re.compile(r"[A-Za-z_][\w.-]{0,60}")
_DOMAIN = re.compile(r"@?((?:[a-z0-9-]+\.)+[a-z]{2,})")
_MOST_NAMES = 25
_MOST_NAMED_VALUES = 10
_TEXT_KEYS = "content text output input arguments response prompt summary goal message".split()
_TIME = "2026-01-01T12:00:{:02}.000000Z"
_CHARACTERS = "a1A -_.:/@#" + "".join(map(chr, range(33, 127)))


class Specimen(NamedTuple):
    """A session to try an eval on, and the words by which a message names it."""

    about: str
    session: Session


def specimens(rules: Rules, eval_: Eval, recent: list[Session]) -> Iterator[Specimen]:
    """Give a made-up session for each kind, and for each value that the eval itself names.

    Copies of the `recent` sessions get the values too, since an eval may need their shape.
    """
    source = f"{eval_.condition or ''}\n{eval_.code}"
    literals = list(dict.fromkeys(_LITERAL.findall(source)))
    values = {f"a value of the kind {kind}": _MADE_UP[kind] for kind in rules.kinds}
    values |= {f"a value of the kind {own.name}": [example_of(own)] for own in rules.patterns}
    kinds = dict(values)
    values |= {value: [value] for value in _named_values(rules, source, literals)}
    names = [each for each in literals if _NAME.fullmatch(each)][:_MOST_NAMES]
    for what, some in values.items():
        session = _made_up(some, names)
        for field in "agent_id", "environment":
            if wanted := re.search(
                rf"""\.{field}\s*(?:[=!]=|(?:not )?in)[\s(\[{{]*["']([^"']+)""", source
            ):
                changes: dict[str, Any] = {field: wanted[1]}
                session = replace(session, **changes)
        yield Specimen(f"a made-up session with {what}", session)
    for what, some in kinds.items():
        for session in recent:
            events = [e._replace(payload=_with(e.payload, " ".join(some))) for e in session.events]
            yield Specimen(f"a recent session with {what} added", replace(session, events=events))


def _named_values(rules: Rules, source: str, literals: list[str]) -> list[str]:
    """Return the values that an eval spells out, and an address at each domain that it names."""
    domains = (found[1] for each in literals if (found := _DOMAIN.fullmatch(each)))
    looks_at_addresses = "@" in source or "mail" in source.lower()
    masker = Masker(rules, b"")
    masker.mask([source, *(f"someone@{each}" for each in domains if looks_at_addresses)])
    return sorted(value for _, value in masker.placeholders)[:_MOST_NAMED_VALUES]


def _made_up(values: list[str], names: list[str]) -> Session:
    """Return a session whose tools, arguments and attributes have the names that an eval uses."""
    text = f"Please use {' or '.join(values)} for this."
    fields = dict.fromkeys(["to", "email", "user_id", *names], values[0]) | {"body": text}
    said = dict.fromkeys(["goal", "summary", "message", "prompt", "response", "content"], text)
    model = {"model": "made-up", "input_tokens": 100, "output_tokens": 10}
    steps: list[tuple[str, dict[str, Any]]] = [("agent_start", said), ("human_input", said)]
    for name in ["look_up", *names]:
        call = {"tool_name": name, "tool_call_id": name}
        steps.append(("tool_use", call | {"input": fields}))
        output = text if name == "look_up" else fields | {"error": None}
        steps.append(("tool_result", call | {"output": output}))
    failing = {"tool_name": "send", "tool_call_id": "failing call"}
    steps += [("tool_use", failing | {"input": fields}), ("tool_result", failing | {"error": text})]
    steps += [("error", said), ("model_request", {"model": "made-up", "prompt": text})]
    steps += [("model_response", model | said), ("agent_end", said | {"outcome": "success"})]
    # An eval may read events of a type of its own.
    known = {kind for kind, _ in steps}
    steps[-1:-1] = [(name, fields | said) for name in names if name not in known]
    events = [Event(n, _TIME.format(min(n, 59)), *step) for n, step in enumerate(steps, 1)]
    return Session("made-up", "agent", "production", events[0].ts, events[-1].ts, events, fields)


def _with(value: Any, added: str, is_content: bool = False) -> Any:
    """Add to each text that stands under a key for content."""
    if isinstance(value, dict):
        return {
            key: (
                item
                if key in ("type", "role")
                else _with(item, added, is_content or key in _TEXT_KEYS)
            )
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [_with(item, added, is_content) for item in value]
    return f"{value} {added}" if is_content and isinstance(value, str) else value


def example_of(own: OwnPattern) -> str:
    """Return a text that a pattern matches, or raise BadRules to ask for one."""
    if own.example:
        return own.example
    try:  # RE2 does not show its parse, and Python's own reads nearly the same syntax.
        example = _spelled(import_module("re._parser").parse(own.pattern))
    except (re.error, LookupError, StopIteration, RecursionError):
        example = ""
    if not compiled(own.pattern).search(example):
        raise BadRules(
            f"the evals are tried on a made-up value of {own.name}, and none could be made from its"
            f" pattern; give one with --example {own.name}=TEXT"
        )
    return example


def _spelled(parsed: Any) -> str:
    text = ""
    for operation, given in parsed:
        if operation.name in ("MAX_REPEAT", "MIN_REPEAT"):
            text += _spelled(given[2]) * min(max(given[0], 1), given[1])
        elif operation.name == "SUBPATTERN":
            text += _spelled(given[-1])
        elif operation.name == "BRANCH":
            text += _spelled(given[1][0])
        elif operation.name == "LITERAL":
            text += chr(given)
        elif operation.name != "AT":
            one = import_module("re._parser").SubPattern(parsed.state, [(operation, given)])
            text += next(filter(import_module("re._compiler").compile(one).match, _CHARACTERS))
    return text
