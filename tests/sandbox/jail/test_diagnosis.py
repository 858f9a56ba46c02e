import os
import subprocess
import sys

import pytest

from examples.launch import COMMAND
from sandbox.jail.diagnosis import diagnose
from tests.support.common import ROOT, cli, document, write_eval, write_lines

CLONE = "[E] clone(flags=CLONE_NEWNS|CLONE_NEWUSER) failed: Operation not permitted"
MOUNT = "[E] mount('/', '/', NULL, MS_REC|MS_PRIVATE, NULL): Permission denied"


@pytest.mark.parametrize(
    ("log", "settings", "cause", "cure"),
    [
        (CLONE, {"sys/user/max_user_namespaces": "0"}, "user namespaces", "max_user_namespaces="),
        (CLONE, {"sys/kernel/unprivileged_userns_clone": "0"}, "user namespaces", "clone=1"),
        (MOUNT, {"sys/kernel/apparmor_restrict_unprivileged_userns": "1"}, "AppArmor", "profile"),
        (MOUNT, {"self/attr/current": "docker-default (enforce)"}, "AppArmor", "container"),
        ("[F] something new", {}, "something new", "namespaces and seccomp"),
    ],
)
def test_cause_and_cure(tmp_path, monkeypatch, log, settings, cause, cure):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    for name, value in settings.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(value + "\n")
    found = diagnose(log, 255, tmp_path)
    assert cause in found.cause
    assert cure in found.cure


def test_a_missing_library_is_named_and_nothing_runs_outside_a_jail(tmp_path):
    nsjail = tmp_path / "nsjail"
    message = "nsjail: error while loading shared libraries: libnl-route-3.so.200: cannot open"
    nsjail.write_text(f"#!/bin/sh\necho '{message}' >&2\nexit 127\n")
    nsjail.chmod(0o755)
    env = os.environ | {"EVALFLEET_NSJAIL": str(nsjail)}
    doctor = cli("doctor", env=env)
    assert doctor.returncode == 3
    assert "apt-get install -y libnl-route-3-200" in doctor.stdout
    sessions = write_lines(tmp_path / "s.jsonl", [document()])
    run = cli("run", write_eval(tmp_path), "--sessions", sessions, "--json", env=env)
    assert (run.returncode, run.stdout) == (3, "")
    assert "libnl-route-3-200" in run.stderr


def ordinary(tmp_path, *command):
    drop = [sys.executable, ROOT / "tests/support/as_ordinary_user.py"] * (os.geteuid() == 0)
    return subprocess.run([*drop, *command], cwd=tmp_path, capture_output=True, text=True)


def test_the_jail_holds_for_an_ordinary_user(tmp_path):
    tests = ROOT / "tests/sandbox/jail/test_the_jail_alone.py"
    options = "-q", "-p", "no:cacheprovider", "-k", "not forged"
    done = ordinary(tmp_path, sys.executable, "-m", "pytest", tests, *options)
    assert done.returncode == 0, done.stdout + done.stderr
    doctor = ordinary(tmp_path, COMMAND, "doctor")
    assert (doctor.returncode, "use a user namespace" in doctor.stdout) == (0, True)


def test_forbidden_user_namespaces_are_named(tmp_path):
    """The limit is lowered within a user namespace of the test's own, not on the machine."""
    script = f"echo 0 > /proc/sys/user/max_user_namespaces && exec {COMMAND} doctor"
    inner = ["/usr/bin/unshare", "--map-current-user", "--keep-caps", "sh", "-c", script]
    done = ordinary(tmp_path, *inner)
    assert done.returncode == 3, done.stdout + done.stderr
    assert "sysctl -w user.max_user_namespaces" in done.stdout
