"""A network with only loopback in it.

Nimbus, supervisors and workers listen on every interface, and no setting changes that. Nimbus runs
any jar that it is sent.
"""

import fcntl
import os
import socket
import struct
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from harness.errors import ExampleError

UNSHARE = ["unshare", "--user", "--map-root-user", "--net"]
INSIDE = "TOPN_HAS_OWN_NETWORK"
SIOCSIFFLAGS, IFF_UP = 0x8914, 1


def enter(module: str) -> None:
    """Starts this program again in a network namespace of its own, and returns only there."""
    if os.environ.get(INSIDE) == str(os.getpid()):
        with socket.socket() as s:
            fcntl.ioctl(s, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
        return
    with suppress(OSError, subprocess.CalledProcessError):
        subprocess.run([*UNSHARE, "true"], check=True, capture_output=True)
        command = [*UNSHARE, sys.executable, "-m", module, *sys.argv[1:]]
        os.execvpe(command[0], command, {**os.environ, INSIDE: str(os.getpid())})
    raise ExampleError(
        f"`{' '.join(UNSHARE)}` does not work here, and without it Storm listens on every"
        " interface, where anyone could run code as you; if nobody can reach this machine,"
        " give ARGS=--every-interface"
    )


def sent_bytes() -> int | None:
    """Returns what the kernel has carried on loopback, if that is ours alone."""
    if INSIDE in os.environ:
        for line in Path("/proc/self/net/dev").read_text().splitlines():
            name, _, counts = line.partition(":")
            if name.strip() == "lo":
                return int(counts.split()[0])
    return None
