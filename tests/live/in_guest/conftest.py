"""Live tests that change or watch the whole machine. tests/vm runs them, and only in a guest."""
from pathlib import Path

import pytest

from recording import IN_GUEST

collect_ignore_glob = [] if IN_GUEST else ["test_*"]


@pytest.fixture(autouse=True)
def only_in_a_guest():
    if not IN_GUEST:
        pytest.skip("it would change this machine: use scripts/vm")


@pytest.fixture
def setting():
    """setting(path, value) writes a file in /proc or /sys, until the test ends."""
    before = {}

    def change(path, value):
        before.setdefault(path, Path(path).read_text())
        Path(path).write_text(str(value))

    yield change
    for path, value in before.items():
        Path(path).write_text(value)


@pytest.fixture
def spinner(spawn):
    """spinner(cpu, setup) starts a shell that computes for ever."""
    return lambda cpu, setup="": spawn("taskset", "-c", cpu, "sh", "-ec",
                                       f"{setup}\necho ready; while :; do :; done")


@pytest.fixture
def reader(spawn):
    """A `cat` that waits on its pipe."""
    process = spawn("cat", ready=None)
    print("ready", file=process.stdin)
    assert process.stdout.readline() == "ready\n"
    return process
