"""Writes a JUnit XML report, which CI services show as a list of tests."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal
from xml.etree import ElementTree

from fleet.cli.output.terminal import safe


@dataclass(frozen=True)
class Entry:
    """Holds one test case. `trouble` is JUnit's word for what became of one that did not pass."""

    name: str
    trouble: Literal["failure", "error", "skipped"] | None = None
    message: str = ""
    seconds: float = 0.0
    output: str = ""


def junit_xml(suites: Mapping[str, list[Entry]]) -> bytes:
    """Return the report of these entries, which are given by the name of their suite."""
    everything = [entry for entries in suites.values() for entry in entries]
    root = ElementTree.Element("testsuites", _totals(everything), name="evalfleet")
    for name, entries in suites.items():
        suite = ElementTree.SubElement(root, "testsuite", _totals(entries), name=_text(name))
        for entry in entries:
            facts = {"classname": _text(name), "name": _text(entry.name)}
            case = ElementTree.SubElement(suite, "testcase", facts, time=f"{entry.seconds:.3f}")
            if entry.trouble:
                message = _text(entry.message)
                first_line = message.partition("\n")[0]
                ElementTree.SubElement(case, entry.trouble, message=first_line).text = message
            if entry.output:
                ElementTree.SubElement(case, "system-out").text = _text(entry.output)
    ElementTree.indent(root)
    document: bytes = ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)
    return document + b"\n"


def _totals(entries: Iterable[Entry]) -> dict[str, str]:
    troubles = [entry.trouble for entry in entries]
    return {
        "tests": str(len(troubles)),
        "failures": str(troubles.count("failure")),
        "errors": str(troubles.count("error")),
        "skipped": str(troubles.count("skipped")),
    }


def _text(text: str) -> str:
    """Show as escapes the characters that XML cannot hold, which ElementTree would let through."""
    return safe(text).replace("\ufffe", "\\ufffe").replace("\uffff", "\\uffff")
