"""Puts the lines of one Claude Code agent together, and reads the totals among them."""

from collections import Counter
from collections.abc import Iterable, Iterator

from sandbox.sessions.entries import (
    Agent,
    Call,
    Context,
    Entry,
    ErrorEntry,
    Gap,
    LostLine,
    Pause,
    Reply,
    ResultEntry,
    Said,
    entries_within,
    take_totals,
)
from sandbox.sessions.fields import word
from sandbox.sessions.logs.claude_code_lines import TaskEnded, Totals
from sandbox.sessions.logs.log_messages import absorb
from sandbox.sessions.payloads import Usage, as_object, usage_of

# A token has about four characters, so a count that would need more than this is no final one.
_MOST_CHARACTERS_A_TOKEN = 8
# The provider makes these calls within a request, and leaves them out of the request's own counts.
_INNER_CALLS = ("advisor_message", "compaction")
_ASKS_THE_PERSON = ("AskUserQuestion", "ExitPlanMode")
_REPLAY = (
    "Claude Code prints the user's messages only with `--input-format stream-json"
    " --replay-user-messages`. Its logs under ~/.claude/projects have them too."
)
_IN_ORDER = "Give the output of its runs in the order in which they were made."
_EARLIER_RUNS = (
    "This output goes on from an earlier run. Give the output of that too, or the logs under"
    " ~/.claude/projects."
)


def agent_of(name: str, lines: Iterable[list[Entry]], replies: dict[str, Reply]) -> Agent:
    """Put lines together, with one reply for all the lines that share a message's id."""
    agent = Agent(name)
    own: dict[str, Reply] = {}
    written = Counter[str]()
    for entries in lines:
        for entry in entries:
            if isinstance(entry, Context):
                agent.outcome = word(entry.source, "outcome") or agent.outcome
            elif isinstance(entry, Said | Reply):
                agent.outcome = None
            if not isinstance(entry, Reply) or not (key := word(entry.source, "id", "requestId")):
                agent.entries.append(entry)
                continue
            if key in replies:
                break  # Another agent wrote this message, and this is a copy.
            if key not in own:
                own[key] = Reply()
                agent.entries.append(own[key])
            absorb(own[key], entry)
            if not own[key].calls_tools:
                own[key].ts = entry.ts or own[key].ts  # The reply is whole with its last line.
            written[key] += sum(map(_characters, entries))
    for key, reply in own.items():
        # Some releases log a message while it streams, and never add its final count.
        most = (reply.usage.output_tokens or 0) * _MOST_CHARACTERS_A_TOKEN
        if not reply.stop_reason and written[key] > most:
            reply.usage = reply.usage._replace(output_tokens=None)
    replies |= own
    agent.entries = [each for entry in agent.entries for each in (*_inner_calls(entry), entry)]
    _fail_background_calls(agent)
    return agent


def _characters(entry: Entry) -> int:
    """Count what the model wrote for an entry, without white space."""
    text = ""
    if isinstance(entry, Reply):
        text = "".join(entry.texts)
    elif isinstance(entry, Call) and isinstance(entry.arguments, dict):
        text = "".join(value for value in entry.arguments.values() if isinstance(value, str))
    return sum(map(len, text.split()))


def _inner_calls(entry: Entry) -> Iterator[Reply]:
    """Give the calls, such as an advisor's, that the provider made on the way to a reply."""
    iterations = as_object(entry.source.get("usage")).get("iterations")
    if not (isinstance(entry, Reply) and isinstance(iterations, list)):
        return
    for iteration in map(as_object, iterations):
        if (kind := iteration.get("type")) in _INNER_CALLS:
            usual = entry.model if kind == "compaction" else word(entry.source, "advisorModel")
            model = word(iteration, "model") or usual
            yield Reply([], model, usage_of(iteration), ts=entry.ts, source={"type": kind})


def _fail_background_calls(agent: Agent) -> None:
    """Give a task's failure to the call that started it, which was answered long before."""
    results = {entry.id: entry for entry in agent.entries if isinstance(entry, ResultEntry)}
    for entry in agent.entries:
        if isinstance(entry, TaskEnded) and (result := results.get(entry.call_id)):
            result.error = result.error or entry.error


def is_last_word(entry: Entry | None) -> bool:
    """Tell whether an agent has nothing more to do after this entry."""
    if isinstance(entry, ErrorEntry):
        return "retryAttempt" not in entry.source
    if not isinstance(entry, Reply):
        return False
    if entry.stop_reason:
        return entry.stop_reason not in ("tool_use", "pause_turn")
    return entry.text is not None and not entry.calls_tools


def is_at_rest(agent: Agent) -> bool:
    """Tell whether the last turn is over."""
    acts = (
        entry for entry in reversed(agent.entries) if isinstance(entry, Said | Reply | ErrorEntry)
    )
    return bool(agent.outcome) or is_last_word(next(acts, None))


def pauses_in(lead: Agent, side_calls: list[Reply]) -> Iterator[Pause]:
    """Give the times at which the agent stopped waiting. `side_calls` are the program's own."""
    at_rest, stopped_at, questions = True, None, set()
    by_program = set(side_calls)
    timed = [entry for entry in lead.entries if not isinstance(entry, Pause)]
    for entry in sorted([*timed, *side_calls], key=lambda entry: entry.ts or ""):
        if isinstance(entry, Context) and "outcome" in entry.source:
            at_rest, stopped_at = True, entry.ts
        elif at_rest and (isinstance(entry, Said | Context) or entry in by_program):
            yield Pause(stopped_at, ts=entry.ts)
        elif isinstance(entry, ResultEntry) and entry.id in questions:
            yield Pause(ts=entry.ts)
        if isinstance(entry, Call) and entry.name in _ASKS_THE_PERSON:
            questions.add(entry.id)
        if isinstance(entry, Said | Reply | ErrorEntry) and entry not in by_program:
            at_rest, stopped_at = is_last_word(entry), None


def mark_printed_turns(lead: Agent) -> None:
    """Begin a turn after each result, where printed output leaves out what the user said."""
    entries: list[Entry] = []
    is_open = is_woken = False
    for entry in lead.entries:
        has_failed = isinstance(entry, Totals) and entry.source.get("is_error") is True
        if not (is_open or is_woken) and (has_failed or isinstance(entry, Reply | ErrorEntry)):
            entries += [Said(""), Gap(_REPLAY, ("messages",))]
        if has_failed and not (is_open and _has_worked(entries)):
            entries.append(ErrorEntry(word(entry.source, "outcome"), None))
        entries.append(entry)
        if isinstance(entry, Said | Reply | ErrorEntry):
            is_open, is_woken = True, False
        elif isinstance(entry, Totals):
            is_open = False
        elif isinstance(entry, TaskEnded) and not is_open:
            is_woken = True
    lead.entries = entries


def _has_worked(entries: list[Entry]) -> bool:
    acts = (entry for entry in reversed(entries) if not isinstance(entry, Context))
    return not isinstance(next(acts, None), Said)


def take_logged_totals(lead: Agent, how: str) -> None:
    """Take the totals that a log was last given, unless the work went on after that."""
    kinds = Totals | Reply | LostLine
    last = next((entry for entry in reversed(lead.entries) if isinstance(entry, kinds)), None)
    if isinstance(last, Totals) and last.so_far:
        take_totals(lead, last.so_far, how)


def take_printed_totals(lead: Agent, how: str) -> None:
    """Add up what each result says was used, unless the output breaks off after the last."""
    added: list[Usage] = []
    before, shown, most, is_whole = Usage(0, 0, 0, 0), 0, 0, False
    is_in_order = True
    for entry in entries_within(lead):
        if isinstance(entry, Reply | LostLine):
            shown += (entry.usage.input_tokens or 0) if isinstance(entry, Reply) else 0
            is_whole = False
        elif isinstance(entry, Totals) and entry.so_far:
            is_in_order &= not entry.added or (entry.so_far.input_tokens or 0) >= most
            added.append(entry.added or _added(before, entry.so_far, shown))
            before, shown, is_whole = entry.so_far, 0, True
            most = max(most, entry.so_far.input_tokens or 0)
    totals = Usage(*(sum(filter(None, counts)) for counts in zip(*added, strict=True)))
    if not is_in_order:
        lead.entries.append(Gap(_IN_ORDER, ("final_reply",)))
    if most > (totals.input_tokens or 0):
        lead.entries.append(Gap(_EARLIER_RUNS))
    elif is_whole:
        take_totals(lead, totals, how)


def _added(before: Usage, now: Usage, shown_input: int) -> Usage:
    """Return what a turn used. Old releases count from 0 again when a session is resumed."""
    growth = [(new or 0) - (old or 0) for old, new in zip(before, now, strict=True)]
    return Usage(*growth) if min(growth) >= 0 and growth[0] >= shown_input else now
