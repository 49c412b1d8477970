/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Seats hold the state of threads that switch often. Unlike a hash, an array is read without a
 * call. A thread can have only the seat that its ID chooses, and keeps it until it retires.
 */
#ifndef OFFCPU_FLAME_SEATS_H
#define OFFCPU_FLAME_SEATS_H

#include "bpf/state.h"

#define SEATS 1024
#define SWITCHES_FOR_A_SEAT 256

MAP(seats, ARRAY, __u32, struct thread_state, SEATS, 0);

/* Task addresses. Apart from the seats, so that asking reads nothing that a switch writes. */
extern __u64 seat_owners[SEATS];

static __always_inline __u32 seat__of(struct task_struct *task)
{
	return (__u32)task->pid % SEATS;
}

static __always_inline bool seat__is_due(const struct thread_state *thread, __u32 number)
{
	return !thread->seat && thread->account.switches >= SWITCHES_FOR_A_SEAT &&
	       !seat_owners[number % SEATS];
}

/* Moves the state from its entry, unless another thread was quicker. */
int seat__take(struct thread_state *entry, __u64 task, __u32 number);

int seat__leave(__u64 task, __u32 number);

#endif
