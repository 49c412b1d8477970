"""`top`, piped and in a terminal, on threads whose behaviour is known."""
import os
import re
import resource
import signal
import subprocess

import pytest

from harness import BINARY, need, run
from recording import state_of, wait_until
from tmux import Terminal

HOSTILE = b"\x1b]2;x\x07\xe2\x80\xae\xff\xe6\x97\xa5\n"  # retitles, reverses text, is wide


@pytest.fixture
def target(workload, spawn):
    return spawn(workload("deadlock"))


@pytest.fixture
def terminal(tmp_path_factory):
    need("tmux")
    opened = Terminal(tmp_path_factory.mktemp("tmux"))
    yield opened
    opened.close()


@pytest.fixture
def top(terminal, target):
    terminal.start(BINARY, "top", "-p", target.pid, "0.2")
    terminal.wait_for(r"plato .* lock 100%")
    return terminal


def intervals(text):
    """For each interval, its threads by name: run, run queue and blocked in %, then the rest."""
    def threads(block):
        rows = re.findall(r"^ +\d+ deadlock +\d+ (\S+)" + r" +([\d.]+|-)%?" * 3 + r" +(.*)", block,
                          re.M)
        return {name: (*(float(share.replace("-", "0")) for share in shares), rest)
                for name, *shares, rest in rows}
    return [threads(block) for block in re.split(r"^\d\d:\d\d:\d\d ", text, flags=re.M)[1:]]


def test_piped_intervals_add_up_and_show_the_deadlock(target):
    for task in os.listdir(f"/proc/{target.pid}/task"):
        if open(f"/proc/{task}/comm").read() in ("plato\n", "kant\n"):
            wait_until(lambda: state_of(task) == "S", "the deadlock is complete")
    text = run("top", "-p", target.pid, "0.3", "3").stdout
    seen = intervals(text)
    assert len(seen) == 3 and "\x1b" not in text
    for threads in seen:
        assert set(threads) == {"deadlock", "plato", "kant", "cruncher", "napper"}
        assert all(sum(row[:3]) == pytest.approx(100, abs=0.2) for row in threads.values())
        assert threads["cruncher"][2] < 50
        assert threads["plato"][:3] == (0, 0, 100)
    assert next(iter(seen[-1])) == "cruncher"
    asleep = [re.fullmatch(r"([\d.]+) (m?s) +- lock 100%", threads["kant"][3]) for threads in seen]
    seconds = [float(found[1]) / (1000 if found[2] == "ms" else 1) for found in asleep]
    assert seconds[0] < seconds[1] < seconds[2] and seconds[2] >= 0.9
    assert re.search(r"% deadlock +crunch$", text, re.M)
    assert re.search(r"\[lock\] plato: holds_fork > wants_knife", text)
    assert re.search(r"\[sleep\] napper: naps > nap", text)


def test_hiding_idle_keeps_the_deadlock(target):
    text = run("top", "-p", target.pid, "--hide", "idle", "--sort", "thread", "0.2", "2").stdout
    assert list(intervals(text)[1]) == ["cruncher", "kant", "napper", "plato"]
    assert "hidden" in text and "[lock] kant" in text


def test_duration_rows_and_command():
    done = run("top", "-n", "1", "-d", "0.5", "10", "--", "sh", "-c", "echo hello; exec sleep 9")
    assert len(re.findall(r"^\d\d:\d\d:\d\d  500 ms ", done.stdout, re.M)) == 1
    assert re.search(r"WAIT\n.*\[sleep\] sleep.*\n(    \.\.\. \d+ more\n)?\n\Z", done.stdout)
    assert "hello" in done.stderr and "hello" not in done.stdout
    run("top", "--", "sh", "-c", "exit 7", status=7)


def test_a_closed_pipe_ends_it_and_a_full_disk_is_an_error(target, spawn):
    top = spawn(BINARY, "top", "-p", target.pid, "0.05", ready=None)
    top.stdout.readline()
    top.stdout.close()
    assert top.wait(timeout=60) == 0
    with open("/dev/full", "w") as full:
        done = subprocess.run([BINARY, "top", "-p", str(target.pid), "0.05"], stdout=full,
                              stderr=subprocess.PIPE, text=True, timeout=60)
    assert done.returncode == 1 and "No space left" in done.stderr


@pytest.mark.parametrize("words", ["soon", "1ms", "1 0", "1 2 3", "--sort size", "--hide naps"])
def test_wrong_usage(words):
    assert run("top", "-p", os.getpid(), *words.split(), status=2).stderr.count("\n") == 1


def test_drills_down_sorts_pauses_and_hides(top):
    top.press("s", "s", "s", "s", "s")
    top.wait_for(r"\*THREAD.*\n.*cruncher.*\n.*deadlock.*\n.*kant.*\n.*napper.*\n.*plato")
    top.press("Down", "Down", "Enter")
    top.wait_for(r"Stacks of kant \(TID")
    top.wait_for(r"\[kernel\] +\w*futex(.*\n)+deadlock +wants_fork\ndeadlock +holds_knife")
    top.press("Left", "Tab")
    top.wait_for(r"\*SELF.*\n.* crunch$")
    top.press("p")
    if re.search(r"\*SELF.*\n.* crunch$", top.wait_for(r"^PAUSED(.*\n)+")[0], re.M):
        top.press("Enter")
        top.wait_for(r"running +cruncher +crunch < computes")
        top.press("Left")
    paused = top.wait_for(r"^PAUSED(?:.*\n)+.*plato.*")[0]
    run("top", "0.5", "1", "--", "sleep", "1")  # several intervals pass
    assert top.screen().startswith(paused)
    top.press("p", "i")
    top.wait_for(r"\A\d(.*\n)+.*\*THREAD.*\n.*cruncher.*\n.*kant(.*\n)+.*i show idle")
    top.press("Tab", "z")
    top.wait_for(r"\A.*\n.*\n\n +\*TIME +COUNT WAIT")
    top.press("?")
    top.wait_for("sort by the next column")
    top.press("q")
    assert top.status() == 0
    top.wait_until_restored()


def test_survives_any_size(top):
    for width, height in (1, 1), (200, 2), (3, 50), (30, 5):
        top.tmux("resize-window", "-x", width, "-y", height)
        top.press("Down", "Enter", "Tab", "NPage", "?", "?", "Left", "s")
    top.wait_for(r"TID.*\n.*\nq quit")
    top.tmux("resize-window", "-x", 140, "-y", 40)
    top.wait_for(r"PID .*PROCESS .*SWITCH BLOCKED ON\n(.*\n){35}q quit")


@pytest.mark.parametrize("signals, statuses", [
    ([signal.SIGTERM], {0}),
    ([signal.SIGINT], {0}),
    ([signal.SIGUSR1], {128 + signal.SIGUSR1}),
    ([signal.SIGTERM, signal.SIGINT, signal.SIGHUP], {0, 129, 130, 143}),
])
def test_a_signal_restores_the_terminal(top, signals, statuses):
    assert top.modes() != top.modes_at_first
    job = top.job()
    for number in signals:
        os.kill(job, number)
    assert top.status() in statuses
    top.wait_until_restored()


def test_ctrl_z_gives_the_terminal_back_until_fg(top):
    job, drawing = top.job(), top.modes()
    for _ in range(2):
        top.press("C-z")
        wait_until(lambda: state_of(job) == "T", "it stops")
        top.wait_until_restored()
        top.type("fg")
        top.wait_for(r"plato .* lock 100%")
        wait_until(lambda: top.modes() == drawing, "it has the terminal again")
    top.press("C-z")
    wait_until(lambda: state_of(job) == "T", "it stops")
    os.kill(job, signal.SIGTERM)
    os.kill(job, signal.SIGCONT)
    wait_until(lambda: state_of(job) == "Z", "it ends in the background")
    assert top.modes() == top.modes_at_first


def test_the_last_interval_stays_when_the_target_ends(top, target):
    target.stdin.close()
    assert top.status() == 0
    top.wait_until_restored()
    assert "FUNCTION ON THE CPU" in top.tmux("capture-pane", "-p", "-S", "-100")


def test_a_command_does_not_write_over_the_view(terminal):
    terminal.start(BINARY, "top", "0.1", "--", "sh", "-c", "while echo $((6*7))x; do sleep 1; done")
    terminal.wait_for(r"\[child\] sh")
    terminal.press("q")
    assert terminal.status() == 0
    assert "42x" not in terminal.screen()


def test_an_error_is_printed_on_the_restored_terminal(top):
    resource.prlimit(top.job(), resource.RLIMIT_NOFILE, (4, 4))
    assert top.status() == 1
    top.wait_until_restored()
    top.wait_for("^offcpu-flame: .*Too many open files")


def test_ends_with_its_terminal_even_under_nohup(target, spawn):
    terminal, its_end = os.openpty()
    top = spawn("sh", "-c", 'trap "" HUP; exec "$@"', "sh", BINARY, "top", "-p", target.pid,
                ready=None, stdin=its_end, stdout=its_end, env={"TERM": "xterm"})
    os.close(its_end)
    assert os.read(terminal, 100)
    os.close(terminal)
    assert top.wait(timeout=60) == 0


def test_hostile_names_stay_text(terminal, workload, spawn):
    target = spawn(workload("deadlock"), os.fsdecode(HOSTILE))
    title = terminal.state("pane_title")
    terminal.start(BINARY, "top", "-p", target.pid, "0.2")
    terminal.wait_for(r"\d \?\]2;x\?\?\?日\?     [ \d.%-]{20}       - ")
    terminal.wait_for(r"\[sleep\] \?\]2;x\?\?\?日\?: naps")
    assert terminal.state("pane_title") == title
    text = run("top", "-p", target.pid, "0.1", "1", text=False, env={"LANG": "C"}).stdout
    assert b"?]2;x?????" in text and re.fullmatch(rb"[\n -~]+", text)


def test_needs_no_terminfo(terminal, target):
    terminal.start("env", "TERM=nothing-known", BINARY, "top", "-p", target.pid, "0.2")
    terminal.wait_for(r"plato .* lock 100%")
    terminal.press("Down", "Right")
    terminal.wait_for("Stacks of")
    terminal.press("q")
    assert terminal.status() == 0
    terminal.wait_until_restored()
