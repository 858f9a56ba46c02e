"""Holds the properties that every `Run` message has beside its fields."""

from typing import Any, Literal

Standing = Literal["scored", "failed", "unseen", "skipped", "out_of_scope"]


class PlainRun:
    """Reads a run as plain values, where an unset field of the message would read as 0."""

    @property
    def standing(self: Any) -> Standing:
        """Return how the run counts. A status that this client does not know counts as failed."""
        status = self.DESCRIPTOR.fields_by_name["status"].enum_type.values_by_number
        name = status[self.status].name if self.status in status else ""
        if name == "RUN_STATUS_SUCCEEDED":
            return "scored"
        if name not in ("RUN_STATUS_SKIPPED", "RUN_STATUS_CANCELLED"):
            return "failed"
        if self.reason_code.startswith("not_recorded"):
            return "unseen"
        return "out_of_scope" if self.out_of_scope or name == "RUN_STATUS_CANCELLED" else "skipped"

    @property
    def passed(self: Any) -> bool:
        """Tell whether it was scored, a result says that it passed, and none says otherwise."""
        verdicts = [result.bool_value for result in self.results if result.HasField("bool_value")]
        return self.standing == "scored" and bool(verdicts) and all(verdicts)

    @property
    def value(self: Any) -> float | bool | None:
        """Return the leading result's number, or an assertion's bool. It is None if not scored."""
        if self.standing != "scored" or not self.results:
            return None
        leading = self.results[0]
        if leading.HasField("numeric_value"):
            return float(leading.numeric_value)
        return bool(leading.bool_value) if leading.HasField("bool_value") else None
