"""CPUs that are offline, or come and go."""
import os
import time

import pytest

from recording import Recorder, record

CPU1 = "/sys/devices/system/cpu/cpu1/online"


@pytest.fixture(autouse=True)
def keep_affinity():
    before = os.sched_getaffinity(0)
    yield
    os.sched_setaffinity(0, before)


def test_a_cpu_offline_at_the_start(setting, spinner):
    setting(CPU1, 0)
    target = spinner(0)
    done = record("--wall", "-F", 200, "-p", target.pid, "-d", 1)
    assert done.saved.thread("sh").total_ns == done.saved.duration_ns
    assert done.saved.counter("samples") > 0
    assert "came online" not in done.stderr


@pytest.mark.parametrize("online_at_start", [0, 1])
def test_a_cpu_that_comes_online_is_sampled_and_the_gap_is_reported(
        setting, spawn, spinner, online_at_start):
    setting(CPU1, online_at_start)
    with Recorder("--on-cpu", "-F", 200, "--comm", "sh") as done:
        setting(CPU1, 0)
        setting(CPU1, 1)
        spinner(1)
        time.sleep(4)
    assert "CPU 1 came online" in done.stderr
    assert done.folded.having("sh", "__libc_start_main").total > 50, done.folded


def test_toggling_leaves_the_time_whole_and_the_run_ends_on_time(setting, spinner, reader):
    target = spinner("0,1")
    with Recorder("--wall", "-F", 200, "-p", f"{target.pid},{reader.pid}", "-d", 3,
                  interrupt=False) as done:
        toggles = 0
        while done.process.poll() is None and toggles < 6:
            setting(CPU1, toggles % 2)
            toggles += 1
    assert toggles >= 2
    assert done.saved.duration_ns == pytest.approx(3e9, rel=0.01)
    for name in "sh", "cat":
        assert done.saved.thread(name).total_ns == done.saved.duration_ns
        assert done.folded.having(name).total * 1000 == pytest.approx(3e9, rel=0.01)
