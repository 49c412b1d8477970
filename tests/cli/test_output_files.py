"""Where results go, and that a file is whole or absent."""
import os
import pty
import resource
import subprocess
import time
from pathlib import Path

import pytest
from harness import BINARY, run

SMALL = "app;main 3\n"
LARGE = "".join(f"app;function_{i} 1\n" for i in range(100000))


def render(*args, text=SMALL, **kwargs):
    return run("render", *args, input=text, **kwargs)


def on_terminal(directory, *args):
    master, terminal = pty.openpty()
    try:
        return subprocess.run([BINARY, "render", *args], input=SMALL, text=True, cwd=directory,
                              stdout=terminal, stderr=subprocess.PIPE, timeout=60)
    finally:
        os.close(master)
        os.close(terminal)


def test_each_extension_gives_its_format(tmp_path):
    starts = {"a.svg": b"<?xml", "a.HTML": b"<!doctype", "a.folded": b"app;", "a.txt": b"profile",
              "a.pb.gz": b"\x1f\x8b", "a.speedscope.json": b'{"$schema'}
    done = render("-f", *(f"-o{name}" for name in starts), cwd=tmp_path)
    assert done.stdout == SMALL
    assert sorted(os.listdir(tmp_path)) == sorted(starts)
    for name, start in starts.items():
        assert (tmp_path / name).read_bytes().lower().startswith(start)


def test_redirected_stdout_gets_the_svg():
    assert "<svg" in render().stdout and "<svg" in render("-o", "-").stdout


def test_terminal_gets_a_new_file_each_time(tmp_path):
    messages = "".join(on_terminal(tmp_path).stderr for _ in range(3))
    names = os.listdir(tmp_path)
    assert len(names) == 3 and all(name.endswith(".svg") and name in messages for name in names)
    assert on_terminal(tmp_path, "--format", "pprof", "-o", "-").returncode == 2


@pytest.mark.parametrize("args, status, cause", [
    (["-o", "a.png"], 2, "--format"), (["--format", "png"], 2, "speedscope"),
    (["-o", "-", "-o", "-"], 2, "stdout"), (["-f", "-o", "/dev/stdout"], 2, "stdout"),
    (["-o", "absent/a.svg"], 1, "create its directory"), (["-o", "."], 1, "directory"),
    (["-o", "a" * 300 + ".svg"], 1, "too long"),
])
def test_outputs_are_checked_before_the_input_is_read(tmp_path, args, status, cause):
    done = run("render", "no-such-input", "-o", "good.svg", *args, cwd=tmp_path, status=status)
    assert cause in done.stderr and done.stderr.count("\n") == 1
    assert os.listdir(tmp_path) == []


def test_replacing_a_file_keeps_its_mode(tmp_path):
    path = tmp_path / "a.folded"
    path.write_text("old")
    path.chmod(0o600)
    render("-o", path, env={})
    assert (path.read_text(), path.stat().st_mode & 0o777) == (SMALL, 0o600)
    assert os.listdir(tmp_path) == ["a.folded"]


def test_link_at_the_name_is_replaced_not_followed(tmp_path):
    (tmp_path / "precious").write_text("kept")
    (tmp_path / "a.folded").symlink_to("precious")
    render("-o", tmp_path / "a.folded")
    assert (tmp_path / "precious").read_text() == "kept"
    assert (tmp_path / "a.folded").read_text() == SMALL


def test_own_link_to_a_directory_is_followed(tmp_path):
    (tmp_path / "real").mkdir()
    (tmp_path / "link").symlink_to(tmp_path / "real")
    render("-o", "link//../link/a.folded", cwd=tmp_path)
    assert (tmp_path / "real" / "a.folded").read_text() == SMALL


def test_devices_and_fifos_are_written_to(tmp_path):
    render("-o", "/dev/null")
    assert Path("/dev/null").is_char_device()
    assert render("-o", "/dev/stdout", "--format", "folded").stdout == SMALL
    fifo = tmp_path / "fifo.folded"
    os.mkfifo(fifo)
    with subprocess.Popen(["cat", fifo], stdout=subprocess.PIPE, text=True) as reader:
        render("-o", fifo)
        assert reader.stdout.read() == SMALL


def test_failed_write_keeps_the_old_file_and_the_other_outputs(tmp_path):
    (tmp_path / "a.folded").write_text("old")
    done = render("-o", "a.folded", "-o", "a.txt", text=LARGE, cwd=tmp_path, status=1,
                  preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (65536, 65536)))
    assert "cannot write a.folded: File too large" in done.stderr
    assert (tmp_path / "a.folded").read_text() == "old"
    assert sorted(os.listdir(tmp_path)) == ["a.folded", "a.txt"]


def test_closed_pipe_is_reported():
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([BINARY, "render", "-f"], input=SMALL, text=True, stdout=writing,
                          stderr=subprocess.PIPE, timeout=60)
    os.close(writing)
    assert done.returncode == 1 and "Broken pipe" in done.stderr


def has_begun_writing(pid, directory):
    try:
        return any(os.readlink(fd).startswith(str(directory)) and fd.stat().st_size
                   for fd in Path(f"/proc/{pid}/fd").iterdir())
    except OSError:
        return False


def test_sigkill_while_writing_leaves_no_half_file(tmp_path):
    source, directory = tmp_path / "input", tmp_path / "out"
    source.write_text(LARGE)
    directory.mkdir()
    for _ in range(20):
        with subprocess.Popen([BINARY, "render", source, "-o", directory / "a.folded"]) as tool:
            while tool.poll() is None and not has_begun_writing(tool.pid, directory):
                time.sleep(0.0005)
            tool.kill()
        if not (directory / "a.folded").exists():
            return
        assert (directory / "a.folded").stat().st_size == len(LARGE)
        (directory / "a.folded").unlink()
    pytest.fail("the tool was never caught in the middle of writing")
