"""Holds the client's calls that write and manage evals."""

import json
from collections.abc import Iterator, Mapping, Sequence

from evalfleet._connection import Connection
from evalfleet.v1 import authoring_pb2, evals_pb2

_Pick = authoring_pb2.SessionPick | None


class EvalCalls(Connection):
    """Helps to write evals, and deploys and manages their versions."""

    def check(self, eval: evals_pb2.Eval) -> evals_pb2.CheckEvalResponse:
        """Return every problem in an eval, without running or storing it."""
        return self._call(self._evals.CheckEval, eval=eval)

    def deploy(
        self, eval: evals_pb2.Eval, *, expected_revision: str | None = None
    ) -> evals_pb2.DeployEvalResponse:
        """Make a version the live one, unless its key no longer has the `expected_revision`."""
        return self._call(self._evals.DeployEval, eval=eval, expected_revision=expected_revision)

    def get_eval(self, key: str, version: str = "") -> evals_pb2.EvalVersion:
        """Return a version. Without one named, that is the live one, or else the one live last."""
        return self._call(self._evals.GetEval, key=key, version=version).eval_version

    def list_evals(
        self, *, search: str = "", enabled: bool | None = None, key: str = ""
    ) -> Iterator[evals_pb2.EvalVersion]:
        """Yield the deployed versions that match, the newest first."""
        for page in self._pages(self._evals.ListEvals, search=search, enabled=enabled, key=key):
            yield from page.eval_versions

    def update_eval(
        self,
        key: str,
        version: str = "",
        *,
        name: str | None = None,
        labels: Sequence[str] | None = None,
        enabled: bool | None = None,
        sample: float | None = None,
        expected_revision: str | None = None,
    ) -> evals_pb2.EvalVersion:
        """Change what is given, and nothing else. Enabling a version disables its key's others."""
        return self._call(
            self._evals.UpdateEval,
            key=key,
            version=version,
            name=name,
            labels=None if labels is None else evals_pb2.Labels(labels=labels),
            enabled=enabled,
            sample=sample,
            expected_revision=expected_revision,
        ).eval_version

    def profile(self) -> authoring_pb2.GetProfileResponse:
        """Return what the stored sessions hold, such as their tools, models and event types."""
        return self._call(self._authoring.GetProfile)

    def lint(self, eval: evals_pb2.Eval) -> authoring_pb2.LintEvalResponse:
        """Return an eval's problems, with warnings about what the stored sessions do not hold."""
        return self._call(self._authoring.LintEval, eval=eval)

    def format(self, eval: evals_pb2.Eval) -> authoring_pb2.FormatEvalResponse:
        """Return an eval's condition and code as black formats them."""
        return self._call(self._authoring.FormatEval, eval=eval)

    def list_recipes(self) -> list[authoring_pb2.Recipe]:
        """Return the ready-made checks that `new_eval` takes, with their parameters."""
        return list(self._call(self._authoring.ListRecipes).recipes)

    def new_eval(
        self, recipe: str, values: Mapping[str, object] | None = None, *, key: str = ""
    ) -> authoring_pb2.NewEvalResponse:
        """Make an eval of a recipe. A value is text, or anything that JSON can hold."""
        texts = {
            name: value if isinstance(value, str) else "" if value is None else json.dumps(value)
            for name, value in (values or {}).items()
        }
        return self._call(self._authoring.NewEval, recipe=recipe, values=texts, key=key)

    def try_out(
        self, eval: evals_pb2.Eval, sessions: _Pick = None, *, skip_edge_sessions: bool = False
    ) -> authoring_pb2.TryOut:
        """Run an eval on some stored sessions and on the edge sessions, and store nothing."""
        return self._call_within(
            None,
            self._authoring.TryEval,
            eval=eval,
            sessions=sessions,
            skip_edge_sessions=skip_edge_sessions,
        ).try_out

    def draft(self, description: str) -> Iterator[authoring_pb2.DraftEvalResponse]:
        """Draft an eval from words. Yield the progress, and last the draft or why there is none."""
        request = authoring_pb2.DraftEvalRequest(description=description)
        return self._stream(self._authoring.DraftEval, request, None)

    def fix(self, eval: evals_pb2.Eval, sessions: _Pick = None) -> authoring_pb2.FixEvalResponse:
        """Repair an eval, and try it again on some stored sessions."""
        return self._call_within(None, self._authoring.FixEval, eval=eval, sessions=sessions)

    def compare(
        self,
        old: evals_pb2.Eval | None,
        new: evals_pb2.Eval,
        sessions: _Pick = None,
        *,
        against: str = "",
        bad: Sequence[str] = (),
        good: Sequence[str] = (),
    ) -> authoring_pb2.CompareEvalsResponse:
        """Run two versions on the same sessions. Without `old`, the key's live version is used.

        With `against`, the answer's `agreement` says which agrees better with that feedback.
        """
        bad, good = ([each] if isinstance(each, str) else each for each in (bad, good))
        named = {"sessions": sessions, "against": against, "bad": bad, "good": good}
        return self._call_within(
            None, self._authoring.CompareEvals, old_eval=old, new_eval=new, **named
        )
