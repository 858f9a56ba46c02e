"""Packs an eval into a file, together with sessions and what it gave on them as its tests."""

import io
import re
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, field

from authoring.trials.testing import as_written, findings_as_written, findings_of
from sandbox.evals.eval import Eval
from sandbox.evals.files import toml_text, toml_value
from sandbox.evals.tests import Expected
from sandbox.runs.run import Run
from sandbox.sessions.model import Session


@dataclass(frozen=True)
class Bundle:
    """Holds a file to save, and the ids of the sessions that are its tests."""

    name: str
    content: bytes
    tested: list[str] = field(default_factory=list)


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
            safe_id = re.sub(r"[^A-Za-z0-9_-]+", "_", session.session_id)[:60]
            path = f"sessions/{eval_.key}/{number}-{safe_id}.json"
            archive.writestr(path, session.to_json())
            run = expected[session.session_id]
            expect = as_written(_expected(run))
            text += f"\n[[tests]]\nsessions = {toml_value(path)}\nexpect = {expect}\n"
            if run.findings and not run.findings_omitted:
                text += f"findings = {findings_as_written(findings_of(run))}\n"
        archive.writestr(name, text)
    return Bundle(f"{eval_.key}.zip", packed.getvalue(), [each.session_id for each in tested])


def _expected(run: Run) -> Expected:
    if not run.results:
        return "skipped"
    lead = run.results[0]
    return bool(lead.bool_value) if lead.numeric_value is None else lead.numeric_value
