"""How many stacks are whole and right, and how soon they are drawn, beside perf with DWARF."""
import argparse
import contextlib
import io
import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import eu_stack
import recording
import servers

from .common import BINARY, ROOT, at_most

FOREVER = 'while :; do "$@"; done'
PYTHON_WORK = """
import json, re, sqlite3, threading, time, zlib
def work():
    database = sqlite3.connect(":memory:")
    while True:
        text = json.dumps([{"n": n, "s": str(n * n)} for n in range(2000)])
        sorted(re.findall(r"\\d+", text), key=lambda word: -int(word))
        database.execute("select length(?)", (zlib.compress(text.encode()),)).fetchall()
        time.sleep(0.002)
threading.Thread(target=work).start()
work()
"""
# perf cannot name a stripped program's _start, so the frame next to it is taken as proof.
PERF_ROOT = re.compile(r" (_start|__libc_start_main\w*|start_thread|_+clone3?|_dl_start\w*)\b")

Load = Callable[[], contextlib.AbstractContextManager[int]]


@contextlib.contextmanager
def served(server: Any, *options: str) -> Iterator[int]:
    with server() as running, servers.load(*running.benchmark, *options):
        time.sleep(1)
        yield running.pid


@contextlib.contextmanager
def python() -> Iterator[int]:
    with servers.load("/usr/bin/python3", "-c", PYTHON_WORK) as process:
        time.sleep(0.5)
        yield process.pid


@contextlib.contextmanager
def make(*options: str) -> Iterator[int]:
    """It waits for SIGCONT, since perf follows only the processes that start under its eyes."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, servers.load(
            "sh", "-c", f"kill -STOP $$; {FOREVER}", "sh", "make", "-B", "-C", ROOT, f"O={folder}",
            *options) as process:
        eu_stack.wait_for_state(process.pid, "T")
        yield process.pid


SERVERS: dict[str, Load] = {
    "redis": lambda: served(servers.redis, "-l", "-n", "20000"),
    "PostgreSQL": lambda: served(servers.postgresql, "-c", "4", "-T", "3600"),
    "nginx": lambda: served(servers.nginx, "-d", "1h"),
    "python3": python,
}


def family(pid: int) -> list[int]:
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text()
    return [pid, *map(int, children.split())]


def record(*args: object, **options: Any) -> Any:
    with contextlib.redirect_stdout(io.StringIO()):
        return recording.record(*args, **options)


def perf_record(pid: int, data: Path) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        ["perf", "record", "-q", "-N", "-e", "cpu-clock", "-F", "999", "--call-graph", "dwarf",
         "-o", str(data), "-p", ",".join(map(str, family(pid)))], stderr=subprocess.DEVNULL)


def perf_script(data: Path) -> bytes:
    """Without inlined frames, which would make perf many times slower."""
    return subprocess.run(["perf", "script", "--no-inline", "--max-stack", "1024", "-i", str(data)],
                          capture_output=True, check=True).stdout


def interrupt_after(process: subprocess.Popen[bytes], seconds: float) -> float:
    """Waits for the process to end, and returns when it was told to."""
    time.sleep(seconds)
    told = time.monotonic()
    process.send_signal(signal.SIGINT)
    process.wait()
    return told


def perf_whole_percent(pid: int, seconds: float, folder: Path) -> float:
    data = folder / f"perf-{pid}.data"
    perf = perf_record(pid, data)
    recording.wait_until(lambda: data.exists() and data.stat().st_size, "perf has started")
    time.sleep(1)
    os.kill(pid, signal.SIGCONT)
    interrupt_after(perf, seconds)
    samples = perf_script(data).decode(errors="replace").strip().split("\n\n")
    data.unlink()
    return 100 * sum(bool(PERF_ROOT.search(sample)) for sample in samples) / len(samples)


def whole_percent(pid: int, seconds: float, *mode: str) -> float:
    return 100 * float(recording.whole_share(record("-p", pid, "-d", seconds, *mode).folded))


def check_whole(seconds: float, folder: Path) -> bool:
    held = []
    print(f"{'Whole stacks, % of time':<26}off-CPU   on-CPU   perf on-CPU   target")
    loads: dict[str, Load] = dict(SERVERS)
    loads["make -j4"] = lambda: make("-j4")
    for name, load in loads.items():
        target = 99.5 if name in SERVERS else 98
        with load() as pid:
            perf = perf_whole_percent(pid, seconds, folder)
            off, on = whole_percent(pid, seconds), whole_percent(pid, seconds, "--on-cpu")
        held.append(min(off, on) >= target)
        print(f"{name:<26}{off:7.2f}  {on:7.2f}  {perf:12.2f}  {target:7}",
              "" if held[-1] else "MISSED", flush=True)
    return all(held)


def check_against_eu_stack(rounds: int) -> bool:
    frames, differences = 0, []
    for load in SERVERS.values():
        with load() as pid:
            for _ in range(rounds):
                time.sleep(0.1)
                count, different = eu_stack.compare(family(pid))
                frames += count
                differences += different
    for ours, truth in differences[:5]:
        print(f"ours:     {ours}\neu-stack: {truth}")
    return at_most(f"Stacks that differ from eu-stack's, over {frames} frames", len(differences), 0)


def check_time_to_svg(seconds: float, folder: Path) -> bool:
    with SERVERS["PostgreSQL"]() as pid:
        ours = subprocess.Popen([BINARY, "--on-cpu", "-p", str(pid), "-o", folder / "ours.svg"],
                                stderr=subprocess.DEVNULL)
        told = interrupt_after(ours, seconds)
        our_seconds = time.monotonic() - told
        told = interrupt_after(perf_record(pid, folder / "perf.data"), seconds)
        subprocess.run([BINARY, "render", "-o", folder / "perf.svg"], check=True,
                       input=perf_script(folder / "perf.data"), capture_output=True)
        perf_seconds = time.monotonic() - told
    print(f"From the end of {seconds} s of PostgreSQL to the SVG: {our_seconds:.2f} s; "
          f"perf, drawn by `render`: {perf_seconds:.2f} s")
    return ours.returncode == 0 and at_most("Share of perf's time",
                                            100 * our_seconds / perf_seconds, 10, "%")


def check_clang(seconds: float) -> bool:
    with make("CC=clang") as pid:
        os.kill(pid, signal.SIGCONT)
        done = record("-p", pid, "-d", seconds, "--on-cpu", under=["/usr/bin/time", "-f", "%M"])
    samples = done.saved.counter("samples")
    return all([at_most(f"Of {samples} samples of clang, those that need a copy",
                        100 * done.saved.counter("sample copies") / samples, 10, "%"),
                at_most("Memory on clang", int(done.stderr.split()[-1]) / 1024, 150, " MB")])


def run(args: argparse.Namespace) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        return all([check_whole(3 if args.quick else 10, Path(folder)),
                    check_against_eu_stack(3 if args.quick else 25),
                    check_time_to_svg(30, Path(folder)),
                    check_clang(12)])
