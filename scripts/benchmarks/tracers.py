"""The tracers that are compared, each attached to one process for the length of a `with`."""
import contextlib
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.common import BINARY, ROOT

BASELINE = ROOT / "build" / "benchmarks" / "baseline"
SETTLE_SECONDS = 0.2

BPFTRACE = """
tracepoint:sched:sched_switch {
  if (pid == %d) { @since[tid] = nsecs; @kernel[tid] = kstack; @user[tid] = ustack; }
  $since = @since[args->next_pid];
  if ($since) {
    @us[@kernel[args->next_pid], @user[args->next_pid], args->next_comm] =
        sum((nsecs - $since) / 1000);
    delete(@since[args->next_pid]);
  }
}"""
# These two find tracepoints in tracefs, which need not be mounted.
WITH_TRACEFS = ["unshare", "-m", "sh", "-c", "mount -t debugfs none /sys/kernel/debug; "
                'mount -t tracefs none /sys/kernel/tracing; exec "$@"', "sh"]

Command = Callable[[int], list[str]]


def ours(*options: str) -> Command:
    return lambda pid: [str(BINARY), "-p", str(pid), "-o", "out.pb.gz", *options]


def offcputime(pid: int) -> list[str]:
    return ["offcputime", "-p", str(pid)]


def bpftrace(pid: int) -> list[str]:
    return [*WITH_TRACEFS, "bpftrace", "-e", BPFTRACE % pid]


def perf(call_graph: str) -> Command:
    return lambda pid: [*WITH_TRACEFS, "perf", "record", "-e", "sched:sched_switch", "-B", "-N",
                        "--call-graph", call_graph, "-p", str(pid), "-o", "perf.data"]


def empty_hooks(_: int) -> list[str]:
    return [str(BASELINE), "hooks", f"{BASELINE}.bpf.o"]


def bare_clock(hz: int) -> Command:
    return lambda _: [str(BASELINE), "clock", str(hz)]


def build() -> None:
    subprocess.run(["make", "-s", "-C", str(ROOT), "all", "baseline"], check=True)


def cpu_ns(*pids: int) -> int:
    return sum(int(path.read_text().split()[0]) for pid in pids
               for path in Path(f"/proc/{pid}/task").glob("*/schedstat"))


def has_hooks(pid: int) -> bool:
    with contextlib.suppress(OSError):
        return any(kind in os.readlink(fd) for fd in Path(f"/proc/{pid}/fd").iterdir()
                   for kind in ("bpf_link", "perf_event"))
    return False


@contextlib.contextmanager
def attached(command: Command | None, pid: int) -> Iterator[Callable[[], int]]:
    """Yields a function that gives the tracer's own CPU time so far, in nanoseconds."""
    if not command:
        time.sleep(SETTLE_SECONDS)
        yield lambda: 0
        return
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as log, \
            subprocess.Popen(command(pid), cwd=folder, stdout=subprocess.DEVNULL,
                             stderr=log) as tracer:
        try:
            while tracer.poll() is None and not has_hooks(tracer.pid):
                time.sleep(0.02)
            time.sleep(SETTLE_SECONDS)
            yield lambda: cpu_ns(tracer.pid)
            if tracer.poll() is not None:
                log.seek(0)
                raise RuntimeError(f"{command(pid)} ended early: {log.read().decode()}")
        finally:
            tracer.send_signal(signal.SIGKILL)
