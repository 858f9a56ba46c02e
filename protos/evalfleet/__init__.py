"""The evalfleet client. Its messages and the raw stubs are in `evalfleet.v1`."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["Client", "Error", "with_filter"]

if TYPE_CHECKING:
    from evalfleet._client import Client
    from evalfleet._errors import Error
    from evalfleet._filters import with_filter
else:
    _MODULES = {"Client": "_client", "Error": "_errors", "with_filter": "_filters"}

    def __getattr__(name: str) -> object:
        """Import gRPC at first use, because pytest imports this package in every run."""
        if name == "v1":
            import_module("evalfleet._client")  # It imports every module of v1.
            return import_module("evalfleet.v1")
        if name not in _MODULES:
            raise AttributeError(f"module 'evalfleet' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"evalfleet.{_MODULES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
