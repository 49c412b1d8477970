"""The sizes that depend on the number of CPUs, in a guest that has many."""
import os
import re
from pathlib import Path

from recording import Recorder

MEGABYTE = 1 << 20


def memory_of(pid):
    """Bytes in BPF maps, in perf rings, and on the heap."""
    infos = [path.read_text() for path in Path(f"/proc/{pid}/fdinfo").iterdir()]
    maps = {re.search(r"map_id:\s+(\d+)", info)[1]: int(re.search(r"memlock:\s+(\d+)", info)[1])
            for info in infos if "map_type" in info}
    rings = re.findall(r"^(\w+)-(\w+) .*perf_event", Path(f"/proc/{pid}/maps").read_text(), re.M)
    heap_kb = re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]
    return {"maps": sum(maps.values()), "heap": int(heap_kb) << 10,
            "rings": sum(int(end, 16) - int(start, 16) for start, end in rings)}


def test_the_last_cpu_is_recorded_and_memory_stays_in_proportion(spinner):
    cpus = os.cpu_count()
    assert cpus >= 32
    target = spinner(cpus - 1)
    with Recorder("--wall", "-F", 20, "-p", target.pid, "-d", 5, interrupt=False) as done:
        memory = memory_of(done.process.pid)
    print(cpus, "CPUs:", {name: f"{size / MEGABYTE:.1f} MB" for name, size in memory.items()})
    assert done.saved.thread("sh").total_ns == done.saved.duration_ns
    assert done.folded.share("sh", "__libc_start_main") > 0.9, done.folded
    assert all(memory.values()) and sum(memory.values()) < (64 + cpus) * MEGABYTE
