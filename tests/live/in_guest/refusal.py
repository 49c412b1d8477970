"""Starts a recording that must not start."""
import subprocess

from harness import BINARY


def refusal(*args, hiding=None):
    """The one line with which a recording is refused, perhaps with a folder of /sys hidden."""
    hide = f"mount -t tmpfs none {hiding}" if hiding else ""
    done = subprocess.run(["unshare", "--mount", "sh", "-ec", f'{hide}\nexec "$@"', "sh", BINARY,
                           "-f", "-d", "0.1", *map(str, args)], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "")
    (line,) = done.stderr.splitlines()
    return line
