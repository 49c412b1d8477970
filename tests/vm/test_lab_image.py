"""Boots `make lab-image` and works the exercises of docs/lab.md. With -s it shows the session."""
import json
import re
import subprocess

import pytest

from harness import BUILD, ROOT
from lab_console import LabConsole

pytestmark = pytest.mark.full


@pytest.fixture(scope="module")
def lab():
    subprocess.run(["make", "-s", "-C", ROOT, "lab-image"], check=True)
    console = LabConsole(BUILD / "lab.qcow2")
    try:
        console.log_in()
        console.run("cd examples && make -s")
        yield console
    finally:
        console.close()


def figures(lab, name):
    return json.loads(lab.run(f"offcpu-flame why --json {name}.pb.gz 2>/dev/null"))


def seconds(output):
    """What an example says that it took."""
    return float(re.search(r" in ([\d.]+) s$", output, re.M)[1])


def reads(run):
    return sum(call["count"] for call in run["syscalls"] if call["name"] == "read")


def test_one_byte_reads(lab):
    lab.run("head -c 300000 /dev/urandom >data")
    slow = lab.run("sudo offcpu-flame why -o slow.pb.gz -- ./byte_reader slow data")
    fixed = lab.run("sudo offcpu-flame why -o fixed.pb.gz -- ./byte_reader fixed data")
    assert re.search(r"30000\d .* read calls", lab.run("offcpu-flame diff slow.pb.gz fixed.pb.gz"))
    before, after = figures(lab, "slow"), figures(lab, "fixed")
    assert before["verdict"] == "syscalls"
    assert 300_000 < reads(before) < 300_010 and reads(after) < 15
    assert seconds(fixed) < seconds(slow) / 10
    assert re.search(rf" {reads(after)} +read\n", lab.run("strace -c ./byte_reader fixed data"))


def test_the_column_walk(lab):
    slow = lab.run("sudo offcpu-flame why -o columns.pb.gz -- ./array_walk slow 5")
    fixed = lab.run("sudo offcpu-flame why -o rows.pb.gz -- ./array_walk fixed 5")
    assert "sum_by_columns" in lab.run("offcpu-flame diff columns.pb.gz rows.pb.gz")
    before = figures(lab, "columns")
    assert (before["verdict"], before["hot"][0]["name"]) == ("computing", "sum_by_columns")
    assert "no hardware counters" in slow
    assert seconds(fixed) < seconds(slow)


def test_the_disk_hog(lab):
    lab.run("./disk_hog slow 600 &")
    lab.run("until iostat -dxy vda 2 1 | awk '/vda/ { exit $(NF - 1) < 30 }'; do :; done")
    hogged = lab.run("sudo offcpu-flame why -o hogged.pb.gz -- ./journal slow 10")
    lab.run("iostat -dxsy vda 2 1; kill %1; wait")
    alone = lab.run("sudo offcpu-flame why -o alone.pb.gz -- ./journal slow 10")
    assert "vda" in lab.run("offcpu-flame diff hogged.pb.gz alone.pb.gz")
    before = figures(lab, "hogged")
    assert before["verdict"] == "disk" and "fio" in before["explanation"]
    assert seconds(alone) < seconds(hogged) / 3


def test_provisioning_changes_sysctls_only_when_asked(lab):
    provision = "/opt/lab/scripts/provision.sh --deb /opt/lab/offcpu-flame.deb"
    paranoid = "cat /proc/sys/kernel/perf_event_paranoid"
    assert lab.run(f"{provision} && {paranoid}").split()[-1] == "3"
    assert lab.run(f"{provision} --sysctl && {paranoid}").split()[-1] == "1"
    assert "task-clock" in lab.run("perf stat true")
