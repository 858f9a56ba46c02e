"""Try real frameworks against a real server, and say of each fact: right, unknown or wrong.

It exits 1 if a fact is wrong, or if an agent did not follow its script.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from compatibility.frameworks import FRAMEWORKS
from compatibility.installing import install


def leave_the_network() -> None:
    """Give this process, and all that it starts, a network with nothing but loopback.

    Only a process with one thread may do so, so it must come before gRPC is imported.
    """
    user, group = os.getuid(), os.getgid()
    os.unshare(os.CLONE_NEWNET | (os.CLONE_NEWUSER if user else 0))
    if user:
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"0 {user} 1")
        Path("/proc/self/gid_map").write_text(f"0 {group} 1")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)


def main() -> int:
    known = {framework.name: framework for framework in FRAMEWORKS}
    cache_home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    parser = argparse.ArgumentParser("make compatibility ARGS=", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: {', '.join(known)}")
    parser.add_argument(
        "--cache",
        type=Path,
        default=cache_home / "evalfleet-compatibility",
        help="where environments and runs are kept (default: %(default)s)",
    )
    parser.add_argument("--no-install", action="store_true", help="keep the installed releases")
    parser.add_argument(
        "--again", action="store_true", help="judge the kept runs, and run no agent"
    )
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in known]:
        parser.error(f"no framework is called {unknown[0]}; there are {', '.join(known)}")
    chosen = [known[name] for name in dict.fromkeys(options.names or known)]
    cache = options.cache.resolve()
    if not (options.no_install or options.again):
        for framework in chosen:
            print(f"Installing {framework.name}", file=sys.stderr)
            install(framework, cache)
    leave_the_network()
    from compatibility.trial import try_all

    return 0 if try_all(chosen, cache, again=options.again) else 1


if __name__ == "__main__":
    sys.exit(main())
