"""What `hist` refuses before it needs any privilege."""
import pytest

from harness import run


@pytest.mark.parametrize("args, words", [
    ("", "bio, offcpu, runq or syscall"),
    ("disk", "no histogram of 'disk'"),
    ("runq ls", "after '--'"),
    ("runq 0", "no interval"),
    ("runq 1ms", "10ms or more"),
    ("runq 1 0", "no count"),
    ("runq 1 2.5", "no count"),
    ("runq 1 2 3", "one too many"),
    ("runq -D", "hist bio"),
    ("offcpu --disk sda", "hist bio"),
    ("syscall -Q", "hist bio"),
    ("bio --syscall read", "hist syscall"),
    ("syscall --syscall raed", "no such system call"),
    ("syscall --syscall exit_group", "never returns"),
    ("syscall --syscall read --syscall write", "one call at a time"),
    ("runq -P -L", "give one of them"),
    ("runq -o heat.html", "must end in .svg"),
    ("runq -o a.svg -o b.svg", "give -o once"),
    ("runq --max-entries 0", "above 0"),
])
def test_wrong_usage_gets_one_line(args, words):
    done = run("hist", *args.split(), "--comm", "no-such-name", "-d", "0.1", status=2)
    assert words in done.stderr and done.stderr.count("\n") == 1 and not done.stdout


@pytest.mark.parametrize("name", ["no-such-disk", "/dev/null", ".."])
def test_an_unknown_disk(name):
    done = run("hist", "bio", "--disk", name, "-d", "0.1", status=1)
    assert f"no disk is called '{name}'" in done.stderr


def test_a_heat_map_that_cannot_be_written_fails_before_recording(tmp_path):
    done = run("hist", "runq", "--comm", "no-such-name", "-o", tmp_path / "gone/a.svg", status=1)
    assert "gone" in done.stderr and "Recording" not in done.stderr
