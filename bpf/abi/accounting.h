/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Bookkeeping that the hooks do, and that user space does for threads that no hook has met. */
#ifndef OFFCPU_FLAME_ACCOUNTING_H
#define OFFCPU_FLAME_ACCOUNTING_H

#include "bpf/abi/abi.h"

#define SHARED static inline __attribute__((always_inline))
#define WINDOW_CHANGING 0xffffffffU

/* Clocks of different CPUs may disagree by a little; that is no negative time. */
SHARED __u64 span_ns(__u64 from_ns, __u64 to_ns)
{
	__s64 ns = (__s64)(to_ns - from_ns);
	__s64 negative = ns >> 63;

	/* BPF has no conditional move, and the compiler would make two jumps of this. */
	__asm__("" : "+r"(negative));
	return (__u64)(ns & ~negative);
}

/* 1 or 0, likewise without a jump. */
SHARED __u64 is_positive(__u64 ns)
{
	__u64 sign = 0 - ns;

	__asm__("" : "+r"(sign));
	return sign >> 63;
}

/* All ones if `value` is above 0, or else 0. */
SHARED __u64 mask_if(__u64 value)
{
	__s64 mask = (__s64)(0 - value);

	__asm__("" : "+r"(mask));
	mask >>= 63;
	__asm__("" : "+r"(mask));
	return (__u64)mask;
}

SHARED __u64 choose(__u64 mask, __u64 if_set, __u64 if_clear)
{
	return if_clear ^ ((if_set ^ if_clear) & mask);
}

SHARED __u64 random_after(__u64 random)
{
	return random * 6364136223846793005ULL + 1442695040888963407ULL;
}

SHARED __u32 latency_bucket(__u64 ns)
{
	__u64 us = ns / 1000;
	__u32 bucket = 0;

	/* No branches, for the verifier's sake. */
	for (__u32 bits = 16; bits; bits /= 2) {
		__u32 step = (__u32)is_positive(us >> bits) * bits;

		us >>= step;
		bucket += step;
	}
	return bucket;
}

SHARED bool wait__is_kept(const struct wait *wait, const volatile struct settings *settings)
{
	__u64 length_ns = wait->blocked_ns + wait->runnable_ns;

	if (length_ns < settings->min_wait_ns || length_ns > settings->max_wait_ns)
		return false;
	if (!settings->filter_states)
		return true;
	return settings->state_mask ? wait->task_state & settings->state_mask : !wait->task_state;
}

SHARED __u64 account__total_ns(const struct account *account)
{
	__u64 ns = 0;

	for (int cpu_state = 0; cpu_state < STATE_COUNT; cpu_state++)
		ns += account->time_ns[cpu_state];
	return ns;
}

SHARED void account__add(struct account *sum, const struct account *more)
{
	for (int cpu_state = 0; cpu_state < STATE_COUNT; cpu_state++) {
		sum->time_ns[cpu_state] += more->time_ns[cpu_state];
		sum->left_out_ns[cpu_state] += more->left_out_ns[cpu_state];
		sum->lost_ns[cpu_state] += more->lost_ns[cpu_state];
	}
	sum->iowait_ns += more->iowait_ns;
	sum->switches += more->switches;
}

/* Adds a wait to the account, and returns whether the filters keep it. */
SHARED bool account__add_wait(struct account *account, const struct wait *wait,
			      const volatile struct settings *settings)
{
	__u64 cpu_state = wait->runnable_state;

	if (cpu_state >= STATE_COUNT)
		return false;
	account->time_ns[STATE_BLOCKED] += wait->blocked_ns;
	account->time_ns[cpu_state] += wait->runnable_ns;
	if (wait->flags & WAIT_IO)
		account->iowait_ns += wait->blocked_ns;
	if (wait__is_kept(wait, settings))
		return true;
	account->left_out_ns[STATE_BLOCKED] += wait->blocked_ns;
	account->left_out_ns[cpu_state] += wait->runnable_ns;
	return false;
}

/* Unlike its serial, this stays when the thread is renamed. */
SHARED __u64 thread__identity(const struct thread_state *thread)
{
	return thread->first_serial ? thread->first_serial : thread->serial;
}

/* Whether it has not been on a CPU since the last cut. */
SHARED bool thread__waits_since_cut(const struct thread_state *thread,
				    const volatile struct control *control)
{
	return thread->header.window == control->window ? thread->straddles
							: thread->cpu_state != STATE_RUNNING;
}

/* Books the time up to now_ns to what the thread has been doing. */
SHARED void thread__advance(struct thread_state *thread, __u64 now_ns)
{
	__u64 ns = span_ns(thread->since_ns, now_ns);
	__u64 asleep_ns = thread->woken_ns - thread->since_ns;

	thread->since_ns += ns;
	if (thread->cpu_state == STATE_RUNNING) {
		thread->account.time_ns[STATE_RUNNING] += ns;
	} else if (thread->cpu_state != STATE_BLOCKED) {
		thread->wait.runnable_ns += ns;
	} else if (asleep_ns >= ns) {
		thread->wait.blocked_ns += ns;
	} else {
		thread->wait.blocked_ns += asleep_ns;
		thread->wait.runnable_ns += ns - asleep_ns;
		thread->cpu_state = STATE_RUN_QUEUE;
		thread->woken_ns = 0;
	}
}

SHARED void thread__clear_window(struct thread_state *thread)
{
	thread->account = (struct account){ 0 };
	if (!thread->straddles)
		thread->blocked_at_cut_ns = thread->runnable_at_cut_ns = 0;
	thread->blocked_at_cut_ns += thread->wait.blocked_ns;
	thread->runnable_at_cut_ns += thread->wait.runnable_ns;
	thread->straddles = thread->cpu_state != STATE_RUNNING;
	thread->wait.blocked_ns = thread->wait.runnable_ns = 0;
}

/* Moves a thread from an earlier window into this one, closing its account at the cut. */
SHARED void thread__enter_window(struct thread_state *thread, __u32 window,
				 const volatile struct control *control)
{
	__u32 *mark = &thread->header.window, before = *mark;
	bool skipped_one = before != window - 1;

	/*
	 * A reader that sees one mark before and after its copy has a whole one. These swaps cannot
	 * fail: they are BPF's only memory barrier, without which arm64 reorders the stores.
	 */
	__sync_val_compare_and_swap(mark, before, WINDOW_CHANGING);
	if (skipped_one) {
		thread__advance(thread, control->cuts_ns[(window - 1) % CUT_SLOTS]);
		thread__clear_window(thread);
	}
	thread__advance(thread, control->cuts_ns[window % CUT_SLOTS]);
	thread->closed = thread->account;
	thread->closed_wait = thread->wait;
	thread__clear_window(thread);
	__sync_val_compare_and_swap(mark, WINDOW_CHANGING, window);
}

#endif
