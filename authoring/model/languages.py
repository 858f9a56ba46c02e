"""Teaches a model the two languages, from the tables that their policies use."""

from sandbox.evals.eval import Language
from sandbox.guest.evaluate import BUILTINS
from sandbox.guest.functions import FUNCTION_BUILTINS, LIBRARIES
from sandbox.language import vocabulary as words

FUNCTION_EXAMPLE = """def evaluate(session):
    durations = [c.duration_ms for c in session.model_calls if c.duration_ms is not None]
    if not durations:
        return ConditionResult(False, "no_durations")
    return min(durations)
"""


def rules(language: Language) -> str:
    """Return how to write an eval's code in this language."""
    return _function_rules() if language == "function" else _expression_rules()


def _function_rules() -> str:
    builtins = " ".join(name for name in FUNCTION_BUILTINS.split() if name.islower())
    return f"""The `code` is a Python module that defines evaluate(session), such as this metric:
{FUNCTION_EXAMPLE}
On every path it returns a bool for an "assertion", a number for a "metric", a number from 0 to 1
for a "score", an EvalResult, or ConditionResult(False, "snake_case_reason") to skip the session.
To give findings, return an EvalResult.
It may import only {" ".join(LIBRARIES)}.
The only builtins: the common exceptions, and {builtins}.
It has no classes, no match or with statement, no str.format, no attribute that starts with an
underscore, and no files, clock or randomness. JSON inside text needs json.loads.
A `condition` is optional, and is ONE expression without imports that gives a bool."""


def _expression_rules() -> str:
    methods = "\n".join(
        f"- {kind}: {' '.join(names)}" for kind, names in words.VALUE_METHODS.items()
    )
    # Some of the advice ends by offering function evals, which may be turned off.
    instead = "\n".join(
        f"- {name}: {advice}"
        for name, advice in words.INSTEAD_OF_NAME.items()
        if "language" not in advice
    )
    return f"""The `code`, and the optional `condition`, are each ONE Python expression: no
statements, no imports (so no re or json), no names that start with an underscore. Name a value
with `(name := value)`. The code gives an EvalResult. The condition gives a bool, and False skips
the session, as in ConditionResult(session.input_tokens is not None, "no_token_counts").
The only builtins: {" ".join(BUILTINS)}.
The only methods:
{methods}
A generator may only be consumed by join or {" ".join(words.GENERATOR_CONSUMERS)}.
A lambda may only be the key= of {" ".join(words.KEY_FUNCTION_TAKERS)}.
Not available:
{instead}"""
