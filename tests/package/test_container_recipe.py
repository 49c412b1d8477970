"""The entrypoint, in what an Alpine container amounts to: busybox, musl and new namespaces."""
import glob
import shutil
from xml.etree import ElementTree

import pytest

from harness import ROOT, Folded
from shell import container, sh

SUITE = "for i in 1 2 3; do client ask; done; echo suite: done; exit 3"
# Stands in front of the real binary, to keep its arguments and the profile's exact values.
WRAPPER = '#!/bin/sh\necho "$@" >/arguments\nexec /real -o /profile.folded "$@"\n'


@pytest.fixture
def root(privileged, static, tmp_path):
    for folder in "bin", "lib", "dev":
        (tmp_path / folder).mkdir()
    (tmp_path / "dev/null").touch()
    shutil.copy("/bin/busybox", tmp_path / "bin")
    for applet in "sh", "basename", "date", "pidof", "sleep":
        (tmp_path / "bin" / applet).symlink_to("busybox")
    shutil.copy(glob.glob("/lib/ld-musl-*.so.1")[0], tmp_path / "lib")
    sh("musl-gcc", "-O2", "-o", tmp_path / "bin/server", ROOT / "tests/workloads/forking_server.c")
    shutil.copy(tmp_path / "bin/server", tmp_path / "bin/client")
    shutil.copy(static, tmp_path / "bin/offcpu-flame")
    shutil.copy(ROOT / "packaging/container/entrypoint.sh", tmp_path)
    return tmp_path


def enter(root, suite=SUITE, status=3, **settings):
    env = {"PATH": "/bin", "SERVER": "server serve", "SERVER_READY": "[ -S /socket ]", **settings}
    return sh(*container(root), "/entrypoint.sh", "sh", "-c", suite, env=env, status=status,
              timeout=120)


def text_of(svg):
    return " ".join(ElementTree.fromstring(svg).itertext())


def wrap_the_tool(root):
    (root / "bin/offcpu-flame").rename(root / "real")
    (root / "bin/offcpu-flame").write_text(WRAPPER)
    (root / "bin/offcpu-flame").chmod(0o755)


@pytest.mark.parametrize("server", ["server serve", "/bin/server foreground"])
def test_only_the_svg_is_on_stdout_and_the_status_is_the_suite_s(root, server):
    done = enter(root, SERVER=server, FLAMEGRAPH_OFFCPU="1")
    assert "wait_for_storage" in text_of(done.stdout)
    assert "server: starting" in done.stderr and "suite: done" in done.stderr


def test_records_the_server_s_children_whole_and_not_the_suite(root):
    wrap_the_tool(root)
    enter(root, FLAMEGRAPH="1", FLAMEGRAPH_OFFCPU="1")
    stacks = Folded.parse((root / "profile.folded").read_text())
    assert stacks.share("server") == 1
    assert stacks.having("_start", "main", "wait_for_storage", "[sleep]").total > 590_000, stacks


@pytest.mark.parametrize("settings, hertz", [({}, 999), ({"PERF_FREQ": "200"}, 200)])
def test_flamegraph_samples_the_cpu_at_perf_freq(root, settings, hertz):
    wrap_the_tool(root)
    done = enter(root, FLAMEGRAPH="1", FLAMEGRAPH_OFFCPU="0", **settings)
    assert "compute_answer" in text_of(done.stdout) and "[sleep]" not in text_of(done.stdout)
    assert f"--on-cpu -F {hertz} " in (root / "arguments").read_text()


def test_without_either_switch_the_suite_just_runs(root):
    assert enter(root).stdout == "suite: done\n"


def test_a_server_that_does_not_come_up_is_named(root):
    done = enter(root, status=125, FLAMEGRAPH="1", SERVER_NAME="absent", SERVER_TIMEOUT="0")
    assert done.stdout == "" and "no ready process 'absent'" in done.stderr
