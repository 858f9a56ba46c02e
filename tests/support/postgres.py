"""A PostgreSQL of the tests' own, on a private socket."""

import os
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg

# The tests crash PostgreSQL but never the machine, so nothing needs to reach the disk.
_SETTINGS = "listen_addresses=''", "max_connections=300", "fsync=off", "full_page_writes=off"


def find_binaries():
    on_path = shutil.which("initdb")
    found = [Path(on_path)] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return found[-1].parent if found else None


class Postgres:
    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="evalfleet-pg-"))
        self._user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        if self._user:
            shutil.chown(self.folder, self._user)
        self._run("initdb", "--username=test", "--auth=trust", "--encoding=UTF8", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        if (self.folder / "data/postmaster.pid").exists():
            self.crash()
        shutil.rmtree(self.folder)

    def start(self):
        options = " -c ".join([f"-k {self.folder}", *_SETTINGS])
        self._run("pg_ctl", "start", "--wait", "--log=log", f"--options={options}")

    def crash(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def new_database(self):
        name = f"db_{uuid.uuid4().hex}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def _url(self, name):
        return f"postgresql://test@/{name}?host={self.folder}"

    def _run(self, program, *arguments):
        command = [find_binaries() / program, f"--pgdata={self.folder}/data", *arguments]
        env = os.environ | {"LC_ALL": "C"}
        subprocess.run(
            command,
            user=self._user,
            cwd=self.folder,
            env=env,
            check=True,
            stdout=subprocess.DEVNULL,
        )
