"""The open files of another process."""
import contextlib
import ctypes
import os
from collections.abc import Iterator
from pathlib import Path

SYS_PIDFD_GETFD = 438
LIBC = ctypes.CDLL(None, use_errno=True)


def find(pid: int, *kinds: str) -> list[int]:
    """Those whose link in /proc names one of the kinds, such as "socket" or "bpf-map"."""
    found = []
    with contextlib.suppress(OSError):
        for link in Path(f"/proc/{pid}/fd").iterdir():
            with contextlib.suppress(FileNotFoundError):
                if any(kind in os.readlink(link) for kind in kinds):
                    found.append(int(link.name))
    return found


@contextlib.contextmanager
def borrowed(pid: int, numbers: list[int]) -> Iterator[list[int]]:
    """Our own descriptors for the same files, which outlive the process."""
    with contextlib.ExitStack() as stack:
        process = os.pidfd_open(pid)
        stack.callback(os.close, process)
        copies = []
        for number in numbers:
            copy = LIBC.syscall(SYS_PIDFD_GETFD, process, number, 0)
            if copy < 0:
                raise OSError(ctypes.get_errno(), f"cannot borrow descriptor {number} of {pid}")
            stack.callback(os.close, copy)
            copies.append(copy)
        yield copies
