"""Targets in other PID and mount namespaces, seen from the host and from inside."""
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import BINARY, Folded, need
from recording import ASLEEP, record

CONTAINER = ("unshare", "--pid", "--fork", "--mount-proc", "--kill-child")


@pytest.fixture
def other_build(workload):
    """The same program at the same addresses, with other names."""
    return workload("waits", "-Dsleep_for_ever=other_sleep", "-Dchild_work=other_work")


def inside(script):
    done = subprocess.run([*CONTAINER, "bash", "-e", "-c", script], capture_output=True, text=True,
                          timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_from_the_host_a_path_means_the_containers_file(workload, other_build, spawn, tmp_path):
    path = shutil.copy(workload("waits"), tmp_path / "server")
    container = spawn(*CONTAINER, "sh", "-c", f"mount --bind {other_build} {path}; {path} asleep")
    run = record("-p", container.pid, "--threads", "-d", 0.1)
    server = run.saved.thread("server")
    assert Path(f"/proc/{server.tgid}/comm").read_text() == "server\n"
    assert run.folded.having(f"server-{server.tgid}", "_start", "main", "other_sleep").total > 0
    assert run.folded.having("sleep_for_ever").total == 0


def test_a_container_that_comes_and_goes_keeps_its_names(workload, other_build, tmp_path):
    path = shutil.copy(workload("waits"), tmp_path / "server")
    run = record("--", *CONTAINER, "sh", "-c",
                 f"mount --bind {other_build} {path}; echo | {path} forks 20",
                 stdout=subprocess.DEVNULL)
    assert run.folded.having("main", "other_work", "[sleep]").total >= 20 * 10000 * ASLEEP
    assert run.folded.having("child_work").total == 0


def test_both_layers_of_an_overlay(workload, other_build, spawn, tmp_path):
    if "overlay" not in Path("/proc/filesystems").read_text():
        pytest.skip("this kernel has no overlayfs")
    container = spawn(*CONTAINER, "sh", "-e", "-c", f"""
        mount -t tmpfs none {tmp_path}; cd {tmp_path}; mkdir lower upper work merged
        cp {workload('waits')} lower/old; cp {workload('waits')} lower/new
        mount -t overlay none -o lowerdir=lower,upperdir=upper,workdir=work merged
        cp {other_build} merged/new
        merged/old asleep | (read line; merged/new asleep)""")
    run = record("-p", container.pid, "-d", 0.1)
    assert run.folded.having("old", "_start", "main", "sleep_for_ever").total > 0
    assert run.folded.having("new", "_start", "main", "other_sleep").total > 0


@pytest.mark.parametrize("deeper", ["", " ".join(CONTAINER)], ids=["beside", "one level deeper"])
def test_from_inside_numbers_are_those_seen_there(workload, deeper):
    need("pidof")
    out = inside(f"""
        exec 3< <({deeper} {workload('waits')} asleep); read -u 3
        pidof waits; {BINARY} -p $(pidof waits) -d 0.1 --threads -f""")
    pid, _, folded = out.partition("\n")
    assert Folded.parse(folded).share(f"waits-{pid}", f"waits-{pid}", "_start", "main") == 1


def test_inside_a_container_the_whole_machine_is_the_container(workload):
    folded = Folded.parse(inside(f"""
        exec 3< <({workload('waits')} asleep); read -u 3
        {BINARY} -a -d 0.2 -f; true"""))
    assert {frames[0] for frames, _ in folded.stacks} == {"bash", "waits", BINARY.name[:15]}


def test_a_reused_pid_is_neither_followed_nor_confused(workload, other_build, tmp_path):
    need("mkfifo")
    out = inside(f"""
        cd {tmp_path}; mkfifo go log
        reuse() {{ echo 499 > /proc/sys/kernel/ns_last_pid; "$@" forks 3 <<< go > /dev/null; }}
        (read < go; reuse {workload('waits')}; reuse {other_build}; echo > go; read < go) &
        {BINARY} -p $! --threads -f 2> log & exec 3< log; read -u 3
        echo > go; read < go
        cp {workload('waits')} stranger; reuse ./stranger
        echo > go; wait""")
    folded = Folded.parse(out)
    for name in "child_work", "other_work":
        assert folded.having("child-501", "main", name, "[sleep]").total >= 9900
    assert folded.having("waits-500").total > 0 == folded.having("stranger-500").total


def test_a_waker_outside_the_container_is_named_without_a_number(workload, spawn):
    script = (f"exec 3< <(exec {workload('waits')} edges <&0); read -u 3; "
              f"exec {BINARY} -p $! --wakers --threads -f 2>&1")
    container = spawn(*CONTAINER, "bash", "-c", script, ready="Recording")
    subprocess.run(["sh", "-c", "sleep 0.1; echo; sleep 0.1; echo"], stdout=container.stdin)
    lines = [line for line in container.stdout if line.startswith("waits-") and ";--;" in line]
    assert {frames[-1] for frames, _ in Folded.parse("".join(lines)).stacks} == {"sh"}
