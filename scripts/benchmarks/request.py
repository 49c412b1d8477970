"""CPU time added to a request of redis-benchmark and of pgbench, beside offcputime."""
import argparse
import functools
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable

import servers
from benchmarks import tracers
from benchmarks.common import added, at_most, interleave, spread
from recording import LAST_CPU, wait_until

SECONDS = 0.15
SLICES = 7
PINNED = ["taskset", "-c", LAST_CPU]
# pgbench's select-only query, which also counts itself.
QUERY = """\\set aid random(1, 100000)
SELECT abalance, nextval('requests') FROM pgbench_accounts WHERE aid = :aid;
"""


def per_request_us(command: tracers.Command | None, server: int, client: int,
                   served: Callable[[], int]) -> float:
    """Server, client and tracer together: a hook runs on whichever thread switches or wakes."""
    slices = []
    with tracers.attached(command, server) as tracer_ns:
        first = last = served(), tracers.cpu_ns(server, client)
        before_ns = tracer_ns()
        for _ in range(SLICES):
            time.sleep(SECONDS)
            now = served(), tracers.cpu_ns(server, client)
            slices.append((now[1] - last[1]) / (now[0] - last[0]))
            last = now
        own_ns = (tracer_ns() - before_ns) / (last[0] - first[0])
    return (statistics.median(slices) + own_ns) / 1000


def compare(title: str, server: int, client: int, served: Callable[[], int], rounds: int) -> bool:
    # On one CPU, the cost of waking an idle virtual CPU does not drown the difference.
    subprocess.run(["taskset", "-apc", LAST_CPU, str(server)], check=True, capture_output=True)
    commands = {"alone": None, "offcpu-flame": tracers.ours(), "offcputime": tracers.offcputime,
                "empty hooks": tracers.empty_hooks}
    results = interleave({name: functools.partial(per_request_us, command, server, client, served)
                          for name, command in commands.items()}, rounds)
    print(f"{title}, medians and quartiles:")
    print(f"  {'a request alone':16} {spread(results['alone'])} us")
    for name in list(commands)[1:]:
        print(f"  {name:16} +{spread(added(results, name))} us")
    ratio = (statistics.median(added(results, "offcpu-flame"))
             / statistics.median(added(results, "offcputime")))
    return at_most("ours / offcputime's", ratio, 1 / 3)


def asker(*command: str) -> Callable[[str], str]:
    """Sends a line to a client that stays connected, and returns the first line of the answer."""
    client = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
                              bufsize=1)

    def ask(line: str) -> str:
        assert client.stdin and client.stdout
        print(line, file=client.stdin)
        return client.stdout.readline()
    return ask


def on_redis(rounds: int) -> bool:
    with servers.redis() as redis, servers.load(*PINNED, *redis.benchmark, "-n", 2 * 10**9,
                                                "-c", 1, "INCR", "requests") as load:
        ask = asker("redis-cli", "-p", str(redis.port))
        return compare("redis-benchmark, INCR, one client", redis.pid, load.pid,
                       lambda: int(ask("INCRBY requests 0")), rounds)


def on_postgresql(rounds: int) -> bool:
    with servers.postgresql() as server, tempfile.NamedTemporaryFile("w") as script:
        ask = asker(*server.psql, "-Atq")
        ask("CREATE UNLOGGED SEQUENCE requests; SELECT 1;")
        print(QUERY, file=script, flush=True)
        find = "SELECT max(pid) FROM pg_stat_activity WHERE query LIKE 'SELECT abalance%';"
        with servers.load(*PINNED, *server.benchmark, "-f", script.name, "-T", 3600) as load:
            wait_until(lambda: re.match(r"\d", ask(find)), "pgbench runs")
            return compare("pgbench, select only, one client", int(ask(find)), load.pid,
                           lambda: int(ask("SELECT last_value FROM requests;")), rounds)


def run(args: argparse.Namespace) -> bool:
    tracers.build()
    rounds = 5 if args.quick else 21
    return all([on_redis(rounds), on_postgresql(rounds)])
