"""Over the budget, each site still has its exact time, count and histogram."""
import json
import re
import signal
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from pytest import approx

from devices import loop_device
from harness import BINARY, Folded, run
from recording import LAST_CPU, Recorder, record
from saved import Saved
from scheduler import favour

ALONE = ("usual", "brief", "rare")
SMALL_BUDGET = ("--budget", "0.4")  # enough for each site's first stack, also on a slow machine


def play(program):
    """By function: how often it fell asleep, and its nanoseconds off the CPU."""
    print(file=program.stdin)
    return {name: (int(sleeps), int(ns)) for name, sleeps, ns in map(str.split, program.stdout)}


def sleeps(saved, *names):
    return [sample for sample in saved.samples
            if sample.reason == "sleep" and {*names} & {*sample.frames}]


def assert_counts_are_exact(saved, truth):
    """A wake-up that overtakes its thread's switch leaves the kernel a sleep to count, us none."""
    for names in (*zip(ALONE), ("left", "right")):
        assert sum(sample.count for sample in sleeps(saved, *names)) == \
            approx(sum(truth[name][0] for name in names), rel=0.01), names


@pytest.fixture
def sleepers(workload, spawn):
    def start(waits=1500):
        program = spawn("taskset", "-c", LAST_CPU, workload("many_sites"), 12, waits)
        favour(program.pid)
        return program
    return start


@pytest.mark.parametrize("options", [[], ["--all-hooks"]], ids=["default", "all hooks"])
def test_a_site_has_its_time_count_and_histogram_from_few_stacks(sleepers, options):
    program = sleepers()
    with Recorder("-p", program.pid, *SMALL_BUDGET, *options, interrupt=False) as done:
        truth = play(program)
    saved = done.saved
    assert saved.counter("map entries") < sum(count for count, _ in truth.values()) / 8
    assert_counts_are_exact(saved, truth)
    for name in ALONE:
        assert done.folded.having(name).total * 1000 == approx(truth[name][1], rel=0.06), name
        assert all(sum(sample.latency) == sample.count for sample in sleeps(saved, name))
    # It sleeps 820 to 2,460 us, so an eighth is under 1,024 and a quarter over 2,048.
    buckets = sum((Counter(dict(enumerate(sample.latency))) for sample in sleeps(saved, "usual")),
                  Counter())
    assert [buckets[bucket] / buckets.total() for bucket in (9, 10, 11)] == \
        approx([0.125, 0.625, 0.25], abs=0.05)
    assert sum(thread.iowait_ns for thread in saved.threads) < 0.01 * truth["usual"][1]
    assert saved.counter("blocked at no site ns") < 0.02 * sum(ns for _, ns in truth.values())


def test_callers_that_share_a_site_are_estimates_with_error_bars(sleepers, tmp_path):
    program = sleepers(3000)
    with Recorder("-p", program.pid, "-o", tmp_path / "a.pb.gz", interrupt=False) as done:
        truth = play(program)
    report = json.loads(run("render", tmp_path / "a.pb.gz", "--format", "json").stdout)
    errors = {row["name"]: row.get("total_error") for row in report["functions_by_total"]}
    for name in "left", "right":
        assert sum(sample.estimated for sample in sleeps(done.saved, name)) > 0
        drawn_ns = done.folded.having(name).total * 1000
        assert abs(drawn_ns - truth[name][1]) < 2.5 * errors[name] + 0.05 * drawn_ns
    assert not any(sample.estimated for sample in sleeps(done.saved, "usual"))


def test_waits_without_a_stack_still_count_as_io_wait(tmp_path):
    with loop_device(tmp_path / "image") as disk:
        saved = record(*SMALL_BUDGET, "--", "dd", f"if={disk}", "of=/dev/null", "bs=512",
                       "count=10000", "iflag=direct").saved
    (reader,) = saved.threads
    assert saved.counter("map entries") < reader.switches / 8
    assert reader.iowait_ns == approx(reader.blocked_ns, rel=0.05)


def preemptions(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.search(r"nonvoluntary_ctxt_switches:\s+(\d+)", status)[1])


def test_preemptions_at_any_instruction_have_an_exact_count_and_estimated_stacks(sleepers, spawn):
    program = sleepers()
    spinner = spawn("taskset", "-c", LAST_CPU, "sh", "-c",
                    "echo ready; read _; while :; do :; done")
    with Recorder("-p", spinner.pid, *SMALL_BUDGET) as done:
        before = preemptions(spinner.pid)
        print(file=spinner.stdin)
        play(program)
        spinner.send_signal(signal.SIGSTOP)
        count = preemptions(spinner.pid) - before
    samples = [sample for sample in done.saved.samples if sample.reason == "preempted"]
    assert done.saved.counter("map entries") < count / 8
    assert sum(sample.count for sample in samples) == approx(count, rel=0.002, abs=5)
    assert sum(sample.estimated for sample in samples) > 0
    assert done.folded.having("[preempted]").share("[no stack]") < 0.01


def test_counts_stay_exact_across_windows(sleepers, tmp_path):
    program = sleepers(2500)
    # Each window needs a first stack for each site.
    command = ["-p", str(program.pid), "--every", "1s", "--budget", "4"]
    with subprocess.Popen([BINARY, *command, "-o", tmp_path / "%M%S.pb.gz"],
                          stderr=subprocess.PIPE, text=True) as recorder:
        assert "Recording" in recorder.stderr.readline()
        truth = play(program)
        print(recorder.stderr.read())
    files = sorted(tmp_path.iterdir())
    assert len(files) >= 3
    run("render", *files, "-o", tmp_path / "all.pb.gz")
    assert_counts_are_exact(Saved(tmp_path / "all.pb.gz"), truth)


def test_a_range_of_time_has_its_part_of_a_site(sleepers, tmp_path):
    """Stacks get rarer as a site becomes known, so they cannot be what dates its time."""
    program = sleepers(2500)
    with Recorder("-p", program.pid, *SMALL_BUDGET, "-o", tmp_path / "a.pb.gz", interrupt=False):
        play(program)
    for start in 1, 2:
        part = run("render", tmp_path / "a.pb.gz", "--time", f"{start},{start + 0.5}", "-f")
        folded = Folded.parse(part.stdout)
        assert folded.having("brief").total / folded.having("usual").total == \
            approx(0.3 * 400 / (0.6 * 1640), rel=0.25)


def test_with_exact_one_user_stack_keeps_its_two_kernel_stacks(workload):
    saved = record("--exact", "--", workload("two_paths"), 1000).saved
    counts = Counter()
    for sample in saved.samples:
        if "take" in sample.frames and sample.reason not in ("run queue", "preempted"):
            counts["timerfd" if any("timerfd" in name for name in sample.frames) else "other"] += \
                sample.count
    assert dict(counts) == approx({"timerfd": 1000, "other": 1000}, rel=0.1)
