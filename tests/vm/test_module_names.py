"""Frames in a kernel module, which only a guest may load."""
import pytest

from harness import Folded


@pytest.mark.full
def test_a_modules_functions_are_named(guest):
    done = guest("6.1", """
        offcpu-flame --on-cpu -K -d 3 -o /out/dd.folded -- \
            dd if=/dev/nullb0 of=/dev/null iflag=direct bs=512
        """, modules=["null_blk nr_devices=1"])
    folded = Folded.parse((done.out / "dd.folded").read_text())
    assert folded.having("vfs_read", "null_queue_rq").total > 0, folded
