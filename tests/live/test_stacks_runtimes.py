"""Stacks through libc's wrappers, libraries that come and go, Go and V8."""
import os
import subprocess

import pytest

import harness
from harness import need
from recording import WORKLOADS


def record(*args):
    done = harness.run("-f", "-U", "--exact", "--no-inline", *args)
    return harness.Folded.parse(done.stdout), done.stderr


def run_of(frames, first, count):
    return frames[frames.index(first):][:count]


@pytest.mark.parametrize("build", ["gcc -O2 -fno-omit-frame-pointer", "gcc -O2", "musl-gcc -O2"])
def test_the_caller_of_each_wrapper_is_kept(tmp_path, build):
    need(build.split()[0])
    subprocess.run([*build.split(), WORKLOADS / "stack_waits.c", "-o", tmp_path / "waits"],
                   check=True)
    os.mkfifo(tmp_path / "fifo")
    folded, _ = record("-m", "5000", "--state", "1", "--", tmp_path / "waits", tmp_path / "fifo")
    waits = folded.where(lambda frames: frames[-1] not in ("[run queue]", "[preempted]"))
    wrappers = set()
    for frames, _ in waits.stacks:
        assert frames[1] != "[truncated]" and run_of(frames, "main", 3) == ["main", "g", "f"]
        wrappers.add(frames[frames.index("f") + 1])
    assert len(wrappers) == 5, waits
    assert {"sleep", "read", "close"} <= wrappers


def test_libraries_that_reuse_an_address(tmp_path):
    source = WORKLOADS / "stack_plugins.c"
    subprocess.run(["gcc", "-O2", source, "-o", tmp_path / "host"], check=True)
    for name, size in ("first", 200), ("other", 3000):
        subprocess.run(["gcc", "-O2", "-shared", "-fPIC", f"-DPLUGIN={name}",
                        f"-DFRAME_BYTES={size}", source, "-o", tmp_path / name], check=True)
    folded, stderr = record("--only", "sleep", "--", tmp_path / "host",
                            *[tmp_path / "first", tmp_path / "other"] * 3)
    places = [line for line in stderr.splitlines() if line.startswith("loaded at")]
    assert len(places) == 6 and len(set(places)) == 1
    assert {(frames[1], *run_of(frames, "main", 4)) for frames, _ in folded.stacks} == {
        ("_start", "main", "run", name, "usleep") for name in ("first", "other")}
    assert folded.having("first").total >= 85000 and folded.having("other").total >= 85000


@pytest.mark.parametrize("flags", [[], ["-ldflags=-s -w"], ["-buildmode=pie", "-ldflags=-s -w"]],
                         ids=["plain", "stripped", "stripped pie"])
def test_go(tmp_path, flags):
    need("go")
    subprocess.run(["go", "build", *flags, "-o", tmp_path / "calls", WORKLOADS / "stack_calls.go"],
                   check=True)
    folded, _ = record("--wall", "--", tmp_path / "calls")
    naps = folded.having("main.nap", "[sleep]")
    assert naps.total > 300000
    for frames, _ in naps.stacks:
        assert frames[1:9] == ["runtime.goexit", "runtime.main", "main.main", *["main.descend"] * 3,
                               "main.nap", "syscall.Nanosleep"]
        assert "Syscall6" in frames[-2]
    assert {tuple(frames[1:4]) for frames, _ in folded.having("main.count").stacks} == {
        ("runtime.goexit", "main.compute", "main.count")}
    assert {frames[1] for frames, _ in folded.having("runtime.sysmon").stacks} == {"runtime.mstart"}
    assert {frames[1] for frames, _ in folded.having("runtime.park_m").stacks} <= {"runtime.mcall"}


def test_node_through_interpreted_and_compiled_code():
    need("node")
    script = """
        const cell = new Int32Array(new SharedArrayBuffer(4));
        const work = n => n < 2 ? [3, 1, 2].sort((a, b) => a - b)[0] : work(n - 1) + work(n - 2);
        for (let i = 0; i < 20; i++) { work(22); Atomics.wait(cell, 0, 0, 10); }"""
    folded, _ = record("--wall", "--", "node", "-e", script)
    waits = folded.where(lambda frames: any("AtomicsWait" in name for name in frames))
    assert waits.total > 150000
    assert waits.share("_start") == 1, waits
    running = folded.where(lambda frames: not frames[-1].endswith(("[lock]", "[poll]")))
    assert running.share("[truncated]") < 0.05, running.having("[truncated]")
