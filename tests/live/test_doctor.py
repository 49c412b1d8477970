"""`doctor`, failures to start, and recording with capabilities instead of root."""
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import BINARY, Folded, need
from recording import wait_until_asleep

NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
HOOKS = ["scheduler-hooks", "wait-stacks", "cpu-samples", "block-hooks", "syscall-hooks"]


def nobody_with(*capabilities):
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) > 2:
        pytest.skip("kernel.perf_event_paranoid is above 2; tests/vm covers that")
    listed = ",".join(f"+{name}" for name in ("bpf", "perfmon", *capabilities))
    return [*NOBODY, f"--inh-caps={listed}", f"--ambient-caps={listed}"]


def after(script):
    return ["unshare", "--mount", "sh", "-ec", f'{script}; exec "$@"', "sh"]


@pytest.fixture(scope="module")
def public():
    """A folder that any user can run the tool from."""
    need("setpriv", "unshare")
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o755)
        shutil.copy(BINARY, Path(name) / "offcpu-flame")
        yield Path(name)


@pytest.fixture
def tool(public):
    return lambda under, *args: subprocess.run(
        [*under, public / "offcpu-flame", *map(str, args)], capture_output=True, text=True,
        timeout=300, cwd=public)


@pytest.fixture
def doctor(tool):
    def checks(under):
        done = tool(under, "doctor", "--json")
        report = json.loads(done.stdout)
        assert done.returncode == (0 if report["can_record"] else 1) and not done.stderr
        for check in report["checks"]:
            problem = check["status"] in ("limited", "blocked")
            assert check["found"] and bool(check["lost"]) == bool(check["cure"]) == problem, check
        assert report["can_record"] == all(c["status"] != "blocked" for c in report["checks"])
        return {check["name"]: check for check in report["checks"]}
    return checks


@pytest.fixture
def sleeper(public, workload, spawn):
    """sleeper(under, mode) starts a copy of a program, which is `process.program`."""
    def start(under, mode=0o755):
        program = Path(tempfile.mkdtemp(dir=public)) / "deadlock"
        program.parent.chmod(0o755)
        shutil.copy(workload("deadlock"), program)
        program.chmod(mode)
        process = spawn(*under, program, "napper", "at rest")
        process.program = program
        wait_until_asleep(process.pid)
        return process
    return start


@pytest.fixture
def deadlocked(tool):
    """The stack of a thread that never wakes, and what was said about the recording."""
    def record(under, target):
        done = tool(under, "-p", target.pid, "-d", "0.2", "-f")
        assert done.returncode == 0, done.stderr
        return Folded.parse(done.stdout).having("kant", "[lock]").widest, done.stderr
    return record


def test_root_passes_every_trial(doctor):
    checks = doctor([])
    assert {checks[name]["status"] for name in ["privileges", "btf", "lockdown", *HOOKS]} == {"ok"}


def test_the_text_says_what_is_lost_and_the_cure(tool):
    done = tool(NOBODY, "doctor")
    lines = done.stdout.splitlines()
    at = next(i for i, line in enumerate(lines) if line.split()[:2] == ["blocked", "privileges"])
    assert "lost: every recording" in lines[at + 1] and "cure: run it with sudo" in lines[at + 2]
    assert lines[-1].startswith("Recording is blocked") and done.returncode == 1


@pytest.mark.parametrize("under, check, words", [
    (NOBODY, "privileges", "lacks CAP_BPF and CAP_PERFMON; run it with sudo"),
    ([*NOBODY, "--inh-caps=+bpf", "--ambient-caps=+bpf"], "privileges", "lacks CAP_PERFMON"),
    (["setpriv", "--bounding-set=-sys_admin,-bpf"], "privileges", "root here lacks CAP_BPF;"),
    (["unshare", "--map-root-user"], "user-namespace", "user namespace"),
    (["unshare", "--pid", "--fork"], "proc", "/proc does not show this PID namespace"),
    (after("mount -t tmpfs none /proc"), "proc", "/proc is not mounted"),
    (after("mount -t tmpfs none /sys"), "sys", "/sys is not mounted"),
    (after("mount -t tmpfs none /sys/kernel/btf"), "btf", "CONFIG_DEBUG_INFO_BTF=y"),
    ("bpf", "bpf", "bpf() fails under this process's seccomp filter"),
    ("perf", "perf-events", "perf_event_open() fails under this process's seccomp filter"),
])
def test_a_recording_fails_with_the_doctors_words(tool, doctor, workload, under, check, words):
    if isinstance(under, str):
        under = [workload("forbid"), under]
    checks = doctor(under)
    assert next(c["name"] for c in checks.values() if c["status"] == "blocked") == check
    assert checks["wait-stacks"]["status"] == "unknown"
    done = tool(under, "--comm", "no-such-name", "-d", "0.1", "-f")
    assert done.returncode == 1 and words in done.stderr
    assert done.stderr == "offcpu-flame: {found}; {cure}\n".format(**checks[check])


def test_a_pid_namespace_is_a_limit(doctor):
    checks = doctor(["unshare", "--pid", "--fork", "--mount-proc"])
    assert checks["pid-namespace"]["status"] == "limited"
    assert {checks[name]["status"] for name in HOOKS} == {"ok"}


@pytest.mark.parametrize("offset", [86400, -1])
def test_records_in_a_time_namespace(tool, sleeper, offset):
    if not Path("/proc/self/ns/time").exists():
        pytest.skip("this kernel has no time namespaces")
    under = ["unshare", "--time", "--fork", f"--monotonic={offset}"]
    done = tool(under, "-p", sleeper([]).pid, "-d", "0.5", "-f")
    assert Folded.parse(done.stdout).having("kant", "wants_fork").total == 500_000, done.stderr
    done = tool(under, "-f", "--", "sleep", "0.2")
    assert 200_000 <= Folded.parse(done.stdout).having("__libc_start_main").total * 1.1 < 60e6


def test_two_capabilities_record_the_users_own_processes(doctor, deadlocked, sleeper):
    checks = doctor(nobody_with())
    assert {checks[name]["status"] for name in HOOKS} == {"ok"}
    assert {checks[name]["status"] for name in ["other-users", "private-files", "deleted-files"]} \
        == {"limited"}
    assert "wants_fork" in deadlocked(nobody_with(), sleeper(NOBODY))[0]


def test_cap_syslog_adds_kernel_frames(deadlocked, sleeper):
    target = sleeper(NOBODY)
    stack, said = deadlocked(nobody_with(), target)
    assert "do_futex" in stack or "CAP_SYSLOG" in said  # a lax machine shows them to all
    assert any("sys_futex" in name for name in deadlocked(nobody_with("syslog"), target)[0])


def test_cap_sys_ptrace_adds_other_users(deadlocked, sleeper):
    target = sleeper([])
    stack, said = deadlocked(nobody_with(), target)
    assert "[truncated]" in stack and "CAP_SYS_PTRACE" in said
    assert "wants_fork" in deadlocked(nobody_with("sys_ptrace"), target)[0]


def test_cap_dac_read_search_adds_private_programs(deadlocked, sleeper):
    target = sleeper([], mode=0o700)
    stack, said = deadlocked(nobody_with("sys_ptrace"), target)
    assert "wants_fork" not in stack and "CAP_DAC_READ_SEARCH" in said
    assert "wants_fork" in deadlocked(nobody_with("sys_ptrace", "dac_read_search"), target)[0]


def test_cap_checkpoint_restore_adds_deleted_programs(deadlocked, sleeper):
    target = sleeper(NOBODY)
    target.program.unlink()
    stack, said = deadlocked(nobody_with(), target)
    assert "wants_fork" not in stack and "CAP_CHECKPOINT_RESTORE" in said
    assert "wants_fork" in deadlocked(nobody_with("checkpoint_restore"), target)[0]


def test_capabilities_on_the_file(public, sleeper):
    need("setcap")
    nobody_with()
    program = shutil.copy(BINARY, public / "capable")
    subprocess.run(["setcap", "cap_bpf,cap_perfmon=ep", program], check=True)
    for target in ["-p", str(sleeper(NOBODY).pid), "-d", "0.2"], ["--", "sleep", "0.2"]:
        done = subprocess.run([*NOBODY, program, "-f", *target], capture_output=True, text=True)
        assert Folded.parse(done.stdout).having("__libc_start_main").total > 100_000, done.stderr
