"""Debian's stock redis-server and PostgreSQL under their own benchmarks."""
import subprocess

import pytest

import servers
from recording import Recorder, record, wait_until

ENTRY_POINTS = {"_start", "clone3", "__clone3", "clone", "__clone", "thread_start"}


def reaches_entry(frames):
    # A stripped program's own _start may have no name; what it calls has.
    return frames[1] in ENTRY_POINTS or frames[2:3] == ["__libc_start_main"]


@pytest.fixture(scope="module")
def postgresql():
    with servers.postgresql() as server:
        yield server


@pytest.mark.parametrize("mode", [(), ("--on-cpu",)], ids=["off-CPU", "on-CPU"])
def test_redis_stacks_reach_the_entry_point(mode):
    with servers.redis() as redis, servers.load(*redis.benchmark, "-t", "set,get", "-l"):
        run = record("-p", redis.pid, "-d", 2, *mode)
    main = run.folded.where(lambda frames: frames[0] == "redis-server")
    assert run.folded.where(reaches_entry).total >= 0.99 * run.folded.total
    assert main.share("_start", "main", "aeMain") >= 0.99
    assert main.having("readQueryFromClient" if mode else "[poll]").total > 0


@pytest.mark.parametrize("mode", [(), ("--on-cpu",)], ids=["off-CPU", "on-CPU"])
def test_postgresql_stacks_reach_the_entry_point_in_backends_born_later(postgresql, mode):
    with Recorder("-p", postgresql.pid, *mode) as run:
        subprocess.run([*postgresql.benchmark, "-b", "select-only@50", "-b", "tpcb-like@1", "-c",
                        "2", "-T", "3"], check=True)
    assert run.folded.where(reaches_entry).total >= 0.99 * run.folded.total
    assert run.folded.having("main", "PostmasterMain", "PostgresMain", "PortalRun").total > 0


def test_a_row_lock_is_a_poll_that_the_holders_commit_ends(postgresql, spawn):
    def ask(query):
        return subprocess.run([*postgresql.psql, "-Atc", query], capture_output=True,
                              text=True).stdout

    update = "UPDATE pgbench_branches SET bbalance = 1"
    with Recorder("-p", postgresql.pid, "--wakers", "--threads", "-U") as run:
        holder = spawn(*postgresql.psql, "-Atq", ready=None)
        print(f"BEGIN; {update}; SELECT pg_backend_pid();", file=holder.stdin)
        holder_pid = int(holder.stdout.readline())
        waiter = spawn(*postgresql.psql, "-c", update, ready=None)
        wait_until(lambda: ask("SELECT 1 FROM pg_locks WHERE NOT granted"), "the row is contended")
        print("SELECT pg_sleep(0.2); COMMIT;", file=holder.stdin)
        waiter.wait()
    waits = run.folded.having("heap_update", "XactLockTableWait", "epoll_wait", "[poll]")
    assert waits.total >= 200000
    assert waits.share("--", "ProcLockWakeup", "LockReleaseAll", f"postgres-{holder_pid}") > 0.9
