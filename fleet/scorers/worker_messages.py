"""Defines the requests of the worker protocol, version 2, with its limits."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field, FiniteFloat, StrictBool, StrictInt

from sandbox.guest import results as rules
from sandbox.runs.result_kinds import ResultKind

VERSION = "2"

type Lease = tuple[str, int]  # a worker's id, and the generation that it holds


def _text(limit: int) -> AfterValidator:
    return AfterValidator(lambda text: rules.clean_text(text, limit))


Key = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$", max_length=rules.KEY_BYTES)]
Name = Annotated[str, Field(pattern=r"^[^\x00-\x1f\x7f]+$", max_length=128)]
Labels = Annotated[list[Annotated[str, _text(rules.LABEL_BYTES)]], Field(max_length=rules.LABELS)]


class Request(BaseModel):
    """Holds the fields that every request of a worker has."""

    protocol_version: Literal["2"]
    worker_id: Name


class Leased(Request):
    """Holds the generation of the job's lease, under which alone the request is valid."""

    lease_generation: Annotated[StrictInt, Field(ge=1)]

    @property
    def lease(self) -> Lease:
        """Return the lease that the worker says it holds."""
        return self.worker_id, self.lease_generation


class Selection(BaseModel):
    """Names one version of a worker's eval."""

    eval_key: Key
    eval_version: Name

    @property
    def pair(self) -> tuple[str, str]:
        """Return the key and the version, which together identify a definition."""
        return self.eval_key, self.eval_version


class Definition(Selection):
    """Describes one eval in a worker's catalog."""

    display_name: Annotated[str, _text(128)]
    result_kind: ResultKind
    labels: Labels = []


class Register(Request):
    """Announces a worker and the catalog of evals that it can run."""

    sdk_version: Name
    catalog_revision: Name
    max_concurrency: Annotated[int, Field(ge=1)]
    definitions: Annotated[list[Definition], Field(max_length=100)]


class Claim(Request):
    """Asks for up to `capacity` jobs for a registered catalog."""

    catalog_revision: Name
    capacity: Annotated[int, Field(ge=1, le=32)]


class Skipped(Selection):
    """Names an eval that does not apply to the session, and says why."""

    reason_code: Key


class Plan(Leased):
    """Says which of a job's definitions the worker will run, and which it skips."""

    selected: Annotated[list[Selection], Field(max_length=100)]
    skipped: Annotated[list[Skipped], Field(max_length=100)]


class Beating(BaseModel):
    """Names one run that a heartbeat reports as still under way."""

    evaluation_run_id: Name


class Heartbeat(Leased):
    """Asks to extend the leases of the runs that are still under way."""

    runs: Annotated[list[Beating], Field(max_length=100)]


class Item(BaseModel):
    """Holds one score, metric or assertion of a submission."""

    result_key: Key
    result_kind: ResultKind
    numeric_value: Annotated[FiniteFloat, Field(strict=True)] | None = None
    bool_value: StrictBool | None = None
    unit: Annotated[str, _text(rules.UNIT_BYTES)] = ""
    display_value: Annotated[str, _text(rules.DISPLAY_VALUE_BYTES)] | None = None
    description: Annotated[str, _text(rules.DESCRIPTION_BYTES)] | None = None
    reasoning: Annotated[str, _text(rules.REASONING_BYTES)] | None = None
    labels: Labels = []


class Submission(Leased):
    """Reports how one run ended. `submission_id` makes it safe to send again."""

    result_schema_version: Literal["2"]
    submission_id: Name
    status: Literal["succeeded", "failed", "timed_out", "cancelled"]
    duration_ms: Annotated[int, Field(ge=0, le=10**15)]
    summary: Annotated[str, _text(rules.SUMMARY_BYTES)] | None = None
    results: Annotated[list[Item], Field(max_length=rules.RESULTS_PER_RUN)]
    error_code: Annotated[str, _text(64)] | None = None
    error_message: Annotated[str, _text(rules.ERROR_MESSAGE_BYTES)] | None = None
