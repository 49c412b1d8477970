"""Cost of one --on-cpu sample, above a cpu-clock event that records nothing."""
import argparse
import functools
import statistics
import subprocess
import tempfile
from pathlib import Path

from benchmarks import tracers
from benchmarks.common import added, at_most, interleave, spread
from recording import LAST_CPU, Workshop, running

HZ = 10_000
STEPS = 30_000_000
BURSTS = 9


def burst_ns(cruncher: "subprocess.Popen[str]") -> int:
    assert cruncher.stdin and cruncher.stdout
    print(file=cruncher.stdin)
    return int(cruncher.stdout.readline())


def elapsed_ns(cruncher: "subprocess.Popen[str]", command: tracers.Command | None) -> float:
    with tracers.attached(command, cruncher.pid) as tracer:
        tracer_ns = tracers.cpu_clock(tracer)
        burst_ns(cruncher)
        before_ns = tracer_ns()
        median_ns = statistics.median(burst_ns(cruncher) for _ in range(BURSTS))
        return median_ns + (tracer_ns() - before_ns) / BURSTS


def run(args: argparse.Namespace) -> bool:
    tracers.build()
    commands = {"alone": None, "bare cpu-clock": tracers.bare_clock(HZ),
                "offcpu-flame": tracers.ours("--on-cpu", "-F", str(HZ))}
    with tempfile.TemporaryDirectory() as folder, running(
            "taskset", "-c", LAST_CPU, Workshop(Path(folder)).build("cruncher"), STEPS) as cruncher:
        results = interleave({name: functools.partial(elapsed_ns, cruncher, command)
                              for name, command in commands.items()}, 3 if args.quick else 11)
    # The clock ticks through the stretched time, so that gives the number of samples.
    per_sample_us = {name: [extra / (total * HZ / 1e9) / 1000
                            for extra, total in zip(added(results, name), results[name])]
                     for name in ("bare cpu-clock", "offcpu-flame")}
    for name, values in per_sample_us.items():
        print(f"  {name:16} {spread(values)} us a sample at {HZ} Hz")
    above = added(per_sample_us, "offcpu-flame", "bare cpu-clock")
    return at_most("above the bare event", statistics.median(above), 8, " us")
