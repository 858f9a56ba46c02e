import asyncio

import pytest

from authoring.profiles.profile import Profile
from authoring.trials.trying import AuthoringContext
from examples import synthetic
from sandbox.sessions.parse import session_from_document


@pytest.fixture(scope="session")
def sessions():
    return [session_from_document(synthetic.session(number)) for number in range(30)]


@pytest.fixture(scope="session")
def profile(sessions):
    return Profile.of(sessions)


@pytest.fixture
def context(forking_jails, checker, sessions, profile):
    async def recent(*_):
        return sessions[:2]

    return AuthoringContext(
        forking_jails.runner, lambda work: asyncio.to_thread(work, checker), profile, recent
    )


@pytest.fixture
def wait(forking_jails):
    return forking_jails.wait
