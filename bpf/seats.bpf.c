// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "bpf/seats.h"

__u64 seat_owners[SEATS];

__noinline int seat__take(struct thread_state *entry, __u64 task, __u32 number)
{
	struct thread_state *seat = slot_of(&seats, number);

	if (!entry || !seat || __sync_val_compare_and_swap(&seat_owners[number % SEATS], 0, task))
		return 0;
	bpf_probe_read_kernel(seat, sizeof(*seat), entry);
	/* The copy is whole before user space, which starts from the entry, is sent to it. */
	__sync_val_compare_and_swap(&seat_owners[number % SEATS], task, task);
	entry->seat = seat->seat = number + 1;
	return 0;
}

__noinline int seat__leave(__u64 task, __u32 number)
{
	__sync_val_compare_and_swap(&seat_owners[number % SEATS], task, 0);
	return 0;
}
