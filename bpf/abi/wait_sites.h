/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * A wait site is the user pc and sp at which a thread sleeps, or is preempted in a system call. Its
 * other preemptions share one site. Once the budget passes over waits, a thread takes a table, in
 * which each wait that is not sure of a stack is added to its site. The stacks that are drawn then
 * only have to say what the site is.
 */
#ifndef OFFCPU_FLAME_ABI_WAIT_SITES_H
#define OFFCPU_FLAME_ABI_WAIT_SITES_H

#include "bpf/abi/abi.h"

#define WAIT_SITES 32
#define SITE_INDEX_SLOTS 128
#define SPACING_ONE 16
#define WIDEST_SHARED_SPACING (8 * SPACING_ONE)
#define SITE_BUCKETS 24 /* a longer wait is above any threshold */

enum site_part {
	PART_BLOCKED,
	PART_RUNNABLE,
	SITE_PARTS,
};

struct wait_site {
	__u32 key;
	__u32 fingerprint; /* of the last stacks and object, or 0 */
	__u16 spacing;	   /* see sched/spacing.h */
	__u16 draws;
	__u8 runnable_state;
	__u8 parts_unseen; /* a bit for each that has had no stack */
	bool is_shared;	   /* by different stacks or objects */
	__u64 ns[SITE_PARTS];
	__u32 counts[SITE_BUCKETS][SITE_PARTS];
};

#define NEW_WAIT_SITE(site_key, state)                                                             \
	((struct wait_site){ .key = (site_key),                                                    \
			     .spacing = SPACING_ONE,                                               \
			     .runnable_state = (state),                                            \
			     .parts_unseen = (1 << SITE_PARTS) - 1 })

/* One thread's, for one window. It is sent, without the unused sites, as the thread gives it up. */
struct site_table {
	struct record_header header; /* the window is 0 while it is free */
	__u64 serial;
	__u32 used;
	__u8 index[SITE_INDEX_SLOTS]; /* by key: a site's number plus 1, or 0 */
	struct wait_site sites[WAIT_SITES];
};

#endif
