"""For a guest booted with lockdown=integrity. The last test leaves it unable to record."""
from pathlib import Path

from recording import ASLEEP, record
from refusal import refusal

LOCKDOWN = Path("/sys/kernel/security/lockdown")


def test_integrity_allows_everything():
    assert "[integrity]" in LOCKDOWN.read_text()
    done = record("--wall", "--wakers", "--", "sleep", 0.3)
    waits = done.folded.having("clock_nanosleep", "do_nanosleep", "[sleep]", "--")
    assert waits.total > 300_000 * ASLEEP, done.folded


def test_confidentiality_is_named(reader):
    LOCKDOWN.write_text("confidentiality")
    assert "lockdown=confidentiality" in refusal("-p", reader.pid)
    # A container has no securityfs to read it from.
    assert "lockdown" in refusal("-p", reader.pid, hiding="/sys/kernel/security")
