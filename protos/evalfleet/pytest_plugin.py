"""The pytest plugin. pytest loads it in every run, so it imports the rest only for a fixture."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from evalfleet import Client
    from evalfleet.testing import Evals


@pytest.fixture(scope="session")
def evalfleet_client() -> Iterator["Client"]:
    """A client of EVALFLEET_SERVER with the key EVALFLEET_TOKEN. Override it to use others."""
    from evalfleet import Client

    with Client() as client:
        yield client


@pytest.fixture
def evals(evalfleet_client: "Client", request: pytest.FixtureRequest) -> Iterator["Evals"]:
    """Gathers the spans that the test emits. `evals.check()` scores them, and fails on a miss."""
    from evalfleet.testing import Evals, gathering

    with gathering() as telemetry:
        yield Evals(evalfleet_client, telemetry, request.config.rootpath)
