"""Encrypts the secrets that the database has to give back, under a key that is kept outside it."""

import base64
import hashlib

from cryptography.fernet import Fernet, InvalidToken, MultiFernet

from fleet.core.errors import CannotStart, WrongState

_SHORTEST_KEY = 32
HOW_TO_SET = "set EVALFLEET_SECRET_KEY on every server, for example to `openssl rand -hex 32`"
WRONG_KEY = "it was encrypted under another EVALFLEET_SECRET_KEY or secret.key than this server has"


class SecretKeys:
    """The first key encrypts. The others only decrypt, so that a key can be rotated."""

    def __init__(self, listed: str = "") -> None:
        """Take keys that are separated by commas or white space."""
        texts = listed.replace(",", " ").split()
        if any(len(text) < _SHORTEST_KEY for text in texts):
            raise CannotStart(f"a secret key needs {_SHORTEST_KEY} characters; {HOW_TO_SET}")
        digests = (hashlib.sha256(text.encode(errors="replace")).digest() for text in texts)
        self._keys = [Fernet(base64.urlsafe_b64encode(digest)) for digest in digests]

    def __len__(self) -> int:
        return len(self._keys)

    def encrypt(self, text: str) -> str:
        """Return the text encrypted, or refuse if there is no key."""
        if not self._keys:
            message = f"this server cannot store a secret; ask its operator to {HOW_TO_SET}"
            raise WrongState("no_secret_key", message)
        return self._keys[0].encrypt(text.encode()).decode()

    def decrypt(self, encrypted: str) -> str | None:
        """Return the text, or None if it was encrypted under none of these keys."""
        try:
            return MultiFernet(self._keys).decrypt(encrypted).decode() if self._keys else None
        except InvalidToken:
            return None
