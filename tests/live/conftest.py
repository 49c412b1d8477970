"""Fixtures of the live tests, which load real BPF programs."""
import contextlib
import os
from pathlib import Path

import pytest

import recording


@pytest.fixture(scope="session", autouse=True)
def can_record():
    if os.geteuid() == 0 and Path("/sys/kernel/btf/vmlinux").exists():
        return
    why = "the live tests need root and a kernel with BTF"
    (pytest.fail if os.environ.get("CI") else pytest.skip)(why)


@pytest.fixture(scope="session")
def workload(tmp_path_factory):
    """workload("waits", *flags, compiler="gcc") builds tests/workloads/waits.c, once."""
    return recording.Workshop(tmp_path_factory.mktemp("workloads")).build


@pytest.fixture
def spawn():
    """spawn(program, *args, ready="ready") starts a process that ends with the test."""
    with contextlib.ExitStack() as stack:
        yield lambda *command, **options: stack.enter_context(
            recording.running(*command, **options))
