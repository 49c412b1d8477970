"""A real recording's outputs: saved whole, owned by the caller, and never lost."""
import os
import re
import subprocess

import pytest

from harness import BINARY, Folded, need, run
from recording import wait_until_asleep

NOBODY = 65534
SLEEP = ["--", "sleep", "0.2"]
PIPELINE = ["--", "sh", "-c", "(sleep 0.1; head -c 50000000 /dev/zero) | cksum >/dev/null"]


def assert_rescued(stderr, directory):
    path = re.search(r"Saved the profile as (\S+) instead", stderr)[1]
    assert os.listdir(directory) == [os.path.basename(path)]
    assert os.stat(path).st_mode & 0o777 == 0o600
    assert Folded.parse(run("render", "-f", path).stdout).having("[sleep]").total > 150000


@pytest.fixture
def rescue(tmp_path):
    (tmp_path / "rescue").mkdir()
    return tmp_path / "rescue"


@pytest.mark.parametrize("mode", [["--wakers"], ["--on-cpu"], ["--wall"]])
def test_every_output_can_be_made_from_the_saved_profile(mode, tmp_path):
    extensions = ["folded", "svg", "html", "txt", "speedscope.json", "pb.gz"]
    style = ["--threads", "--annotate", "--delimited"]
    run(*mode, *style, *(f"-odirect.{name}" for name in extensions), *PIPELINE, cwd=tmp_path)
    run("render", "direct.pb.gz", *style, *(f"-olater.{name}" for name in extensions), cwd=tmp_path)
    assert "cksum" in (tmp_path / "direct.folded").read_text()
    for name in extensions:
        direct, later = (tmp_path / f"{stem}.{name}" for stem in ("direct", "later"))
        assert direct.read_bytes() == later.read_bytes(), name
    folded = (tmp_path / "direct.folded").read_text()
    assert run("render", "-f", input=folded).stdout == folded


def test_full_disk_keeps_the_old_file_and_rescues_the_profile(tmp_path, rescue):
    need("unshare")
    (tmp_path / "disk").mkdir()
    script = """mount -t tmpfs -o size=8k none disk && echo old >disk/a.html &&
                { "$@"; echo $?; ls -A disk; cat disk/a.html; }"""
    done = subprocess.run(["unshare", "--mount", "sh", "-c", script, "sh", BINARY, "-o",
                           "disk/a.html", *SLEEP], cwd=tmp_path, capture_output=True, text=True,
                          env={**os.environ, "TMPDIR": str(rescue)}, timeout=300)
    assert done.stdout.split() == ["125", "a.html", "old"], done.stderr
    assert "No space left on device" in done.stderr
    assert_rescued(done.stderr, rescue)


def test_closed_pipe_rescues_the_profile(rescue, spawn):
    sleeper = spawn("sh", "-c", "echo ready; exec sleep 600")
    wait_until_asleep(sleeper.pid)
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([BINARY, "-f", "-p", str(sleeper.pid), "-d", "0.3"], stdout=writing,
                          stderr=subprocess.PIPE, text=True, timeout=300,
                          env={**os.environ, "TMPDIR": str(rescue)})
    os.close(writing)
    assert done.returncode == 1 and "Broken pipe" in done.stderr
    assert_rescued(done.stderr, rescue)


def test_files_belong_to_whoever_called_sudo(tmp_path):
    (tmp_path / "old.folded").write_text("root's")
    run("-o", "new.svg", "-o", "old.folded", *SLEEP, cwd=tmp_path,
        env={**os.environ, "SUDO_UID": str(NOBODY), "SUDO_GID": str(NOBODY)})
    assert {(path.stat().st_uid, path.stat().st_gid) for path in tmp_path.iterdir()} == {
        (NOBODY, NOBODY)}


def test_another_users_link_or_fifo_is_refused_before_recording(tmp_path):
    (tmp_path / "private").mkdir()
    (tmp_path / "link").symlink_to("private")
    os.mkfifo(tmp_path / "fifo.svg")
    for name in ("link", "fifo.svg"):
        os.lchown(tmp_path / name, NOBODY, NOBODY)
    for output in ("link/a.svg", "fifo.svg"):
        done = run("-p", os.getpid(), "-d", 1, "-o", output, cwd=tmp_path, status=1)
        assert "another user's" in done.stderr and "Recording" not in done.stderr
    assert os.listdir(tmp_path / "private") == []


def test_series_keeps_the_newest_and_spares_other_files(tmp_path, spawn):
    sleeper = spawn("sh", "-c", "echo ready; exec sleep 600")
    (tmp_path / "p-%.folded").write_text("not ours")
    done = run("-p", sleeper.pid, "-d", 1.5, "--every", "250ms", "--keep", 2, "-o", "p-%%.folded",
               cwd=tmp_path)
    written = re.findall(r"Wrote (\S+)", done.stderr)
    assert len(set(written)) == len(written) > 2
    assert sorted(os.listdir(tmp_path)) == sorted(["p-%.folded", *written[-2:]])
    assert (tmp_path / "p-%.folded").read_text() == "not ours"


def test_series_needs_the_time_in_its_name(tmp_path):
    done = run("-p", os.getpid(), "--every", 1, "-o", "p.svg", cwd=tmp_path, status=2)
    assert "put the time in the name" in done.stderr
