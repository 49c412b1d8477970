"""Choosing stacks and frames, on folded lines as a recording writes them."""
import json
import re

import pytest
from harness import Folded, run

WALL = """\
app;[no stack];[other] 1
app;[truncated];poll;do_poll_[k];[poll] 20
app;main;lock;futex_[k];[lock];--;wake_[k];unlock;main;holder 300
app;main;spin 4000
app;main;spin;[run queue] 50000
"""


def fold(*args, text=WALL):
    return run("render", "-f", *args, input=text).stdout


def test_our_own_lines_come_back_unchanged():
    assert fold() == WALL
    assert fold("--delimited", text=fold("--delimited")) == fold("--delimited")


@pytest.mark.parametrize("args, total", [
    (["--only", "lock,run-queue"], 50300),
    (["--only", "lock", "--only", "poll"], 320),
    (["--hide", "poll,run-queue"], 4301),
    (["--match", "^(poll|lock)$"], 320),
    (["--match", "holder", "--match", "do_poll"], 320),
    (["--match", "futex", "-U"], 300),
    (["--exclude", "spin"], 321),
    (["--match", "main", "--exclude", r"\[lock", "--hide", "run-queue"], 4000),
])
def test_filters_keep(args, total):
    assert Folded.parse(fold(*args)).total == total


def test_user_only_keeps_reasons_and_markers():
    assert fold("-U").splitlines()[:3] == [
        "app;[no stack];[other] 1", "app;[truncated];poll;[poll] 20",
        "app;main;lock;[lock];--;unlock;main;holder 300"]


def test_kernel_only():
    assert fold("-K") == (
        "app 4000\napp;[no stack];[other] 1\napp;[run queue] 50000\n"
        "app;do_poll_[k];[poll] 20\napp;futex_[k];[lock];--;wake_[k];holder 300\n")


def test_delimiter_stands_on_both_sides_and_is_understood():
    line = "app;main;lock;-;futex_[k];[lock];--;wake_[k];-;unlock;main;holder 300\n"
    assert line in fold("--delimited")
    assert fold("-K", text=line.replace("_[k]", "")) == "app;futex;[lock];--;wake;holder 300\n"


def test_threads_names_process_and_thread():
    assert fold("--threads", text="app 12/13 1.5: x:\n\t1 f (/a)\n") == "app-12;app-13;f 1\n"


def test_says_how_much_it_hid_and_why_nothing_is_left():
    assert "hid 50.0 ms of 54.3 ms (92.0%)" in run("render", "--hide", "run-queue",
                                                   input=WALL).stderr
    assert "filters left no stack" in run("render", "--only", "disk", input=WALL).stderr
    assert "no waits with reasons" in run("render", "--hide", "disk", input="a 1\n").stderr


def test_saved_profile_remembers_that_it_was_filtered(tmp_path):
    run("render", "--hide", "run-queue", "-o", tmp_path / "a.pb.gz", input=WALL)
    done = run("render", "-f", tmp_path / "a.pb.gz")
    assert "filters left out 50.0 ms (92.0%)" in done.stderr and "run queue" not in done.stdout


@pytest.mark.parametrize("args, cure", [
    (["--hide", "nap"], "run-queue"), (["--only", "lock,"], "choose from"),
    (["--match", "("], "grep -E"), (["-U", "-K"], "give one"),
])
def test_wrong_usage(args, cure):
    assert cure in run("render", *args, input=WALL, status=2).stderr


@pytest.mark.parametrize("stack, idle", [
    ("PostgresMain;[postgres+0x1];pq_getbyte;secure_read;WaitEventSetWait;epoll_wait;[poll]", True),
    ("PostgresMain;PortalRun;XactLockTableWait;ProcSleep;WaitLatch;epoll_wait;[poll]", False),
    ("PostgresMain;DoCopy;pq_getbyte;secure_read;WaitEventSetWait;epoll_wait;[poll]", False),
    ("WalWriterMain;WaitLatch;WaitEventSetWait;epoll_wait;[poll]", True),
    ("WalWriterMain;XLogBackgroundFlush;LWLockAcquire;[lock]", False),
    ("PostmasterMain;[postgres+0x1];PostgresMain;ProcSleep;WaitEventSetWait;[poll]", False),
    ("PostmasterMain;[postgres+0x1];select;do_select;[poll]", True),
    ("PostmasterMain;select;StartBackgroundWorker;WaitLatch;WaitEventSetWait;[poll]", False),
    ("uv_run;uv__io_poll;epoll_pwait;[poll]", True),
    ("uv_run;node::SyncProcessRunner::Run;uv_run;uv__io_poll;epoll_pwait;[poll]", False),
    ("[_queue.cpython-311.so+0x1];PyThread_acquire_lock_timed;[lock]", True),
    ("[_queue.cpython-311.so+0x1];PyEval_RestoreThread;pthread_cond_timedwait;[lock]", False),
    ("aeMain;[redis-server+0x1];epoll_wait;[poll]", True),
    ("aeMain;[redis-server+0x1];epoll_wait;[run queue]", False),
    ("aeMain;debugCommand;nanosleep;[sleep]", False),
    ("main;accept4;[network]", True),
    ("main;recv;[network]", False),
    ("ret_from_fork;kthread;worker_thread;schedule;[other]", True),
    ("ret_from_fork;kthread;worker_thread;process_one_work;mutex_lock;schedule;[lock]", False),
    ("aeMain;epoll_wait;schedule;__schedule;bpf_trace_run4", True),
    ("aeMain;epoll_wait;ep_poll", False),
])
def test_idle_places(stack, idle):
    line = f"app;{stack} 7\n"
    assert fold("--hide", "idle", text=line) == ("" if idle else line)
    assert fold("--only", "idle", text=line) == (line if idle else "")


def test_report_gives_reasons_functions_and_stacks():
    report = re.sub(" +", " ", run("render", "--format", "txt", input=WALL).stdout)
    assert "Wall-clock time: 54.3 ms" in report
    assert " 50.0 ms 92.0% run queue\n" in report
    assert " 300 us 0.6% 300 us 0.6% lock\n" in report
    assert " 0 s 0.0% 54.3 ms 100.0% main\n" in report
    assert "50.0 ms, 92.0%\n [run queue]\n spin\n main\n app\n" in report


def test_report_counts_recursion_once():
    report = run("render", "--format", "txt", input="f;f;f 3\ng 1\n").stdout
    assert re.search(r"3 +75.0% +3 +75.0% +f\n", report)


def test_speedscope_has_the_same_stacks():
    file = json.loads(run("render", "--format", "speedscope", "--annotate", input=WALL).stdout)
    names = [frame["name"] for frame in file["shared"]["frames"]]
    profile, = file["profiles"]
    assert (profile["unit"], profile["endValue"]) == ("nanoseconds", 54321000)
    assert WALL == "".join(f"{';'.join(names[i] for i in stack)} {weight // 1000}\n"
                           for stack, weight in zip(profile["samples"], profile["weights"]))
