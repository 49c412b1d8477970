"""Compares recorded stacks of stopped processes with those that elfutils' eu-stack finds."""
import functools
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import harness


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, errors="replace").stdout


def thread_states(pid):
    return [path.read_text().rpartition(") ")[2][0]
            for path in Path(f"/proc/{pid}/task").glob("*/stat")]


def wait_for_state(pid, states):
    deadline = time.monotonic() + 60
    while set(thread_states(pid)) - set(states):
        assert time.monotonic() < deadline, f"{pid} is in {thread_states(pid)}, not in {states}"
        time.sleep(0.002)


@functools.cache
def functions_of(path):
    """(start, end, name) of every symbol and FDE, as binutils sees them."""
    build_id = re.search(r"Build ID: (..)(\w+)", output_of("readelf", "-n", path))
    debug = "/usr/lib/debug/.build-id/{}/{}.debug".format(*build_id.groups()) if build_id else path
    symbols = re.findall(r"(?m)^ *\d+: (\w+) +(\w+) I?FUNC .* ([^@\s]+)(?:@.*)?$",
                         output_of("readelf", "-sW", path) + output_of("readelf", "-sW", debug))
    fdes = re.findall(r"pc=(\w+)\.\.(\w+)", output_of("readelf", "-wN", "-wf", path))
    # A signal trampoline has no size, and eu-stack may give the byte before it.
    return ([(int(start, 16) - (size == "0"), int(start, 16) + max(int(size, 0), 1), name)
             for start, size, name in symbols]
            + [(int(start, 16), int(end, 16), f"[{Path(path).name}+{int(start, 16):#x}]")
               for start, end in fdes])


@functools.cache
def link_base(path):
    return int(re.search(r"LOAD +\w+ +(\w+)", output_of("readelf", "-lW", path))[1], 16)


def right_names(maps, address):
    """All that the function at the address may be called; None where binutils cannot say."""
    path = next((path for start, end, path in maps if start <= address < end), "")
    if not path.startswith("/"):
        return None
    address += link_base(path) - min(start for start, _, other in maps if other == path)
    names = {name for start, end, name in functions_of(path) if start <= address < end}
    return names | {name.split(".")[0] for name in names if name[0] != "["} or None


def true_stacks(pid):
    """By thread, the right names for each frame, root first."""
    maps = [(int(start, 16), int(end, 16), path) for start, end, path in re.findall(
        r"(?m)^(\w+)-(\w+) \S+ \S+ \S+ \S+ +(.*)$", Path(f"/proc/{pid}/maps").read_text())]
    stacks = {}
    for part in output_of("eu-stack", "-q", "-a", "-n", "0", "-p", str(pid)).split("TID ")[1:]:
        frames = re.findall(r"(?m)^#\d+ +(0x\w+)( - 1)?", part)
        stacks[int(part.partition(":")[0])] = [
            right_names(maps, int(address, 16) - bool(back)) for address, back in reversed(frames)]
    return stacks


def recorded_stacks(pids):
    text = harness.run("-p", ",".join(map(str, pids)), "--no-children", "-d", "50ms", "-U", "-f",
                       "--threads", "--no-inline").stdout
    return {int(frames[1].rpartition("-")[2]): frames[2:-1]
            for frames, _ in harness.Folded.parse(text).stacks}


def agree(ours, truth):
    return len(ours) == len(truth) and all(
        names is None or name in names or name.endswith("@plt") for name, names in zip(ours, truth))


def compare(pids):
    """Stops the processes for a while. Returns the frames compared and the stacks that differ."""
    truths = {}
    try:
        for pid in pids:
            os.kill(pid, signal.SIGSTOP)
        for pid in pids:
            wait_for_state(pid, "T")
        ours = recorded_stacks(pids)
        for pid in pids:
            truths.update(true_stacks(pid))
    finally:
        for pid in pids:
            os.kill(pid, signal.SIGCONT)
    return (sum(map(len, truths.values())),
            [(ours.get(tid), truth) for tid, truth in truths.items()
             if not agree(ours.get(tid, []), truth)])
