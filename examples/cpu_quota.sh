#!/bin/sh
# Runs COMMAND, or the fixed array_walk, in a new cgroup; needs root. Slow: with a quota of a
# fifth of a CPU, as `docker run --cpus 0.2` sets. Fixed: with two CPUs.
set -e
case ${1:-} in
slow) quota_us=20000 ;;
fixed) quota_us=200000 ;;
*) echo "Usage: $0 slow|fixed [COMMAND...]" >&2 && exit 2 ;;
esac
shift
[ $# -gt 0 ] || set -- "$(dirname "$0")/array_walk" fixed 150

group=/sys/fs/cgroup/cpu_quota.$$
echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
mkdir "$group"
trap 'rmdir "$group"' EXIT
echo "$quota_us 100000" >"$group/cpu.max"

(echo 0 >"$group/cgroup.procs" && exec "$@") &
trap 'kill $!; wait; exit 143' INT TERM
wait $!
