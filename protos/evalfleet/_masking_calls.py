"""Holds the client's calls that choose what is masked."""

from collections.abc import Mapping, Sequence

from evalfleet._connection import Connection
from evalfleet.v1 import masking_pb2


class MaskingCalls(Connection):
    """Reads and replaces the organisation's masking rules."""

    def get_masking(self) -> masking_pb2.MaskingRules:
        """Return the rules in force, which are empty while masking is off."""
        return self._call(self._masking.GetMasking).rules

    def set_masking(
        self,
        kinds: Sequence[str] = (),
        *,
        patterns: Mapping[str, str] | None = None,
        examples: Mapping[str, str] | None = None,
        allow: Sequence[str] = (),
    ) -> masking_pb2.SetMaskingResponse:
        """Replace the rules, unless an enabled eval's verdict would change. No kind turns it off.

        `patterns` and their `examples` are given by the names of their kinds.
        """
        own = [
            masking_pb2.MaskingPattern(
                name=name, pattern=text, example=(examples or {}).get(name, "")
            )
            for name, text in (patterns or {}).items()
        ]
        rules = masking_pb2.MaskingRules(kinds=kinds, patterns=own, allow=allow)
        return self._call_within(None, self._masking.SetMasking, rules=rules)
