"""The evalfleet client. Its messages and the raw stubs are in `evalfleet.v1`."""

from evalfleet._client import Client
from evalfleet._errors import Error
from evalfleet._filters import with_filter

__all__ = ["Client", "Error", "with_filter"]
