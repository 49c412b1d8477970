"""`hist syscall` against strace and against a program that knows what it did."""
import json
import re
import subprocess
from pathlib import Path

import pytest

from harness import need, run
from hist_run import report, watching
from histograms import buckets, by, lost, text_buckets
from recording import wait_until_asleep

MS = 1_000_000
BUILD_32_BIT = ("-m32", "-idirafter", "/usr/include/x86_64-linux-gnu")


@pytest.fixture
def caller(workload, spawn):
    process = spawn(workload("known_calls"))
    process.helper = int(process.stdout.readline())
    wait_until_asleep(process.pid)
    return process


def one_round(caller):
    """Returns the time of the ten naps."""
    caller.stdin.write("\n")
    naps_ns = int(caller.stdout.readline())
    wait_until_asleep(caller.pid)
    return naps_ns


def strace_counts(folder, *command):
    need("strace")
    table = folder / "strace"
    subprocess.run(["strace", "-f", "-c", "-U", "name,calls,errors", "-o", table, *command],
                   check=True, capture_output=True)
    rows = re.findall(r"^(\w+) +(\d+) *(\d*)$", table.read_text(), re.MULTILINE)
    counts = {}
    for name, calls, errors in rows:  # a second table holds the 32-bit calls
        before = counts.get(name, (0, 0))
        counts[name] = (before[0] + int(calls), before[1] + int(errors or 0))
    del counts["total"]
    return counts


@pytest.mark.parametrize("flags", [(), BUILD_32_BIT], ids=["native", "32-bit"])
def test_calls_and_errors_are_those_of_strace(workload, tmp_path, flags):
    if flags and not Path("/usr/lib32/libc.so").exists():
        pytest.skip("there is no 32-bit C library to build with")
    command = ["/usr/bin/env", workload("known_calls", *flags), "once"]  # with an exec on the way
    try:
        subprocess.run(command[1:], check=True)
    except OSError:
        pytest.skip("this kernel runs no 32-bit programs")
    found = report("syscall", "--", *command)
    assert {call["name"]: (call["count"], call["errors"]) for call in found["syscalls"]} \
        == strace_counts(tmp_path, *command)
    assert not any(found["not_counted"].values())


def test_a_child_returning_from_fork_is_no_call():
    found = report("syscall", "--", "sh", "-c", "(:); (:); (:); :")
    assert by("name", found["syscalls"])["clone"]["count"] == 3
    assert found["not_counted"]["no_start"] == 0


def test_time_is_split_into_on_and_off_the_cpu(caller):
    with watching("syscall", "--json", "-p", caller.pid) as hist:
        naps_ns = one_round(caller)
    [found] = hist.reports
    calls = by("name", found["syscalls"])
    naps, copies = calls["clock_nanosleep"], calls["pread64"]
    assert naps["count"] == 10 and 200 * MS <= naps["total_ns"] <= naps_ns
    assert naps["off_cpu_ns"] > 0.8 * naps["total_ns"]
    assert copies["on_cpu_ns"] > 100 * 2 ** 20 / 1000  # nothing clears a terabyte a second
    assert naps["on_cpu_ns"] + naps["off_cpu_ns"] == naps["total_ns"]
    assert (calls["dup"]["count"], calls["dup"]["errors"]) == (70, 50)
    # Each of the two threads was in a call at the start, and is in another at the end.
    assert found["not_counted"]["no_start"] == found["not_counted"]["unfinished"] == 2


def test_threads_are_chosen_and_told_apart(caller):
    only = ("syscall", "--json", "--syscall", "getppid")
    with watching(*only, "-L", "-p", caller.pid) as both, \
            watching(*only, "-P", "-p", caller.pid) as summed, \
            watching(*only, "-t", caller.helper) as helper:
        one_round(caller)
    assert {tid: sum(buckets(histogram).values()) for tid, histogram
            in by("tid", both.reports[0]["histograms"]).items()} \
        == {caller.pid: 1000, caller.helper: 300}
    assert [(entry["pid"], entry["comm"], entry["count"])
            for entry in summed.reports[0]["histograms"]] == [(caller.pid, "known_calls", 1300)]
    assert helper.reports[0]["count"] == 300


def test_the_text_has_the_histogram_the_table_and_inert_names(caller):
    with watching("syscall", "--syscall", "getppid", "-L", "-T", "-p", caller.pid) as hist:
        one_round(caller)
    assert re.match(r"\n\d\d:\d\d:\d\d\ntid = ", hist.stdout)
    assert f"tid = {caller.helper} <b> [2J?\"\n" in hist.stdout
    assert sum(text_buckets(hist.stdout).values()) == 1300
    assert re.search(r"^100.0% +300 +0 .* getppid$", hist.stdout, re.MULTILINE)


def test_no_call_falls_between_intervals():
    done = run("hist", "syscall", "--json", "--syscall", "write", "20ms", "--",
               "dd", "if=/dev/zero", "of=/dev/null", "bs=1", "count=200000", "status=none")
    reports = [json.loads(line) for line in done.stdout.splitlines()]
    assert len(reports) > 1 and sum(entry["count"] for entry in reports) == 200000


def test_what_a_full_table_loses_is_counted(workload):
    command = ("--", workload("known_calls"), "once")
    done = run("hist", "syscall", "--json", "--max-entries", 3, *command)
    found = json.loads(done.stdout)
    assert lost(found) > 0
    assert found["count"] + lost(found) == report("syscall", *command)["count"]
    assert f"{lost(found)} calls" in done.stderr and "raise --max-entries" in done.stderr
