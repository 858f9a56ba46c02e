"""Runs the commands of a page of the manual in bash, as a reader would type them.

Every `sh` block runs, in order and in one folder, and keeps the variables of the blocks before it.
A `text` or `markdown` block must be part of what the block before it printed, apart from a line
that is only `…`, which stands for any lines. A comment on the line above a block, which readers do
not see, changes that:

    <!-- not run: it installs -->    The block is passed over, for that reason.
    <!-- exits 1 -->                 The block is one command, which ends with that status.
    <!-- file: tone.toml -->         The block is saved under that name.
    <!-- first: COMMANDS -->         These do what the page tells its reader to do by hand.
"""

import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from tests.support.common import ROOT, cli

_BLOCK = re.compile(r"^(?: *<!-- ([^\n]*) -->\n)?( *)```(\w*)\n(.*?)^ *```$", re.M | re.S)

# `evalfleet` is a function that has the test run the command, so that it can be forked.
_PRELUDE = r"""
set -ae
. "$STATE/variables"
trap 'export -p > "$STATE/variables"' EXIT
evalfleet() {{
  printf '%s\0' "$@" > "$STATE/arguments"
  env -0 > "$STATE/environment"
  echo >&{ask}
  read -u {answers} status
  cat "$STATE/stdout"
  cat "$STATE/stderr" >&2
  return "$status"
}}
"""


@dataclass(frozen=True)
class Block:
    mark: str
    language: str
    text: str


def blocks_of(page):
    return [
        Block(mark, language, re.sub(f"(?m)^{indent}", "", text))
        for mark, indent, language, text in _BLOCK.findall(page.read_text())
    ]


def prose_of(page):
    """The page without its blocks of code."""
    return _BLOCK.sub("", page.read_text())


class Reader:
    """Follows pages in a folder that, like a checkout, has `examples`."""

    def __init__(self, folder, env):
        self.folder, self._state = folder / "checkout", folder / "state"
        self.folder.mkdir()
        self._state.mkdir()
        (self.folder / "examples").symlink_to(ROOT / "examples")
        (self._state / "variables").touch()
        path = f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"
        self._env = env | {"PATH": path, "STATE": str(self._state)}
        self.commands = []

    def follow(self, page):
        """Returns all that the commands printed."""
        printed = []
        for block in blocks_of(page):
            match block.mark.split(maxsplit=1):
                case ["not", reason]:
                    assert re.fullmatch(r"run: \w.+", reason), block.mark
                case ["file:", name]:
                    (self.folder / name).write_text(block.text)
                case ["exits", status]:
                    assert block.text.replace("\\\n", "").count("\n") == 1, block.text
                    printed.append(self._run(block.text, int(status)))
                case ["first:", commands]:
                    self._run(commands)
                    printed.append(self._run(block.text))
                case [] if block.language == "sh":
                    printed.append(self._run(block.text))
                case [] if block.language in ("text", "markdown"):
                    parts = map(re.escape, re.split(r"(?m)^…\n", block.text.rstrip()))
                    assert re.search(".*".join(parts), printed[-1], re.S), printed[-1]
                case other:
                    assert not other, f"unknown mark: {block.mark}"
        return "".join(printed)

    def _run(self, script, status=0):
        (asked, ask), (answers, answer) = os.pipe(), os.pipe()
        log = self._state / "printed"
        with log.open("w") as output:
            shell = subprocess.Popen(
                ["bash", "-c", _PRELUDE.format(ask=ask, answers=answers) + script],
                cwd=self.folder,
                env=self._env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                pass_fds=[ask, answers],
            )
        os.close(ask)
        os.close(answers)
        with shell, open(asked) as questions, open(answer, "w") as reply:
            for _ in questions:
                print(self._evalfleet(), file=reply, flush=True)
        assert shell.returncode == status, script + log.read_text()
        return log.read_text()

    def _evalfleet(self):
        arguments, variables = (
            (self._state / name).read_text().split("\0")[:-1]
            for name in ("arguments", "environment")
        )
        env = dict(variable.split("=", 1) for variable in variables)
        assert arguments[0] not in ("serve", "worker"), "mark it as not run"
        assert env["EVALFLEET_SERVER"] == self._env["EVALFLEET_SERVER"], "only the test's server"
        done = cli(*arguments, env=env, cwd=env["PWD"])
        (self._state / "stdout").write_text(done.stdout)
        (self._state / "stderr").write_text(done.stderr)
        self.commands.append(arguments[0])
        return done.returncode
