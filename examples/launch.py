"""Starts a real server or worker as a child process, for the demo, benchmarks and tests."""

import json
import os
import secrets
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, Self

import evalfleet

COMMAND = str(Path(sys.executable).with_name("evalfleet"))
SECRET_KEY = secrets.token_hex(32)  # for the servers on PostgreSQL that this process starts
_ANY_PORT = "127.0.0.1:0"


class Process:
    """Listens on free loopback ports unless `flags` name others. Its log goes into `folder`."""

    popen = subprocess.Popen

    def __init__(
        self,
        folder: Path,
        *flags: str,
        role: str = "serve",
        env: dict[str, str] | None = None,
        command: tuple[str, ...] = (COMMAND,),
    ) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        addresses = ["--data", str(folder / "data"), "--grpc", _ANY_PORT, "--http", _ANY_PORT]
        self.log_path = folder / f"{role}-{time.time_ns()}.log"
        self._env = {k: v for k, v in os.environ.items() if not k.startswith("EVALFLEET_")}
        if "--database-url" in flags:
            self._env["EVALFLEET_SECRET_KEY"] = SECRET_KEY
        self._env |= {k: v for k, v in os.environ.items() if k == "EVALFLEET_NSJAIL"} | (env or {})
        with self.log_path.open("w") as log:
            self.child = self.popen(
                [*command, role, *(addresses if role == "serve" else []), *flags],
                env=self._env,
                cwd=folder,
                stderr=log,
            )
        self._started: dict[str, Any] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.child.terminate()
        try:
            self.child.wait(40)
        finally:
            self.child.kill()

    def log(self) -> list[dict[str, Any]]:
        """Return the JSON lines that the process has logged so far."""
        lines = self.log_path.read_text().splitlines()
        return [json.loads(line) for line in lines if line.startswith("{") and line.endswith("}")]

    @property
    def started(self) -> dict[str, Any]:
        """Wait for the log line that gives its addresses, and return it."""
        while not self._started:
            exited = self.child.poll() is not None
            self._started = next((row for row in self.log() if row["message"] == "started"), {})
            if exited and not self._started:
                raise RuntimeError(self.log_path.read_text())
            time.sleep(0.02)
        return self._started

    @property
    def key(self) -> str:
        """Return the operator's key."""
        given = self._env.get("EVALFLEET_ADMIN_KEY")
        return given or Path(self.started["key_file"]).read_text().strip()

    @property
    def client_env(self) -> dict[str, str]:
        """Return the environment in which the command calls this server as its operator."""
        return self._env | {"EVALFLEET_SERVER": self.started["grpc"], "EVALFLEET_TOKEN": self.key}

    def client(self, key: str | None = None) -> evalfleet.Client:
        """Return a client of this server, with the operator's key unless another is given."""
        return evalfleet.Client(self.started["grpc"], key or self.key)
