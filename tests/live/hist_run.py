"""Runs `hist` around a piece of a test."""
import contextlib
import json
import signal
import subprocess
import types

from harness import BINARY, run


def report(kind, *args):
    """The one report of a run that ends by itself."""
    return json.loads(run("hist", kind, "--json", *args, errors="replace").stdout)


@contextlib.contextmanager
def watching(kind, *args):
    """Records the body. Then the result has `stdout`, `stderr` and, with --json, `reports`."""
    result = types.SimpleNamespace()
    with subprocess.Popen([BINARY, "hist", kind, *map(str, args)], stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, bufsize=0) as process:
        try:
            first = process.stderr.readline()
            assert first.startswith(b"Recording"), first
            yield result
            process.send_signal(signal.SIGINT)
            result.stdout, result.stderr = map(bytes.decode, process.communicate(timeout=120))
        finally:
            process.kill()
    assert process.returncode == 0, result.stderr
    if "--json" in args:
        result.reports = [json.loads(line) for line in result.stdout.splitlines()]
