"""Stacks of known shape, from many compilers: on first sight, and once their rules are learned."""
import concurrent.futures
import os
import platform
import re
import shutil
import subprocess

import pytest

import eu_stack
import harness
from harness import need
from recording import IN_GUEST, record

SOURCE = harness.ROOT / "tests/workloads/stack_shapes.c"
# An emulated guest needs longer to give each of two hundred processes a turn.
SLOWNESS = 10 if IN_GUEST else 1
NO_CFI = "-fno-asynchronous-unwind-tables -fno-unwind-tables"
BUILDS = [
    *(f"{compiler} -O{level}" for compiler in ("gcc", "clang") for level in range(4)),
    "gcc -O2 -fno-omit-frame-pointer",
    "gcc -O2 -no-pie",
    "gcc -O2 -static",
    "gcc -O2 -static-pie",
    "clang -O2 -fuse-ld=lld",
    "clang -O2 -fuse-ld=lld -static",
    f"gcc -O2 -g {NO_CFI}",  # .debug_frame
    f"clang -O2 -g -gz {NO_CFI}",
    "musl-gcc -O2",
    "musl-gcc -O2 -static",
    f"musl-gcc -Os -static {NO_CFI}",
]
if platform.machine() == "aarch64":  # signed return addresses
    BUILDS += [f"gcc -O2 -mbranch-protection={kind}" for kind in ("standard", "pac-ret+leaf+b-key")]

# Root first. "?" is one frame of libc's, and "*" one or more.
# On arm64, musl's _start jumps to libc and so leaves no frame.
MAIN = "_start * main" if platform.machine() == "x86_64" else "START * main"
SHAPES = {
    "plain": [f"{MAIN} plain inner leaf WAIT"],
    "with_alloca": [f"{MAIN} with_alloca inner leaf WAIT"],
    "realigned": [f"{MAIN} realigned inner leaf WAIT"],
    "realigned_alloca": [f"{MAIN} realigned_alloca inner leaf WAIT"],
    "large_frame": [f"{MAIN} large_frame inner leaf WAIT"],
    "ends_with_call": [f"{MAIN} ends_with_call never_returns inner leaf WAIT"],
    "called_back": [f"{MAIN} called_back * compare inner leaf WAIT"],
    "signalled": [f"{MAIN} signalled ? ? handler inner leaf WAIT"],
    "faulted": [f"{MAIN} faulted faults_at_start ? handler inner leaf WAIT"],
    "on_signal_stack": [f"{MAIN} on_signal_stack signalled ? ? handler inner leaf WAIT"],
    "in_thread": [f"{MAIN} in_thread *", "? ? thread_main inner leaf WAIT"],
    "cloned": [f"{MAIN} cloned *", "? clone_main inner leaf WAIT"],
    "vforked": [f"{MAIN} vforked ?", f"{MAIN} vforked clone_main inner leaf WAIT"],
    "in_context": ["? plain inner leaf WAIT"],
}
OWN = {*re.findall(r"(?m)^FRAME .*?(\w+)\([^()]*\)$", SOURCE.read_text()), "main",
       "faults_at_start", "[truncated]", "[no stack]"}


def shapes_of(build):
    left_out = {"in_context"} if "musl" in build else set()
    if "musl" in build and platform.machine() == "aarch64":
        left_out.add("vforked")  # there, musl's vfork is a plain fork
    if "-Os" in build:
        left_out.add("realigned_alloca")  # neither CFI nor a plain frame pointer
    return [shape for shape in SHAPES if shape not in left_out]


def matches(frames, pattern):
    text = "".join(f"{name} " if name in OWN or name == "_start" else "- " for name in frames)
    words = {"?": "- ", "*": "(- )+", "START": "(_start )?"}
    return re.fullmatch("".join(words.get(word, re.escape(word + " ")) for word in pattern.split()),
                        text)


def assert_stacks(stacks, *patterns):
    """Every stack is one of the patterns, and every pattern is there."""
    assert not [frames for frames in stacks if not any(matches(frames, p) for p in patterns)]
    assert not [p for p in patterns if not any(matches(frames, p) for frames in stacks)], stacks


def compile_shapes(folder, build):
    program = folder / re.sub(r"\W+", "_", build)
    subprocess.run([*build.split(), "-pthread", SOURCE, "-o", program], check=True)
    return program


class Programs(dict):
    def __missing__(self, build):
        pytest.skip(f"{build.split()[0]} is not installed")


class Waiters:
    """Processes of stack_shapes that block at the top of their stacks until they are let go."""

    def __init__(self):
        self.gate, self.key = os.pipe()
        self.processes = {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes.values():
            process.kill()
            process.wait()
            process.stdout.close()
        os.close(self.gate)
        if self.key:
            os.close(self.key)

    def start(self, label, *command):
        process = subprocess.Popen(map(str, command), stdin=self.gate, stdout=subprocess.PIPE)
        self.processes[label] = process
        assert process.stdout.readline() == b"ready\n"

    def family(self, label):
        pid = self.processes[label].pid
        with open(f"/proc/{pid}/task/{pid}/children") as children:
            return [pid, *map(int, children.read().split())]

    def let_go(self):
        os.close(self.key)
        self.key = None

    def record(self, *options):
        """By label, the user stacks without thread and reason."""
        labels = {pid: label for label in self.processes for pid in self.family(label)}
        for pid in labels if self.key else ():
            eu_stack.wait_for_state(pid, "SD")
        done = harness.run("-p", ",".join(map(str, labels)), "-U", "-f", "--threads", "--exact",
                           "--no-inline", *options)
        stacks = {label: [] for label in self.processes}
        for frames, _ in harness.Folded.parse(done.stdout).stacks:
            if frames[-1] not in ("[run queue]", "[preempted]"):
                stacks[labels[int(frames[0].rpartition("-")[2])]].append(frames[2:-1])
        return stacks


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shapes")
    builds = [build for build in BUILDS if shutil.which(build.split()[0])]
    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        return Programs(zip(builds, pool.map(lambda build: compile_shapes(folder, build), builds)))


@pytest.fixture(scope="module")
def recordings(programs):
    """
    In the first recording nothing runs, so no rule is learned before its stacks are copied. In
    the second each process waits many times.
    """
    with Waiters() as waiters:
        for build, program in programs.items():
            for shape in shapes_of(build):
                waiters.start((build, shape), program, shape, "wait")
        first_sight = waiters.record("-d", "50ms")
        waiters.let_go()
        learned = waiters.record("-d", SLOWNESS, "--match", "^(nap|main)$")
        return {"block": first_sight, "nap": learned}


@pytest.mark.parametrize("build", BUILDS)
@pytest.mark.parametrize("wait", ["block", "nap"], ids=["first sight", "learned"])
def test_every_shape(recordings, build, wait):
    need(build.split()[0])
    for shape in shapes_of(build):
        stacks = recordings[wait][build, shape]
        if wait == "nap":  # a process may have been slow to leave block()
            stacks = [frames for frames in stacks if "block" not in frames]
        assert_stacks(stacks, *(p.replace("WAIT", f"{wait} *") for p in SHAPES[shape]))


def deep_pattern(depth, wait):
    return f"{MAIN} deep {'recurse ' * depth} inner leaf {wait} *"


@pytest.mark.parametrize("build", ["gcc -O2", "musl-gcc -O2"])
def test_deep_stacks_are_whole_up_to_the_limit(programs, build):
    with Waiters() as waiters:
        for depth in 200, 500, 1100:  # each frame has 1 KB of locals
            waiters.start(depth, programs[build], "deep", "wait", depth)
        for wait, duration in ("block", "50ms"), ("nap", "0.5"):
            stacks = waiters.record("-d", duration, "--match", f"^{wait}$")
            for depth in 200, 500:
                assert_stacks(stacks[depth], deep_pattern(depth, wait))
            assert stacks[1100]
            for frames in stacks[1100]:
                assert 1000 < len(frames) <= 1025
                assert matches(frames, f"[truncated] {'recurse ' * frames.count('recurse')}"
                                       f"inner leaf {wait} *")
            if waiters.key:
                waiters.let_go()


@pytest.mark.parametrize("build", ["gcc -O2", "musl-gcc -O2", "clang -O2 -fuse-ld=lld"])
def test_samples_in_prologues_stubs_and_the_vdso(programs, build):
    with Waiters() as waiters:
        waiters.start("only", programs[build], "with_alloca", "spin")
        done = record("-p", waiters.processes["only"].pid, "--on-cpu", "-F", 3999 // SLOWNESS,
                      "-d", 0.5 * SLOWNESS, "-U", "--no-inline")
    assert done.saved.counter("sample copies") < done.saved.counter("samples") / 2
    stacks = [frames[1:] for frames, _ in done.folded.stacks]
    base = f"{MAIN} with_alloca inner leaf"
    assert not [frames for frames in stacks if not any(
        matches(frames, f"{base} {top}") for top in ("", "*", "spin", "spin *"))]
    assert any(matches(frames, f"{base} spin ? *") for frames in stacks)  # libc, then the vDSO


def test_a_stripped_static_musl_program_has_as_many_frames(programs, tmp_path):
    named = programs["musl-gcc -O2 -static"]
    subprocess.run(["strip", "-o", tmp_path / "stripped", named], check=True)
    with Waiters() as waiters:
        for shape in "called_back", "signalled", "in_thread":
            waiters.start((shape, "named"), named, shape, "wait")
            waiters.start((shape, "stripped"), tmp_path / "stripped", shape, "wait")
        stacks = waiters.record("-d", "50ms")
    for shape in "called_back", "signalled", "in_thread":
        assert sorted(map(len, stacks[shape, "stripped"])) == sorted(
            map(len, stacks[shape, "named"]))
        assert not [frames for frames in stacks[shape, "stripped"] if "[truncated]" in frames]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="builds for i386")
def test_a_32_bit_process_is_said_not_to_be_unwound(tmp_path):
    if not os.path.exists("/usr/lib32/crt1.o"):
        pytest.skip("libc6-dev-i386 is not installed")
    program = compile_shapes(tmp_path, "gcc -O2 -m32 -idirafter /usr/include/x86_64-linux-gnu")
    with Waiters() as waiters:
        try:
            waiters.start("only", program, "plain", "wait")
        except OSError:
            pytest.skip("this kernel runs no 32-bit programs")
        done = harness.run("-p", waiters.processes["only"].pid, "-d", "50ms", "-U", "-f")
    assert "32-bit" in done.stderr
    assert {frames[1] for frames, _ in harness.Folded.parse(done.stdout).stacks} == {"[truncated]"}


def test_frames_agree_with_eu_stack(programs):
    need("eu-stack")
    with Waiters() as waiters:
        for build in "gcc -O2", "clang -O2 -fuse-ld=lld", "gcc -O2 -static":
            for shape in "realigned_alloca", "called_back", "signalled", "in_thread", "deep":
                waiters.start((build, shape), programs[build], shape, "wait")
        frames, differences = eu_stack.compare([p.pid for p in waiters.processes.values()])
    assert frames > 700
    assert differences == []
