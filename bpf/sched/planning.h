/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Decides whether a wait that ends gets a stack, and adds it to its wait site if it may not. */
#ifndef OFFCPU_FLAME_PLANNING_H
#define OFFCPU_FLAME_PLANNING_H

#include "bpf/sched/budget.h"
#include "bpf/sched/resume_plan.h"
#include "bpf/sched/spacing.h"
#include "bpf/threads/site_tables.h"

/* Fills this CPU's `resume`, and returns whether it is due. */
int thread__plan_stack(struct thread_state *thread, bool kept, __u64 draw);

/* Gives up the stack that `resume` was due. */
int thread__forfeit_resume(struct thread_state *thread, struct resume *resume);

static __always_inline __u32 parts_of(__u64 blocked_ns, __u64 runnable_ns)
{
	return is_positive(blocked_ns) << PART_BLOCKED | is_positive(runnable_ns) << PART_RUNNABLE;
}

/* As wait_site__add, in a third of the instructions. The product is `ns` / 1000. */
static __always_inline void add_short_wait(struct wait_site *site, enum site_part part, __u64 ns)
{
	__u32 bucket = settings.buckets_by_us[(ns * 4294968 >> 32) % TABULATED_US];

	site->ns[part] += ns;
	site->counts[bucket % 16][part] += is_positive(ns);
}

/*
 * The wait's length is known now, and the thread's stack is still the one it slept on. This settles
 * the usual case without a call: a draw that passes over a short wait passes over both its parts.
 */
static __always_inline bool thread__plan_resume(struct thread_state *thread, struct per_cpu *cpu,
						bool kept, __u64 now_ns)
{
	const struct wait *wait = &thread->wait;
	__u64 draw = budget__draw(&cpu->budget, now_ns);
	__u64 threshold_ns = cpu->budget.short_waits.threshold_ns;
	__u64 wait_ns = wait->blocked_ns + wait->runnable_ns;
	struct wait_site *site = NULL;

	cpu->resume.arrival_seen = true;
	cpu->resume.due = false;
	if (!USES_FALLBACKS && wait->site_key &&
	    (thread->site_table || thread->site_window != thread->header.window)) {
		site = thread__usual_site(thread, wait->site_key);
		if (!site)
			return thread__plan_stack(thread, kept, draw);
		if (!kept || wait->runnable_state != site->runnable_state ||
		    site->parts_unseen & parts_of(wait->blocked_ns, wait->runnable_ns))
			return thread__plan_stack(thread, kept, draw);
		threshold_ns = wait_site__threshold_ns(site, threshold_ns);
	}
	if (wait_ns >= settings.planned_ns || budget__picks(draw, wait_ns, threshold_ns) ||
	    thread->straddles || (settings.wakers && thread->waker_draw == WAKER_TAKEN))
		return thread__plan_stack(thread, kept, draw);
	if (site) {
		add_short_wait(site, PART_BLOCKED, wait->blocked_ns);
		add_short_wait(site, PART_RUNNABLE, wait->runnable_ns);
	}
	return false;
}

#endif
