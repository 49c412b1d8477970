#!/bin/bash
# Runs `hist` in a guest, beside other tools, and leaves all results in /out for test_hist_guest.py.
set -eu
cd /out

# start NAME BANNER COMMAND...: runs a tracer in the background, once it has printed its banner.
tracers=()
start() {
	local name=$1 banner=$2
	shift 2
	stdbuf -oL "$@" >"$name" 2>"$name.log" &
	tracers+=($!)
	until grep -qs "$banner" "$name" "$name.log"; do
		kill -0 $!
		sleep 0.1
	done
}

stop_all() {
	kill -INT "${tracers[@]}"
	for tracer in "${tracers[@]}"; do wait "$tracer"; done
	tracers=()
}

read_directly() {
	fio --name=job --direct=1 --rw=randread --output-format=json "$@"
}

# nullb0 takes 5 ms for each request, and the delay target adds 40 ms to nullb1.
dmsetup create slow --noudevsync --table "0 204800 delay /dev/nullb1 0 40"
dmsetup create broken --noudevsync --table "0 2048 error"
dmsetup mknodes

start null.json Recording offcpu-flame hist bio --json --disk nullb0
if [ "$1" = peers ]; then start biolatency Tracing /usr/sbin/biolatency -d nullb0; fi
read_directly --filename=/dev/nullb0 --number_ios=100 --output=null.fio
stop_all

start mapped.json Recording offcpu-flame hist bio --json -D -m \
	--disk /dev/mapper/slow --disk /dev/mapper/broken
read_directly --filename=/dev/mapper/slow --number_ios=20 --output=mapped.fio
dd if=/dev/zero of=/dev/mapper/broken oflag=direct bs=4k count=1 2>/dev/null || true
stop_all

# With 32 requests at a time for a device that takes 4, most of the time is spent in the queue.
echo mq-deadline >/sys/block/nullb0/queue/scheduler
echo 64 >/sys/block/nullb0/queue/nr_requests
echo 2 >/sys/block/nullb0/queue/nomerges
start device.json Recording offcpu-flame hist bio --json --disk nullb0
start queued.json Recording offcpu-flame hist bio --json --disk nullb0 -Q
read_directly --filename=/dev/nullb0 --number_ios=400 --ioengine=libaio --iodepth=32 \
	--output=queued.fio
stop_all

mkfs.ext4 -q -E lazy_itable_init=0,lazy_journal_init=0 /dev/scratch
mkdir /tmp/scratch
mount /dev/scratch /tmp/scratch
start machine.json Recording offcpu-flame hist bio --json -DP
dd if=/dev/zero of=/tmp/scratch/buffered bs=1M count=8 status=none
sync
dd if=/dev/zero of=/tmp/scratch/synced bs=4k count=10 oflag=dsync status=none
stop_all
umount /tmp/scratch

addpart /dev/scratch 1 2048 2048
offcpu-flame hist bio --disk vdd1 -d 0.1 2>partition || true

spinners=()
for _ in 1 2 3; do
	taskset -c 1 sh -c 'kill -STOP $$; while :; do :; done' &
	spinners+=($!)
	until grep -q '^State:.T' /proc/$!/status; do sleep 0.1; done
done
echo "${spinners[0]}" >spinner
start runq.json Recording offcpu-flame hist runq --json -P
if [ "$1" = peers ]; then start runqlat Tracing /usr/sbin/runqlat -p "${spinners[0]}"; fi
kill -CONT "${spinners[@]}"
sleep 1
kill -STOP "${spinners[@]}"
until grep -q '^State:.T' "/proc/${spinners[0]}/status"; do sleep 0.1; done
stop_all
kill -KILL "${spinners[@]}"

offcpu-flame hist syscall --json -P -a -- \
	dd if=/dev/zero of=/dev/null bs=1 count=1000 status=none >syscall.json
offcpu-flame hist offcpu --json -- sleep 0.3 >offcpu.json
