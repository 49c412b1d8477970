/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * With settings.queue_clock, times come from what the scheduler keeps anyway. Its run queue's clock
 * saves reading the hardware's, and its count of each task's queueing saves a hook on wake-ups.
 */
#ifndef OFFCPU_FLAME_QUEUE_CLOCK_H
#define OFFCPU_FLAME_QUEUE_CLOCK_H

#include "bpf/sched/per_cpu.h"

#define CLOCKS_COMPARED_NS 1000000

/* Brings this CPU's offset up to date, and returns the monotonic time. */
__u64 queue_clock__compare(__u64 queue_ns);

static __always_inline __u64 task__queue_clock_ns(struct task_struct *task)
{
	return task->se.cfs_rq->rq->clock;
}

/*
 * The monotonic time of a switch. The queue's clock stands still from a wake-up to the switch that
 * it causes, which takes an idle CPU long; and such a CPU has the time to ask.
 */
static __always_inline __u64 queue_clock__now_ns(const struct per_cpu *cpu, __u64 queue_ns,
						 struct task_struct *prev, struct task_struct *next)
{
	__u64 none_idle = mask_if((__u32)prev->tgid) & mask_if((__u32)next->tgid);
	__u64 now_ns = queue_ns + cpu->clock_ahead_ns;

	/* One jump for both cases; see fast_path.h. */
	if (((queue_ns - cpu->clocks_compared_ns) | ~none_idle) >= CLOCKS_COMPARED_NS)
		now_ns = none_idle ? queue_clock__compare(queue_ns) : bpf_ktime_get_ns();
	return now_ns;
}

/* For a thread that fell asleep, and is on a run queue now. */
static __always_inline __u64 task__queued_ns(struct task_struct *task,
					     const struct thread_state *thread, __u64 queue_ns)
{
	__u64 last_queued_ns = task->sched_info.last_queued;

	/* The first term is its time on the queues that it was moved away from. */
	return task->sched_info.run_delay - thread->run_delay_ns +
	       (span_ns(last_queued_ns, queue_ns) & mask_if(last_queued_ns));
}

/* For a sleeper that gets its CPU now; thread__advance then splits the wait there. */
static __always_inline void thread__date_wakeup(struct thread_state *thread,
						struct task_struct *task, __u64 queue_ns,
						__u64 now_ns)
{
	if (thread->queue_unknown)
		counter__add(COUNTER_QUEUE_UNKNOWN, 1);
	else
		thread->woken_ns =
			thread->since_ns +
			span_ns(thread->since_ns, now_ns - task__queued_ns(task, thread, queue_ns));
}

#endif
