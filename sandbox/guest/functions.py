"""What a function eval has in reach when it runs, and what becomes of the value that it returns."""

import builtins
import sys

from sandbox.guest.results import (
    Assertion,
    ConditionResult,
    EvalResult,
    InvalidResult,
    Metric,
    Record,
    Score,
)
from sandbox.guest.skips import NotRecorded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FUNCTION_BUILTINS = """
    abs all any ascii bin bool bytes callable chr dict divmod enumerate filter float format
    frozenset hex int isinstance iter len list map max min next oct ord pow range repr reversed
    round set slice sorted str sum tuple zip
    ArithmeticError AssertionError AttributeError Exception IndexError KeyError LookupError
    NotImplementedError OverflowError RecursionError RuntimeError StopIteration TypeError
    UnicodeDecodeError UnicodeEncodeError UnicodeError ValueError ZeroDivisionError"""

LIBRARIES = {
    "re": """A ASCII DOTALL I IGNORECASE M MULTILINE Match Pattern S U UNICODE VERBOSE X compile
        error escape findall finditer fullmatch match search split sub subn""",
    "json": "JSONDecodeError dumps loads",
    "math": """ceil comb copysign cos dist e erf exp fabs factorial floor fmod fsum gcd hypot inf
        isclose isfinite isinf isnan isqrt lcm log log10 log1p log2 modf nan perm pi pow prod sin
        sqrt tan tanh trunc""",
    "statistics": """StatisticsError correlation covariance fmean geometric_mean harmonic_mean mean
        median median_high median_low mode multimode pstdev pvariance quantiles stdev variance""",
    "datetime": "UTC date datetime time timedelta timezone",
    "collections": "Counter OrderedDict defaultdict deque",
    "itertools": """accumulate batched chain combinations combinations_with_replacement compress
        count cycle dropwhile filterfalse groupby islice pairwise permutations product repeat
        starmap takewhile tee zip_longest""",
    "functools": "cache cmp_to_key lru_cache partial reduce",
    "difflib": "SequenceMatcher context_diff get_close_matches ndiff unified_diff",
}

# No eval can spell these names. The checker has every `try` let the errors that end a run through.
ENDS_THE_RUN = "_ends_the_run"
RAISE_IF_ENDING = "_raise_if_ending"
_ENDING_ERRORS = MemoryError, NotRecorded


class Library(Record):
    """Stands in for a module, and has only its listed names."""

    def __init__(self, name: str) -> None:
        module = __import__(name)
        vars(self).update({each: getattr(module, each) for each in LIBRARIES[name].split()})


_loaded: dict[str, Library] = {}


def load(name: str) -> Library:
    """Import a listed library. A jail that forks does so once, for all its runs."""
    if name not in _loaded:
        if name in ("re", "json") and "functools" not in sys.modules:
            _import_re_quickly()
        _loaded[name] = Library(name)
    return _loaded[name]


def _import_re_quickly() -> None:
    """Import `re` without `functools`, whose own imports take a third of its time.

    All that `re` and `enum` take from there is written in C. Should another Python want more, it is
    imported in the usual way.
    """
    parts = __import__("_functools")
    stand_in = type(sys)("functools")
    vars(stand_in).update(
        partial=parts.partial,
        reduce=parts.reduce,
        lru_cache=lambda size: lambda function: parts._lru_cache_wrapper(
            function, size, False, tuple
        ),
    )
    sys.modules["functools"] = stand_in
    try:
        __import__("re")
    except (ImportError, AttributeError, TypeError):
        pass
    finally:
        del sys.modules["functools"]


def _import(name: str, *_: object) -> Library | None:
    if name in LIBRARIES:
        return load(name)
    # C code asks for its own helpers here, as `strptime` does, and then finds them in sys.modules.
    __import__(name)
    return None


def _raise_if_ending() -> None:
    if isinstance(error := sys.exception(), _ENDING_ERRORS):
        raise error


def function_builtins() -> "dict[str, Any]":
    """Return all the builtins that a function eval has."""
    names = {name: getattr(builtins, name) for name in FUNCTION_BUILTINS.split()}
    hidden = {ENDS_THE_RUN: _ENDING_ERRORS, RAISE_IF_ENDING: _raise_if_ending}
    return names | hidden | {"__import__": _import}


def as_result(value: "Any", key: str, kind: str) -> EvalResult | ConditionResult:
    """Make a result, or a skip, of what `evaluate` returned. A bare value is the leading result."""
    if isinstance(value, EvalResult):
        return value
    if isinstance(value, ConditionResult) and not value.applicable:
        return value
    if value is None or isinstance(value, ConditionResult):
        raise InvalidResult(
            "evaluate returned no result; return one on every path, or else"
            ' ConditionResult(False, "reason") to skip the session'
        )
    if kind == "assertion":
        if not isinstance(value, (bool, Assertion)):
            raise InvalidResult(
                f"the result {key!r} is an assertion, so evaluate must return True or False, not"
                f" a value of type {type(value).__name__}"
            )
        return EvalResult(assertions={key: value})
    if kind == "metric":
        return EvalResult(metrics={key: Metric(float(value)) if type(value) is bool else value})
    if isinstance(value, bool):
        return EvalResult(Score(float(value), passed=value))
    try:
        return EvalResult(value if isinstance(value, Score) else Score(value))
    except InvalidResult as error:
        raise InvalidResult(f"the result {key!r}: {error}") from None
