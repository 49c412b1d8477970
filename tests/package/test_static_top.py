"""`top` draws from the static binary alone, with no terminfo and no locales."""
import os
import pty
import select
import shutil
import subprocess

from shell import chrooted


def read_until(terminal, wanted):
    seen = b""
    while wanted not in seen:
        assert select.select([terminal], [], [], 120)[0], seen
        seen += os.read(terminal, 4096)
    return seen


def test_draws_in_an_otherwise_empty_root(privileged, static, tmp_path):
    shutil.copy(static, tmp_path / "offcpu-flame")
    terminal, its_end = pty.openpty()
    env = {"PATH": os.environ["PATH"], "TERM": "xterm-256color", "LANG": "en_US.UTF-8"}
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as target, subprocess.Popen(
            [*chrooted(tmp_path), "/offcpu-flame", "top", "-p", str(target.pid), "0.2"],
            stdin=its_end, stdout=its_end, stderr=its_end, env=env) as top:
        os.close(its_end)
        try:
            assert b"\x1b[?1049h" in read_until(terminal, b"[pipe] cat")
            os.write(terminal, b"\x1b[C")
            read_until(terminal, b"__libc_start_main")
            os.write(terminal, b"q")
            read_until(terminal, b"\x1b[?1049l")
            assert top.wait(timeout=120) == 0
        finally:
            top.kill()
            os.close(terminal)
