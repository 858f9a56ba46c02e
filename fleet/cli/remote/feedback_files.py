"""Reads feedback as people type it and as spreadsheets save it, and writes what it reads."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace

from fleet.cli.remote.spreadsheets import FORMULA
from fleet.core.errors import Invalid, quoted
from fleet.records.feedback import NewFeedback, Value

COLUMNS = "session_id", "name", "value", "note", "step", "author"
_REQUIRED = set(COLUMNS[:3])
_LINES_ABOVE_THE_HEADER = 20
# A spreadsheet saves a bool in the language that it runs in.
_TRUE = "true yes wahr vrai verdadero verdadeiro vero waar sant sand tosi prawda pravda истина"
_FALSE = "false no falsch faux falso onwaar falskt falsk epätosi fałsz nepravda ложь"
_BOOLS = dict.fromkeys(_TRUE.split(), True) | dict.fromkeys(_FALSE.split(), False)
_NUMBER = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_WITH_DECIMAL_COMMA = re.compile(r"[-+]?[0-9]+,[0-9]+(?:[eE][-+]?[0-9]+)?")
_IN_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_DRESSED_NUMBER = re.compile(r"[-+(\s$€£¥]*\d[\d.,'\u2019\s]*[-)\s$€£¥%]*")
_NO_VALUE = re.compile(r"#[A-Z/0]+[!?]?|#+|nan|[-+]?inf(?:inity)?|null|n/?a|-", re.IGNORECASE)
_ID_AS_A_NUMBER = re.compile(r"[0-9](?:[.,][0-9]+)?E\+[0-9]{2,}|[0-9]+[.,]00?", re.IGNORECASE)
_AS_TEXT = "or put ' before it to keep it as text"


@dataclass(frozen=True)
class Exported(NewFeedback):
    """Is a row that `feedback list --csv` wrote, which names the key that sent it."""

    caller_id: str = ""


def read_value(text: str, *, may_have_decimal_comma: bool = False) -> Value:
    """Read a bool, a number or else a text, or raise Invalid. A leading ' marks a text."""
    if text.lstrip().startswith("'"):
        return text.lstrip()[1:]
    text = text.strip()
    if text.casefold() in _BOOLS:
        return _BOOLS[text.casefold()]
    if _NO_VALUE.fullmatch(text):
        raise _refusal(f"{quoted(text)} stands for no value; leave it out, {_AS_TEXT}")
    digits = unicodedata.normalize("NFKC", text).replace("\u2212", "-")
    is_ambiguous = may_have_decimal_comma and _IN_THOUSANDS.fullmatch(digits)
    if _NUMBER.fullmatch(digits) and not is_ambiguous:
        return float(digits)
    if may_have_decimal_comma and _WITH_DECIMAL_COMMA.fullmatch(digits) and not is_ambiguous:
        return float(digits.replace(",", "."))
    if _DRESSED_NUMBER.fullmatch(digits):
        advice = f"write it like 1234 or 0.5, with no other signs, {_AS_TEXT}"
        raise _refusal(f"{quoted(text)} could be read as more than one number; {advice}")
    return text


def value_cell(value: Value) -> object:
    """Return the cell that `read_value` reads as this value."""
    if not isinstance(value, str):
        return str(value).upper() if isinstance(value, bool) else value
    try:
        is_plain = read_value(value) == value
    except Invalid:
        is_plain = False
    return value if is_plain else f"'{value}"


def text_cell(text: str) -> str:
    """Return the cell that is read back as this text."""
    return f"'{text}" if _needs_a_mark(text) else text


def _needs_a_mark(text: str) -> bool:
    unmarked = text.lstrip("'")
    is_misread = FORMULA.match(unmarked) or _ID_AS_A_NUMBER.fullmatch(unmarked)
    return bool(is_misread) or unmarked != unmarked.strip()


def _text_in(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _needs_a_mark(cell) else cell.strip()


def read_csv(text: str) -> list[NewFeedback]:
    """Return the checked feedback in a file, or raise Invalid about its first faulty line."""
    lines = list(io.StringIO(text, newline=""))
    start, delimiter, header = _header(lines)
    items = []
    for line, cells in _rows(lines, start + 1, delimiter):
        if any(cell.strip() for cell in cells) and _names(cells) != header:
            try:
                items.append(_item(header, cells, delimiter))
            except Invalid as error:
                raise _refusal(f"line {line}: {error}") from None
    return items


def _names(cells: list[str]) -> list[str]:
    return [re.sub(r"[\s-]+", "_", cell.strip("\ufeff").strip().lower()) for cell in cells]


def _header(lines: list[str]) -> tuple[int, str, list[str]]:
    """Return the place of the line that names the columns, its delimiter, and the names."""
    for place, line in enumerate(lines[:_LINES_ABOVE_THE_HEADER]):
        for delimiter in ",;\t|":
            names = _names(next(csv.reader([line[:10_000]], delimiter=delimiter), []))
            if _REQUIRED <= set(names):
                if twice := [name for name in COLUMNS if names.count(name) > 1]:
                    raise _refusal(f"line {place + 1}: two columns are called {twice[0]}")
                return place, delimiter, names
    raise _refusal("no line at the top names the columns session_id, name and value")


def _rows(lines: list[str], start: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Give each row with the number of its first line."""
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    line = start + 1
    try:
        for cells in reader:
            yield line, cells
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise _refusal(f"line {line}: {error}; check its quotes") from None


def _item(header: list[str], cells: list[str], delimiter: str) -> NewFeedback:
    if any(cell.strip() for cell in cells[len(header) :]):
        raise _refusal(f"it has more cells than the header; put quotes around one with {delimiter}")
    row = dict.fromkeys(COLUMNS, "") | dict(zip(header, cells, strict=False))
    if _ID_AS_A_NUMBER.fullmatch(session_id := row["session_id"].strip()):
        raise _refusal(
            f"a spreadsheet has turned the id into {session_id}; format that column as text and"
            " fill it in again, or put ' before an id that really is written so"
        )
    # A file with commas between its cells comes from where they are no decimal mark.
    value = read_value(row["value"], may_have_decimal_comma=delimiter != ",")
    texts = {name: _text_in(row[name]) for name in ("session_id", "name", "note", "author")}
    item = NewFeedback(value=value, step=None, drawn=None, **texts)
    if step := row["step"].strip():
        number = read_value(step, may_have_decimal_comma=delimiter != ",")
        if not (isinstance(number, float) and number.is_integer()):
            raise _refusal(f"the step {quoted(step)} is not a step's number")
        item = replace(item, step=int(number))
    item.check()
    caller_id = _text_in(row.get("caller_id", ""))
    return Exported(**vars(item), caller_id=caller_id) if caller_id else item


def _refusal(message: str) -> Invalid:
    return Invalid("invalid_feedback", message)
