"""The pytest plugin. pytest loads it in every run, so it imports the rest only for a fixture."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from evalfleet import Client
    from evalfleet.testing import Evals
    from evalfleet.testing._telemetry import Telemetry


@pytest.fixture(scope="session")
def evalfleet_client() -> Iterator["Client"]:
    """A client of EVALFLEET_SERVER with the key EVALFLEET_TOKEN. Override it to use others."""
    from evalfleet import Client

    with Client() as client:
        yield client


@pytest.fixture
def _evalfleet_telemetry() -> Iterator["Telemetry | None"]:
    from evalfleet.testing import gathering

    with gathering() as telemetry:
        yield telemetry


@pytest.fixture(autouse=True)
def _evalfleet_gathers_first(request: pytest.FixtureRequest) -> None:
    """Gather before the test's other fixtures are set up, since they may run the agent."""
    if "_evalfleet_telemetry" in request.fixturenames:
        request.getfixturevalue("_evalfleet_telemetry")


@pytest.fixture
def evals(
    evalfleet_client: "Client",
    _evalfleet_telemetry: "Telemetry | None",
    request: pytest.FixtureRequest,
) -> "Evals":
    """Gathers the spans that the test emits. `evals.check()` scores them, and fails on a miss."""
    from evalfleet.testing import Evals

    if _evalfleet_telemetry:
        _evalfleet_telemetry.begin_test()
    return Evals(evalfleet_client, _evalfleet_telemetry, request.config.rootpath)
