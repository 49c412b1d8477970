"""Builds the programs in workloads/names, and takes them apart as distributions do."""
import contextlib
import ctypes
import fcntl
import lzma
import os
import re
import socket
import struct
import subprocess
import time
import urllib.request
from pathlib import Path

import pytest

from harness import need

SOURCES = Path(__file__).parent / "workloads" / "names"
CLONE_NEWNET, SIOCSIFFLAGS, IFF_UP = 0x40000000, 0x8914, 1


def tool(*command, **kwargs):
    need(command[0])
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **kwargs)
    assert done.returncode == 0, done.stderr
    return done.stdout


def build(output, source, *flags, compiler="gcc"):
    tool(compiler, "-O2", "-g", "-Wl,--build-id", "-o", output, SOURCES / source, *flags)
    return output


def build_go(output, *flags, cgo=False):
    sources = ["kitchen.go", "kitchen_cgo.go"] if cgo else ["kitchen.go"]
    tool("go", "build", "-o", output, *flags, *sources, cwd=SOURCES,
         env={**os.environ, "CGO_ENABLED": str(int(cgo)), "GOFLAGS": ""})
    return output


def build_rust(output, mangling):
    """Later compilers default to v0, and accept the other choice only as an unstable option."""
    tool("rustc", "-o", output, "-Zunstable-options", f"-Csymbol-mangling-version={mangling}",
         SOURCES / "pantry.rs", env={**os.environ, "RUSTC_BOOTSTRAP": "1"})
    return output


def line_of(source, comment):
    lines = (SOURCES / source).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if comment in line)


def symbols_of(program):
    """The address of each function, by its raw name."""
    fields = (line.split(maxsplit=2) for line in tool("nm", "--defined-only", program).splitlines())
    return {name: int(address, 16) for address, kind, name in fields if kind in "tTW"}


def build_id(program):
    return re.search(r"Build ID: (\w+)", tool("readelf", "-n", program))[1]


def build_id_path(directory, program):
    digits = build_id(program)
    return directory / ".build-id" / digits[:2] / f"{digits[2:]}.debug"


def split(program, debug_file, *flags, link=False):
    """Moves the symbols and DWARF to debug_file."""
    debug_file.parent.mkdir(parents=True, exist_ok=True)
    tool("objcopy", "--only-keep-debug", *flags, program, debug_file)
    tool("objcopy", "--strip-all", *[f"--add-gnu-debuglink={debug_file}"] * link, program)
    return debug_file


def keep_as_minidebuginfo(program, *names):
    """Strips the program, and puts these symbols back in a .gnu_debugdata section."""
    mini = split(program, program.with_suffix(".mini"))
    tool("objcopy", "--strip-all", *(f"--keep-symbol={name}" for name in names), mini)
    mini.write_bytes(lzma.compress(mini.read_bytes()))
    tool("objcopy", f"--add-section=.gnu_debugdata={mini}", program)
    mini.unlink()


def debuginfod_environment(directory, url="", **settings):
    """Only ever the given server, never one that the machine is set up to ask."""
    return {**os.environ, "DEBUGINFOD_URLS": url, "no_proxy": "127.0.0.1",
            "DEBUGINFOD_CACHE_PATH": str(directory / "cache"), **settings}


@contextlib.contextmanager
def silent_server():
    """The URL of a server that takes connections and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield f"http://127.0.0.1:{server.getsockname()[1]}"


@contextlib.contextmanager
def debuginfod_server(directory, digits):
    """Serves the directory, once it has indexed the build ID. Call it in private_network()."""
    need("debuginfod")
    url = "http://127.0.0.1:8002"
    command = ["debuginfod", "-d", ":memory:", "-p", "8002", "-c", "1", "-F", directory]
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    deadline = time.monotonic() + 60
    with subprocess.Popen(command, env=debuginfod_environment(directory.parent),
                          stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while True:
                try:
                    opener.open(f"{url}/buildid/{digits}/debuginfo").close()
                    break
                except OSError:
                    assert server.poll() is None and time.monotonic() < deadline
                    time.sleep(0.05)
            yield url
        finally:
            server.kill()


@contextlib.contextmanager
def private_network():
    """Leaves this thread and its children only a loopback: debuginfod listens on every address."""
    libc = ctypes.CDLL(None)
    with open("/proc/thread-self/ns/net") as original:
        if libc.unshare(CLONE_NEWNET):
            pytest.skip("a private network namespace needs root")
        try:
            with socket.socket() as handle:
                fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
            yield
        finally:
            assert libc.setns(original.fileno(), CLONE_NEWNET) == 0
