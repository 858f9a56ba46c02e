"""The result types and their rules. The host applies the same rules again to a jail's answer."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

KEY_BYTES = 128
RESULTS_PER_RUN = 25
LABELS = 20
LABEL_BYTES = 64
REASONING_BYTES = 16 * 1024
SUMMARY_BYTES = 4 * 1024
DESCRIPTION_BYTES = 1000
DISPLAY_VALUE_BYTES = 256
UNIT_BYTES = 64
ERROR_MESSAGE_BYTES = 4 * 1024
FINDINGS_PER_RUN = 200
NOTE_BYTES = 500

KEY_RULE = (
    "must start with a lower-case letter and hold only a-z, 0-9 and _,"
    f" at most {KEY_BYTES} of them"
)
_KEY_CHARACTERS = frozenset("abcdefghijklmnopqrstuvwxyz0123456789_")
_CONTROLS = {code: "\ufffd" for code in (*range(32), 127) if chr(code) not in "\t\n\r"}
_SKIP_THE_UNKNOWN = "use a condition to skip sessions that did not record it"
SEPARATOR = "\x7f"  # No cleaned text holds this character, and JSON needs no escape for it.
_CLIPPED = "…".encode()


class InvalidResult(Exception):
    """A rule of results was broken."""


def is_key(value: object) -> bool:
    """Tell whether a value is text that follows `KEY_RULE`."""
    return (
        isinstance(value, str)
        and 0 < len(value) <= KEY_BYTES
        and "a" <= value[0] <= "z"
        and _KEY_CHARACTERS.issuperset(value)
    )


def clean_text(text: str, limit: int) -> str:
    """Make text safe to store and send, and clip it visibly to `limit` bytes of UTF-8."""
    if len(text) <= limit and text.isascii() and text.isprintable():
        return text
    text = text[: limit + 1].translate(_CONTROLS)
    if not text.isascii():
        text = "".join(["\ufffd" if "\ud800" <= c <= "\udfff" else c for c in text])
    encoded = text.encode()
    if len(encoded) <= limit:
        return text
    return encoded[: limit - len(_CLIPPED)].decode(errors="ignore") + _CLIPPED.decode()


def checked_labels(labels: "Any") -> tuple[str, ...]:
    """Return the labels sorted, or raise InvalidResult if they break a rule."""
    try:
        labels = list(labels)
    except TypeError:
        raise InvalidResult(f"labels must be a list of text, not {_shown(labels)}") from None
    if len(labels) > LABELS:
        raise InvalidResult(f"there are {len(labels)} labels; the limit is {LABELS}")
    for label in labels:
        check_label(label, "a label")
    if len(set(labels)) < len(labels):
        raise InvalidResult("labels must differ from one another")
    return tuple(sorted(labels))


def check_label(label: object, name: str) -> None:
    """Raise InvalidResult unless a value follows the rules of a label."""
    if not isinstance(label, str) or not label or clean_text(label, LABEL_BYTES) != label:
        raise InvalidResult(
            f"{name} must be text of 1 to {LABEL_BYTES} bytes without control characters,"
            f" not {_shown(label)}"
        )


def _shown(value: object) -> str:
    small = isinstance(value, int) and value.bit_length() < 64
    if small or value is None or isinstance(value, (str, float)):
        return clean_text(repr(value), 80)
    return f"a value of type {type(value).__name__}"


def _text(value: object, name: str, limit: int) -> str | None:
    if value is None:
        return None
    if not isinstance(value, str):
        raise InvalidResult(f"{name} must be text, not {_shown(value)}; wrap it in str(...)")
    return clean_text(value, limit) or None


def _number(value: object, name: str) -> float:
    if isinstance(value, bool):
        raise InvalidResult(f"{name} must be a number, not {value}; wrap it in float(...)")
    if value is None:
        raise InvalidResult(f"{name} must be a number, not None; {_SKIP_THE_UNKNOWN}")
    if not isinstance(value, (int, float)):
        raise InvalidResult(f"{name} must be a number, not {_shown(value)}")
    try:
        number = float(value)
    except OverflowError:
        raise InvalidResult(f"{name} is too large for a float") from None
    if number - number != 0:
        raise InvalidResult(f"{name} must be finite, not {number}")
    return number


def _truth(value: object, name: str) -> bool:
    if value is None:
        raise InvalidResult(f"{name} must be True or False, not None; {_SKIP_THE_UNKNOWN}")
    if not isinstance(value, bool):
        raise InvalidResult(
            f"{name} must be True or False, not {_shown(value)}; wrap it in bool(...)"
        )
    return value


class Record:
    """Compares, hashes and prints by its fields, so that no object address is in reach."""

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash(tuple(vars(self).values()))

    def __repr__(self) -> str:
        fields = ", ".join([f"{name}={value!r}" for name, value in vars(self).items()])
        return f"{type(self).__name__}({fields})"


class Score(Record):
    """A result from 0 to 1, which may also say whether it passed."""

    def __init__(
        self,
        value: float,
        passed: bool | None = None,
        unit: str = "ratio",
        display_value: str | None = None,
        description: str | None = None,
    ) -> None:
        self.value = _number(value, "a score")
        if not 0 <= self.value <= 1:
            raise InvalidResult(
                f"a score must lie between 0 and 1, not {self.value}; other numbers are metrics"
            )
        self.passed = None if passed is None else _truth(passed, "passed")
        self.unit = _text(unit or None, "unit", UNIT_BYTES) or ""
        self.display_value = _text(display_value, "display_value", DISPLAY_VALUE_BYTES)
        self.description = _text(description, "description", DESCRIPTION_BYTES)


class Metric(Record):
    """A result that is any finite number, with an optional unit."""

    def __init__(
        self,
        value: float,
        unit: str = "",
        display_value: str | None = None,
        description: str | None = None,
    ) -> None:
        self.value = _number(value, "a metric")
        self.unit = _text(unit or None, "unit", UNIT_BYTES) or ""
        self.display_value = _text(display_value, "display_value", DISPLAY_VALUE_BYTES)
        self.description = _text(description, "description", DESCRIPTION_BYTES)


class Assertion(Record):
    """A result that either passed or did not."""

    def __init__(self, passed: bool, description: str | None = None) -> None:
        self.passed = _truth(passed, "an assertion")
        self.description = _text(description, "description", DESCRIPTION_BYTES)


class ConditionResult(Record):
    """Says whether an eval applies to a session, with the reason code for skipping it."""

    def __init__(self, applicable: bool, reason_code: str = "condition_false") -> None:
        self.applicable = _truth(applicable, "applicable")
        if not is_key(reason_code):
            raise InvalidResult(f"the reason code {_shown(reason_code)} {KEY_RULE}")
        self.reason_code = reason_code


class AtStep:
    """Is what a finding can point at: a call or a message."""

    step: int | None


class Finding(Record):
    """Says what is wrong at one step, or with the whole session if `at` is None."""

    def __init__(self, at: AtStep | None, category: str, note: str | None = "") -> None:
        if at is not None and not isinstance(at, AtStep):
            raise InvalidResult(
                "a finding is at one of session.steps, tool_calls, model_calls or messages, or at"
                f" None for the whole session, not at {_shown(at)}"
            )
        check_label(category, "a finding's category")
        self.step: int | None = None if at is None else at.step
        self.category = category
        self.note = _text(note, "a finding's note", NOTE_BYTES) or ""


class EvalResult(Record):
    """Holds all that an eval's code gives: its results, their wording, and findings."""

    # It is set only if there are any, so that an EvalResult without them prints as it always has.
    findings: "tuple[Finding, ...]" = ()

    def __init__(
        self,
        score: Score | None = None,
        metrics: "dict[str, Any]" = {},  # noqa: B006  (nothing can change it)
        assertions: "dict[str, Any]" = {},  # noqa: B006
        reasoning: str | None = None,
        summary: str | None = None,
        labels: tuple[str, ...] = (),
        findings: "Any" = (),
    ) -> None:
        self.score = score
        self.metrics = metrics
        self.assertions = assertions
        self.reasoning = _text(reasoning, "reasoning", REASONING_BYTES)
        self.summary = _text(summary, "summary", SUMMARY_BYTES)
        self.labels = checked_labels(labels)
        if findings := _checked_findings(findings):
            self.findings = findings


def _checked_findings(findings: "Any") -> tuple[Finding, ...]:
    if isinstance(findings, Finding):
        raise InvalidResult("findings must be a list; put the Finding in [...]")
    if not hasattr(findings, "__iter__"):
        raise InvalidResult(f"findings must be a list of Finding(...), not {_shown(findings)}")
    checked = tuple(findings)
    for finding in checked:
        if type(finding) is not Finding:
            raise InvalidResult(f"each of findings must be a Finding(...), not {_shown(finding)}")
    return checked


def plain_result(result: object) -> "dict[str, Any]":
    """Return what an eval's code gave as plain data, checking the rules that need no eval key."""
    if not isinstance(result, EvalResult):
        raise InvalidResult(
            f"the code must give an EvalResult, not {_shown(result)};"
            " for example EvalResult(score=Score(0.5))"
        )
    if result.score is not None and not isinstance(result.score, Score):
        raise InvalidResult(f"score must be a Score(...), not {_shown(result.score)}")
    for name, entries in ("metrics", result.metrics), ("assertions", result.assertions):
        if not isinstance(entries, dict):
            raise InvalidResult(f"{name} must be a dict by result key, not {_shown(entries)}")
    count = (result.score is not None) + len(result.metrics) + len(result.assertions)
    if count > RESULTS_PER_RUN:
        raise InvalidResult(f"there are {count} results; the limit is {RESULTS_PER_RUN}")
    return {
        "score": result.score and vars(result.score),
        "metrics": _plain_entries(result.metrics, Metric),
        "assertions": _plain_entries(result.assertions, Assertion),
        "reasoning": result.reasoning,
        "summary": result.summary,
        "labels": result.labels,
    }


def plain_findings(findings: tuple[Finding, ...]) -> "dict[str, Any]":
    """Return the findings that a run keeps, as three texts with an entry for each.

    One text is much quicker to write and to check than two hundred.
    """
    kept = findings[:FINDINGS_PER_RUN]
    return {
        "steps": " ".join([str(finding.step or 0) for finding in kept]),
        "categories": SEPARATOR.join([finding.category for finding in kept]),
        "notes": SEPARATOR.join([finding.note for finding in kept]),
        "omitted": len(findings) - len(kept),
    }


def _plain_entries(entries: "dict[str, Any]", kind: "Callable[[Any], Record]") -> "dict[str, Any]":
    for key in entries:
        if not is_key(key):
            raise InvalidResult(f"the result key {_shown(key)} {KEY_RULE}")
    plain = {}
    for key, value in sorted(entries.items()):
        try:
            plain[key] = vars(value if type(value) is kind else kind(value))
        except InvalidResult as error:
            raise InvalidResult(f"the result {key!r}: {error}") from None
    return plain
