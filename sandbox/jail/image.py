"""What a jail's root holds: this interpreter's libraries, and the guest as one bytecode file."""

import importlib.util
import marshal
import os
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

from nsjail import MountPt

import sandbox.guest

PREFIX = "/python"
GUEST = "/guest.pyc"
# Each imports only earlier ones.
_GUEST_MODULES = ("results", "skips", "session", "functions", "evaluate", "main")
_BOOT = """
import marshal, sys
for name, code in {modules!r}:
    module = sys.modules[name] = type(sys)(name)
    exec(marshal.loads(code), vars(module))
module.main()
"""


def interpreter() -> str:
    """Return the real path of this Python, outside any virtual environment."""
    return os.path.realpath(sys._base_executable)  # type: ignore[attr-defined, no-any-return]


def mounts() -> list[MountPt]:
    """Return a jail's mounts: the standard library, shared libraries and the guest's bytecode."""
    stdlib = Path(sysconfig.get_path("stdlib"))
    inside = f"{PREFIX}/{sys.platlibdir}/{stdlib.name}"
    binds = {inside: str(stdlib), **_shared_libraries()}
    points = [
        MountPt(src=source, dst=target, is_bind=True, nosuid=True, nodev=True)
        for target, source in binds.items()
    ]
    if (stdlib / "site-packages").is_dir():
        points.append(MountPt(dst=f"{inside}/site-packages", fstype="tmpfs", is_dir=True))
    return [*points, MountPt(src_content=_guest_bytecode(), dst=GUEST)]


def _shared_libraries() -> dict[str, str]:
    """Return host files by their place in the jail, as the dynamic loader lists them."""
    listing = subprocess.run(
        [interpreter()],
        env=os.environ | {"LD_TRACE_LOADED_OBJECTS": "1"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    ).stdout
    libraries = {}
    for name, path in re.findall(r"^\t(?:(\S+) => )?(/.*) \(0x", listing, re.MULTILINE):
        is_loader = Path(path).name.startswith("ld-")
        target = (name or path) if is_loader else f"{PREFIX}/lib/{Path(name or path).name}"
        libraries[target] = path
    return libraries


def _guest_bytecode() -> bytes:
    folder = Path(sandbox.guest.__file__).parent
    modules = [
        (f"sandbox.guest.{name}", _compiled((folder / f"{name}.py").read_bytes(), name))
        for name in _GUEST_MODULES
    ]
    header = importlib.util.MAGIC_NUMBER + bytes(12)
    return header + _compiled(_BOOT.format(modules=modules), "boot")


def _compiled(source: str | bytes, name: str) -> bytes:
    return marshal.dumps(compile(source, name, "exec", dont_inherit=True, optimize=2))
