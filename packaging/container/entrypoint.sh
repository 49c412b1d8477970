#!/bin/sh
# Usage: entrypoint.sh SUITE [ARGUMENT...]
# A container's entrypoint: starts a server and records it for exactly as long as SUITE runs.
# Only the SVG goes to stdout, all logs go to stderr, and the exit status is the suite's
# (125 if the server or the recording fails). The server ends with the container.
#
#   SERVER             shell command that starts the server; it may stay in the foreground
#   SERVER_NAME        its processes' name (default: the first word of SERVER)
#   SERVER_READY       shell command that succeeds once it serves (default: its process exists)
#   SERVER_TIMEOUT     seconds to wait for that (default: 30)
#   FLAMEGRAPH         1 records CPU time
#   FLAMEGRAPH_OFFCPU  1 records waiting time instead, with or without FLAMEGRAPH
#   PERF_FREQ          CPU samples a second (default: 999)
#
# With neither FLAMEGRAPH nor FLAMEGRAPH_OFFCPU, the suite just runs, and keeps its stdout.
set -eu

fail() {
	echo "entrypoint: $*" >&2
	exit 125
}

is_on() {
	case $1 in '' | 0 | no | false | off) return 1 ;; esac
}

[ $# -gt 0 ] || fail "give the test suite's command as arguments"
[ -n "${SERVER:-}" ] || fail "set SERVER to the command that starts the server"
name=${SERVER_NAME:-$(basename "${SERVER%% *}")}
timeout=${SERVER_TIMEOUT:-30}
case $timeout in *[!0-9]*) fail "SERVER_TIMEOUT must be a whole number of seconds" ;; esac

(sh -c "$SERVER" </dev/null >&2 &)
deadline=$(($(date +%s) + timeout))
until sh -c "${SERVER_READY:-true}" </dev/null >&2 && pidof "$name" >/dev/null; do
	[ "$(date +%s)" -le $deadline ] ||
		fail "no ready process '$name' after $timeout s; check SERVER_NAME and SERVER_READY"
	sleep 0.1
done

# By name, not by PID: a daemon's first process may be about to exit.
if is_on "${FLAMEGRAPH_OFFCPU:-}"; then
	exec offcpu-flame --comm "$name" --format svg -o - -- "$@"
elif is_on "${FLAMEGRAPH:-}"; then
	exec offcpu-flame --comm "$name" --on-cpu -F "${PERF_FREQ:-999}" --format svg -o - -- "$@"
fi
exec "$@"
