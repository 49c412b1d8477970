"""The harness itself: a test in a guest means nothing unless its failure reaches the host."""
import pytest


def test_output_files_and_status_come_back(guest):
    done = guest("6.1", """
        nproc; ls /sys/class/net; blockdev --getsize64 /dev/scratch; ls /dev/nullb0
        echo complaint >/dev/stderr; echo kept >/out/file
        sleep 1000 &
        exit 7""", status=7, cpus=3, disk="64M", modules=["null_blk nr_devices=1"])
    assert done.stdout.split() == ["3", "lo", str(64 << 20), "/dev/nullb0"]
    assert done.stderr.endswith("complaint\n")
    assert (done.out / "file").read_text() == "kept\n"


@pytest.mark.full
@pytest.mark.parametrize("script, options, message", [
    ("echo c >/proc/sysrq-trigger", {}, "Kernel panic"),
    ("echo '<2>BUG: made up' >/dev/kmsg", {}, "kernel complained"),
    ("sleep 1000", {"timeout": 3}, "no result after 3 s"),
])
def test_a_broken_guest_fails(guest, script, options, message):
    assert message in guest("6.1", script, status=125, **options).stderr
