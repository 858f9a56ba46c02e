"""Writes the figures and verdicts of `run`: as Markdown, as JSON, and in short on the terminal."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

from authoring.verdicts.counted_causes import CountedCause
from authoring.verdicts.summary import KeySummary
from authoring.verdicts.tallies import Results
from authoring.verdicts.verdict import Named, Verdict, mean_in_words
from fleet.cli.output.terminal import one_line, write_report
from fleet.core.comparisons import pass_k_words
from sandbox.figures import counted, from_to, number, signed

type Keys = Mapping[str, KeySummary]

SUFFIXES = ".md", ".json"
_CAUSES_IN_MARKDOWN = 10
_WORD = re.compile(r"[^ (),;:](?:[^ ]*[^ (),;:])?")  # Without the punctuation around it.
_PLAIN_WORD = re.compile(r"[-+A-Za-z0-9.,%']+")


def write_summary(
    path: Path,
    keys: Keys,
    verdicts: Sequence[Verdict],
    causes: Sequence[CountedCause],
    exit_code: int,
) -> None:
    """Write JSON or Markdown, according to the file's suffix."""
    if path.suffix.lower() == ".json":
        plain = {key: each.to_plain() for key, each in keys.items()}
        gates, findings = list(map(asdict, verdicts)), list(map(asdict, causes))
        text = json.dumps({"keys": plain, "gates": gates, "findings": findings}, indent=2)
    else:
        text = "\n".join([*_markdown(keys, verdicts, exit_code), *_causes(causes)])
    write_report(path, f"{text}\n".encode())


def task_lines(keys: Keys) -> Iterator[str]:
    """Say what each key's tasks add to its mean."""
    for key, each in keys.items():
        mean = each.new.mean
        if mean.exists and mean.tasks:
            facts = [f"{mean_in_words(each.new)} over {counted(len(mean.tasks), 'task')}"]
            if interval := mean.interval:
                facts.append(f"95% interval {from_to(interval)}")
            yield f"{key}: " + "; ".join(filter(None, [*facts, pass_k_words(each.pass_k, number)]))


def _markdown(keys: Keys, verdicts: Sequence[Verdict], exit_code: int) -> Iterator[str]:
    yield f"### evalfleet: {_headline(verdicts, exit_code)}"
    yield ""
    headings = ["Key", "Sessions", "Mean (95% interval)"]
    if any(each.old for each in keys.values()):
        headings += ["Baseline", "Difference (95% interval)"]
    yield _row(headings)
    yield _row(["---"] * len(headings))
    for key, each in keys.items():
        yield _row([_code(key), *_cells(each)])
    for key, each in keys.items():
        if chances := pass_k_words(each.pass_k, number):
            yield ""
            yield f"{_code(key)} over {counted(len(each.new.mean.tasks), 'task')}: {chances}"
    for verdict in verdicts:
        yield ""
        yield f"**Gate {verdict.state}:** {_code(verdict.gate)}: {_prose(verdict.reason)}."
        if verdict.named:
            yield ""
            yield from map(_item, verdict.named)
        if verdict.accepted_with:
            yield ""
            yield f"To accept this: {_code(verdict.accepted_with)}"


def _causes(causes: Sequence[CountedCause]) -> Iterator[str]:
    if not causes:
        return
    has_baseline = causes[0].baseline_scored is not None
    sessions = "Sessions (baseline → now)" if has_baseline else "Sessions"
    yield from ("", "**The commonest causes**", "")
    yield _row(["Eval", "Category", sessions, "Findings", "Example"])
    yield _row(["---"] * 5)
    for cause in causes[:_CAUSES_IN_MARKDOWN]:
        share = cause.shift if has_baseline else f"{cause.sessions:,} of {cause.scored:,}"
        names = _code(cause.eval_key), _code(cause.category)
        yield _row([*names, share, f"{cause.count:,}", _code(cause.example)])
    if rarer := len(causes[_CAUSES_IN_MARKDOWN:]):
        yield from ("", f"And {counted(rarer, 'rarer cause')}.")


def _headline(verdicts: Sequence[Verdict], exit_code: int) -> str:
    states = [verdict.state for verdict in verdicts if verdict.state != "not applied"]
    if "failed" in states:
        return f"{states.count('failed'):,} of {counted(len(states), 'gate')} failed"
    if exit_code:
        return "a run failed, or an eval or a session could not be read"
    return f"{counted(len(states), 'gate')} passed" if states else "no gate was applied"


def _cells(each: KeySummary) -> list[str]:
    mean = each.new.mean
    interval = f" ({from_to(mean.interval)})" if mean.exists and mean.interval else ""
    cells = [each.new.counts.words or "none", _mean(each.new) + interval]
    if each.old:
        cells.append(f"{_mean(each.old)} ({each.old.counts.words or 'no sessions'})")
        if difference := each.difference:
            interval = f" ({from_to(difference.interval)})" if difference.interval else ""
            cells.append(signed(difference.mean) + interval)
        else:
            cells.append("none")
    return cells


def _mean(results: Results) -> str:
    if results.mean.exists:
        return number(results.mean.value)
    return "units differ" if results.mean.count else "none"


def _row(cells: list[str]) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def _item(named: Named) -> str:
    names, rest = named.shortened()
    return f"- {named.label.capitalize()}: {', '.join(map(_code, names))}{rest}"


def _code(text: str) -> str:
    """Return a code span, the only place in which GitHub makes no link or mention of a text."""
    text = one_line(text)
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " if "`" in text or text != text.strip() else ""
    return f"{fence}{padding}{text}{padding}{fence}"


def _prose(text: str) -> str:
    """Return a reason with every word that is not plain, such as an odd unit, as a code span."""

    def as_text(word: re.Match[str]) -> str:
        is_plain = _PLAIN_WORD.fullmatch(word[0]) and "www." not in word[0].lower()
        return word[0] if is_plain else _code(word[0])

    return _WORD.sub(as_text, one_line(text))
