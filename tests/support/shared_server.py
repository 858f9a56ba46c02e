"""A server that many tests share, and that is paused while none of them runs."""

import signal
from pathlib import Path
from typing import ClassVar

from tests.support.commands import Process
from tests.support.common import descendants


class SharedServer(Process):
    """An idle server's chores take 3% of a core, which adds up to minutes over the whole suite."""

    running: ClassVar = []
    _is_paused = False

    def __enter__(self):
        self.running.append(self)
        return self

    def __exit__(self, *ending):
        self.running.remove(self)
        self.resume()
        super().__exit__(*ending)

    @property
    def started(self):
        self.resume()
        return super().started

    def pause_if_idle(self):
        """One that is at work is left alone, so that no deadline passes in the middle of a run."""
        family = [] if self._is_paused else [self.child.pid, *descendants(self.child.pid)]
        if family and not any(map(_is_at_work, family)):
            self.child.send_signal(signal.SIGSTOP)
            self._is_paused = True

    def resume(self):
        if self._is_paused:
            self.child.send_signal(signal.SIGCONT)
            self._is_paused = False


def _is_at_work(pid):
    try:
        threads = [path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/stat")]
    except OSError:  # It has just ended.
        return True
    return any(stat.rpartition(") ")[2][0] in "RD" for stat in threads)
