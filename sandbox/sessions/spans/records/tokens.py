"""Token counts as spans have them."""

from sandbox.sessions.payloads import Usage
from sandbox.sessions.spans.records.record import Record
from sandbox.sessions.spans.records.senders import sender_of


def offer_tokens(record: Record, usage: Usage, total: int | None = None) -> None:
    """Give a record its counts, unless it has them.

    The conventions count cached tokens inside the input, and thinking inside the output. Some
    instrumentations pass on a provider's counts, which do not. A stated `total` shows that, and
    else the sender's name does, or a cache that is larger than the whole input. Many write zeros
    where the provider gave no counts, as for a stream, and no call takes no tokens at all.
    """
    if sender_of(record.scope).counts_too_low:
        return
    input_tokens, output_tokens, reads, writes = usage
    cached = (reads or 0) + (writes or 0)
    unexplained = total - (input_tokens or 0) - (output_tokens or 0) if total else 0
    if input_tokens is not None and cached:
        in_the_total = unexplained == cached
        if in_the_total or cached > input_tokens or sender_of(record.scope).cache_on_top:
            input_tokens += cached
            unexplained -= cached
    if input_tokens and output_tokens is not None and unexplained > 0:
        # In Anthropic's and Bedrock's totals the rest is a cache, and in others' it is thinking.
        if record.is_from("anthropic", "claude", "bedrock", "aws"):
            input_tokens += unexplained
        else:
            output_tokens += unexplained
    if input_tokens or output_tokens:
        record.offer(input_tokens=input_tokens, output_tokens=output_tokens)
    if record.has_usage or reads:
        record.offer(cached_tokens=reads, cache_write_tokens=writes)
