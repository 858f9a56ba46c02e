"""What the pytest fixture `evals` gives a test."""

from evalfleet.testing._evals import Evals, gathering

__all__ = ["Evals", "gathering"]
