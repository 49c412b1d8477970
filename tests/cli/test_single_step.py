"""Unwinds at every instruction of a program, from its first to its last, against a shadow stack."""
import json
import subprocess

import pytest

from harness import BUILD, ROOT

DRIVER = BUILD / "tests" / "tools" / "single_step"
SHAPES = "plain,with_alloca,realigned,large_frame,deep,called_back,signalled"
NO_CFI = "-fno-asynchronous-unwind-tables"


def step_through(tmp_path, compiler, shapes):
    if not DRIVER.exists():
        pytest.skip("`make unit-tests` builds the driver")
    program = tmp_path / "shapes"
    subprocess.run([*compiler.split(), ROOT / "tests/workloads/stack_shapes.c", "-o", program],
                   check=True)
    done = subprocess.run([DRIVER, program, shapes + ",ends_with_call", "once", "3"],
                          capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    counts = json.loads(done.stdout)
    assert counts["steps"] > 2000 and counts["frames"] > 3 * counts["steps"]
    assert counts["wrong"] == 0, done.stderr
    return counts["cut"], done.stderr


@pytest.mark.parametrize("compiler", [
    "gcc -O2 -Wl,-z,lazy",
    "clang -O3 -static -fuse-ld=lld",
    f"gcc -O1 -static -g {NO_CFI}",
    "musl-gcc -O2 -static -s",
])
def test_every_stack_is_whole_and_right(tmp_path, compiler):
    cut, complaints = step_through(tmp_path, compiler, SHAPES + ",realigned_alloca")
    assert cut == 0, complaints


@pytest.mark.parametrize("level", ["-O0", "-O2", "-Os"])
def test_a_stripped_program_without_any_cfi(tmp_path, level):
    cut, complaints = step_through(tmp_path, f"musl-gcc {level} -static -s {NO_CFI}", SHAPES)
    assert cut == 0, complaints


def test_the_musl_loader(tmp_path):
    cut, complaints = step_through(tmp_path, "musl-gcc -O2", SHAPES)
    assert cut <= 1, complaints  # the jump to the program, after the loader has dropped its frames
