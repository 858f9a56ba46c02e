"""Which sessions are kept from an eval's author, to show whether tuning carries over."""

import hashlib

HELD_OUT_SHARE = 0.2


def is_held_out(session_id: str) -> bool:
    """Tell whether a session is in the fixed fifth. Its id alone decides.

    The prefix makes this hash independent of the one by which evals sample sessions.
    """
    digest = hashlib.sha256(b"holdout\x00" + session_id.encode(errors="surrogatepass")).digest()
    return int.from_bytes(digest[:6]) / 2**48 < HELD_OUT_SHARE
