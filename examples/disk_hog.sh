#!/bin/sh
# A neighbour that writes to the disk of the current directory for SECONDS: run `journal slow`
# beside it. Slow: as fast as it can, with a deep queue. Fixed: 64 KB a second.
case $1 in
slow) pace="--iodepth=64 --bs=1m" ;;
fixed) pace="--iodepth=1 --bs=64k --rate=64k" ;;
*) echo "Usage: $0 slow|fixed [SECONDS]" >&2 && exit 2 ;;
esac
# shellcheck disable=SC2086 # $pace is several options
exec fio --name=disk_hog --size=64m --unlink=1 --rw=randwrite --direct=1 --ioengine=libaio \
	--thread --time_based --runtime="${2:-30}" --output=/dev/null --eta=never $pace
