"""Comparing two profiles."""
import re

import pytest
from harness import SAMPLES, run

BEFORE = "app;parse 60\napp;gone 20\napp;same 20\n"
AFTER = "app;parse 90\napp;fresh 10\napp;same 20\n"


@pytest.fixture
def diff(tmp_path):
    def compare(*args, before=BEFORE, after=AFTER, status=0):
        (tmp_path / "before").write_text(before)
        (tmp_path / "after").write_text(after)
        return run("diff", "before", "after", *args, cwd=tmp_path, status=status)
    return compare


def test_two_counts_include_what_vanished(diff):
    assert diff("-f").stdout == "app;fresh 0 10\napp;gone 20 0\napp;parse 60 90\napp;same 20 20\n"


def test_normalize_keeps_the_total_of_many_small_stacks(diff):
    before = "".join(f"f{i} 1\n" for i in range(1000))
    out = diff("-f", "--normalize", before=before, after="f0 300\n").stdout
    assert sum(int(line.split()[1]) for line in out.splitlines()) == 300


def test_table_lists_the_largest_change_first(diff, tmp_path):
    table = re.sub(" +", " ", diff("-o", "diff.svg").stdout)
    assert "100 samples before, 120 samples after (+20.0%)" in table
    assert " 60 90 +30 +50.0% parse\n 20 0 -20 gone gone\n 0 10 +10 new fresh\n" in table
    assert "same" not in table
    assert "gone" in (tmp_path / "diff.svg").read_text()


def test_table_never_mixes_with_a_result_on_stdout(diff):
    done = diff()
    assert done.stdout.rstrip().endswith("</svg>") and "Largest changes" in done.stderr
    done = diff("--format", "txt")
    assert done.stdout.count("Total:") == 1 and done.stderr == ""


@pytest.mark.parametrize("args, after, status", [
    (["29"], AFTER, 3), (["30%"], AFTER, 0), (["0"], BEFORE, 0), (["0"], "app;parse 5\n", 0),
    (["5"], "app;parse 60\napp;gone 20\napp;same 20\napp;tiny 1\n", 0),
    (["50"], "app;parse 120\napp;gone 40\napp;same 40\n", 3),
    (["0", "--normalize"], "app;parse 120\napp;gone 40\napp;same 40\n", 0),
    (["5", "--exclude", "parse|fresh"], AFTER, 0),
    (["5"], "", 1),
])
def test_fail_above(diff, args, after, status):
    done = diff("-f", "--fail-above", *args, after=after, status=status)
    assert ("Regression" in done.stderr) == (status == 3)


def test_compares_a_recording_with_plain_folded_lines(diff):
    out = diff("-f", before="app;f;[lock] 5\n", after="app;f 7\n").stdout
    assert out == "app;f 0 7\napp;f;[lock] 5 0\n"


def test_wrong_input(diff):
    assert "two profiles" in run("diff", "one", status=2).stderr
    assert "comparison already" in diff(before="a 1 2\n", status=1).stderr


@pytest.mark.parametrize("name, args, tolerance", [
    ("default", [], 0), ("strip_hex", ["--strip-hex"], 0), ("normalize", ["--normalize"], 1),
])
def test_matches_the_reference(name, args, tolerance):
    """The reference rounds every normalized count down; ours keep their sum."""
    folder = SAMPLES / "folded"
    if not folder.is_dir():
        pytest.skip(f"the public samples are not at {SAMPLES}")
    out = run("diff", "-f", folder / "diff-before.txt", folder / "diff-after.txt", *args).stdout
    ours, theirs = (sorted(line.split() for line in text.splitlines())
                    for text in (out, (folder / f"diff-result-{name}.txt").read_text()))
    assert [(stack, after) for stack, _, after in ours] == [(s, after) for s, _, after in theirs]
    assert all(abs(int(a[1]) - int(b[1])) <= tolerance for a, b in zip(ours, theirs))
