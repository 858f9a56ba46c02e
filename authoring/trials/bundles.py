"""Packs an eval into a file, together with sessions and what it gave on them as its tests."""

import io
import re
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, field

from authoring.trials.found_steps import fingerprint_of
from authoring.trials.testing import as_written, findings_as_written, findings_of
from sandbox.evals.eval import Eval
from sandbox.evals.files import toml_text, toml_value
from sandbox.evals.tests import Expected
from sandbox.runs.run import Run
from sandbox.sessions.model import Session


@dataclass(frozen=True)
class Bundle:
    """Holds a file to save, the ids of the sessions that are its tests, and what to beware of."""

    name: str
    content: bytes
    tested: list[str] = field(default_factory=list)
    warning: str = ""


def bundle(eval_: Eval, sessions: Sequence[Session] = (), runs: Sequence[Run] = ()) -> Bundle:
    """Return a zip of the eval's file and its tests' sessions, or the file alone if it has none.

    A run that failed gives no test, since a test cannot expect a failure.
    """
    text, name = toml_text(vars(eval_)), f"{eval_.key}.toml"
    expected = {run.session_id: run for run in runs if not run.failed}
    tested = [session for session in sessions if session.session_id in expected]
    if not tested:
        return Bundle(name, text.encode())
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for number, session in enumerate(tested, 1):
            path = f"sessions/{eval_.key}/{number}-{_safe_id(session)}.json"
            archive.writestr(path, session.to_json())
            run = expected[session.session_id]
            text += _entry(path, _expected(run))
            if run.findings and not run.findings_omitted:
                text += f"findings = {findings_as_written(findings_of(run))}\n"
        archive.writestr(name, text)
    return Bundle(f"{eval_.key}.zip", packed.getvalue(), [each.session_id for each in tested])


def known_test(eval_: Eval, session: Session, is_good: bool, run: Run | None) -> Bundle:
    """Return a zip of the eval's file and one test, which expects what is known of a session.

    `run` is what the eval now gives on it. Several such zips can be unpacked into one folder.
    """
    name = f"{eval_.key}-{_safe_id(session)}-{fingerprint_of(session)[:6]}"
    path = f"sessions/{name}.json"
    text, warning = toml_text(vars(eval_)) + _entry(path, is_good), ""
    has_verdict = [each.bool_value is not None for each in run.results] if run else []
    if has_verdict and (not has_verdict[0] or any(has_verdict[1:])):
        warning = "A test checks only the leading result, which is not all that decides this eval."
        text += f"# {warning}\n"
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(path, session.to_json())
        archive.writestr(f"{name}.toml", text)
    return Bundle(f"{name}.zip", packed.getvalue(), [session.session_id], warning)


def _safe_id(session: Session) -> str:
    return re.sub(r"[^A-Za-z0-9_-]+", "_", session.session_id)[:60]


def _entry(path: str, expect: Expected) -> str:
    return f"\n[[tests]]\nsessions = {toml_value(path)}\nexpect = {as_written(expect)}\n"


def _expected(run: Run) -> Expected:
    if not run.results:
        return "skipped"
    lead = run.results[0]
    return bool(lead.bool_value) if lead.numeric_value is None else lead.numeric_value
