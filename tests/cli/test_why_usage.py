"""What `why` says to wrong usage, before it records anything."""
import pytest

from harness import run


@pytest.mark.parametrize("args, words", [
    (["-p", 1, "./program"], "write it after '--'"),
    (["-p", 1, "-d", 1, 2], "more than one duration"),
    (["-p", 1, "--disk", "loop0", "--no-disks"], "contradict"),
    (["-p", 1, "--json", "-f"], "would share stdout"),
    (["saved.pb.gz", "-o", "graph.svg"], "offcpu-flame render"),
])
def test_wrong_usage_gets_one_line(args, words):
    done = run("why", *args, status=2)
    assert words in done.stderr and len(done.stderr.splitlines()) == 1 and not done.stdout


def test_an_imported_profile_cannot_be_judged(tmp_path):
    run("render", "-o", tmp_path / "import.pb.gz", input="main;work 10\n")
    assert "why -o FILE.pb.gz" in run("why", tmp_path / "import.pb.gz", status=1).stderr
