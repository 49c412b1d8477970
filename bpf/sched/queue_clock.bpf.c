// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "bpf/sched/queue_clock.h"

#include "bpf/base/timing.h"
#include "bpf/threads/threads.h"

#define STEEPEST_DRIFT 64	/* one part in this many */
#define LONGEST_LAG_NS 20000000 /* of the queue's clock, which each tick sets */

/* A reading is too high by however long ago the queue's clock was set, so it rises only slowly. */
__noinline __u64 queue_clock__compare(__u64 queue_ns)
{
	struct per_cpu *cpu = this_cpu();
	__u64 now_ns = bpf_ktime_get_ns();
	__s64 rise_ns, most_ns;

	if (!cpu)
		return now_ns;
	rise_ns = (__s64)(now_ns - queue_ns - cpu->clock_ahead_ns);
	most_ns = (__s64)((queue_ns - cpu->clocks_compared_ns) / STEEPEST_DRIFT);
	cpu->clock_ahead_ns += rise_ns > most_ns && rise_ns < LONGEST_LAG_NS ? most_ns : rise_ns;
	cpu->clocks_compared_ns = queue_ns;
	return queue_ns + cpu->clock_ahead_ns;
}

/*
 * A sleeping task can stay on its run queue for a while (152e11f6df29). If it is moved then, the
 * kernel counts the rest of its sleep as queueing.
 */
SEC("tp_btf/sched_migrate_task")
int BPF_PROG(ocf_migrate, struct task_struct *task)
{
	TIMED(migrate);
	__u32 state = task__state(task);
	struct thread_state *thread = state && state != TASK_WAKING ? thread__find(task) : NULL;

	if (thread && thread->cpu_state == STATE_BLOCKED)
		thread->queue_unknown = true;
	return 0;
}

/* Before user space copies the thread map: finds those that are woken and still queued. */
SEC("iter/task")
int ocf_queued(struct bpf_iter__task *context)
{
	TIMED(queued);
	struct task_struct *task = context->task;
	struct thread_state *thread = task && !task__state(task) ? thread__find(task) : NULL;
	__u64 now_ns, since_ns, woken_ns;

	if (!thread)
		return 0;
	/* Read in this order, the result cannot lie within a later wait of the thread. */
	now_ns = bpf_ktime_get_ns();
	since_ns = *(volatile __u64 *)&thread->since_ns;
	barrier();
	if (thread->cpu_state != STATE_BLOCKED || task__state(task))
		return 0;
	if (thread->queue_unknown)
		woken_ns = thread->woken_ns < since_ns ? now_ns : thread->woken_ns;
	else
		woken_ns = now_ns - task__queued_ns(task, thread, task__queue_clock_ns(task));
	thread->woken_ns = since_ns + span_ns(since_ns, woken_ns);
	return 0;
}
