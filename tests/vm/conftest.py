"""The `guest` fixture: runs a shell script as root in a freshly booted QEMU guest.

    def test_it(guest):
        done = guest("6.1", "offcpu-flame -a -d 1 -o /out/a.folded", cpus=4, modules=["loop"])
        assert (done.out / "a.folded").read_text()

The options are those of scripts/vm. A boot costs about five seconds, so let a module-scoped
fixture run one script for several tests. Mark all but the essential with @pytest.mark.full.
"""
import functools
import os
import re
import subprocess
import warnings

import pytest

from harness import ROOT

# While the kernel patches its own code, as on attaching any hook, one of QEMU 7.2's CPUs can go on
# running the breakpoint that another has removed. That is an int3 oops; at a kprobe, the kernel
# steps to a copy of the instruction that it never made, at address 0. Linux 6.1 may instead
# return to the breakpoint for ever.
STALE_BREAKPOINT = re.compile(r"complained:\n(.*int3: |(?s:.*?)RIP: 0010:0x0\n(?s:.*?)"
                              r"Call Trace:\n.*<TASK>\n(.* \? .*\n)*.* __schedule\+)")


@functools.cache
def cross_build():
    subprocess.run(["make", "-s", f"-j{os.cpu_count()}", "-C", ROOT, "arm64"], check=True)


def run_guest(command):
    """Boots again after the emulator's fault. A hang may be that or ours, so two are a failure."""
    has_hung = False
    for _ in range(8):
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if done.returncode == 125 and STALE_BREAKPOINT.search(done.stderr):
            warnings.warn("the guest died of a stale breakpoint, a fault of the emulator")
        elif done.returncode == 125 and "vm: no result after" in done.stderr and not has_hung:
            warnings.warn("the guest hung, perhaps on a stale breakpoint of the emulator")
            has_hung = True
        else:
            break
    return done


@pytest.fixture(scope="session")
def guest(tmp_path_factory):
    def boot(kernel, script, *, status=0, modules=(), append=(), copy=(), **options):
        """Runs `bash -e`. The result has stdout, stderr, returncode, and out: a copy of /out."""
        if kernel.endswith("arm64"):
            cross_build()
        out = tmp_path_factory.mktemp("guest")
        pairs = [("out", out), *options.items()]
        for name, values in ("module", modules), ("append", append), ("copy", copy):
            pairs += [(name, value) for value in values]
        done = run_guest(
            [ROOT / "scripts/vm", kernel, *(f"--{name}={value}" for name, value in pairs),
             "--", "bash", "-e", "-c", script])
        assert status is None or done.returncode == status, done.stdout + done.stderr
        done.out = out
        return done
    return boot
