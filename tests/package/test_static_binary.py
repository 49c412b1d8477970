"""`make static`: one small file that needs nothing else."""
import re
import shutil
import subprocess
from xml.etree import ElementTree

from harness import BUILD, ROOT, Folded
from shell import chrooted, sh


def test_is_under_6_mb_and_loads_no_library(static):
    assert static.stat().st_size < 6_000_000
    segments = sh("readelf", "--program-headers", static).stdout
    assert "LOAD" in segments and "INTERP" not in segments


def test_every_linked_library_has_its_licence_listed(static):
    link_map = (BUILD / "static/link.map").read_text()
    linked = {re.sub(r"-[\d.]+\.a$", ".a", name)
              for name in re.findall(r"/(lib[\w.+-]+\.a)\(", link_map)} - {"liboffcpu-flame.a"}
    licences = static.with_suffix(".licenses").read_text()
    assert "libbpf.a" in linked
    assert linked <= set(re.findall(r"^(lib\S+\.a) ", licences, re.M))
    assert licences.startswith((ROOT / "LICENSE").read_text())


def test_records_and_renders_in_an_otherwise_empty_root(privileged, static, tmp_path):
    shutil.copy(static, tmp_path / "offcpu-flame")
    tool = [*chrooted(tmp_path), "/offcpu-flame"]
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as target:
        target.stdin.write(b"started\n")
        target.stdin.flush()
        target.stdout.readline()
        sh(*tool, "-p", target.pid, "-d", "0.5", "-o", "/saved.pb.gz", env={})
    stacks = Folded.parse(sh(*tool, "render", "-f", "/saved.pb.gz", env={}).stdout)
    assert stacks.share("cat", "__libc_start_main", "read", "[pipe]") > 0.9, stacks
    svg = sh(*tool, "render", "/saved.pb.gz", env={}).stdout
    assert "[pipe]" in "".join(ElementTree.fromstring(svg).itertext())
