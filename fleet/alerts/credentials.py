"""A destination's URL and keys, which are stored only in encrypted form."""

import json
from dataclasses import dataclass

from fleet.core import logs
from fleet.core.encryption import WRONG_KEY, SecretKeys
from fleet.core.errors import WrongState, quoted
from fleet.records.alerts import StoredDestination
from fleet.store.alerts import destinations
from fleet.store.database import Connection


@dataclass(frozen=True, repr=False)
class Credentials:
    """`secret` is a webhook's signing secret, or the key to Phoenix or Langfuse."""

    url: str
    secret: str
    public_key: str

    def encrypted(self, keys: SecretKeys) -> str:
        """Return the form in which these are stored."""
        return keys.encrypt(json.dumps(vars(self)))


def credentials_of(destination: StoredDestination, keys: SecretKeys) -> Credentials:
    """Decrypt a destination's credentials, or say that the key is wrong."""
    if (text := keys.decrypt(destination.credentials)) is None:
        message = f"the destination {quoted(destination.name)} cannot be used: {WRONG_KEY}"
        raise WrongState("wrong_secret_key", message)
    return Credentials(**json.loads(text))


def rotate(conn: Connection, keys: SecretKeys) -> None:
    """Encrypt all credentials under the first of several keys, and report those that none opens."""
    unreadable = 0
    for row, encrypted in destinations.credentials(conn).items():
        if (text := keys.decrypt(encrypted)) is None:
            unreadable += 1
        elif len(keys) > 1:
            destinations.replace_credentials(conn, row, encrypted, keys.encrypt(text))
    if unreadable:
        message = f"a destination's messages are held, because {WRONG_KEY}"
        logs.warning(message, destinations=unreadable)
