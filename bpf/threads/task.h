/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Scheduler fields of a task, whose form differs between kernels. */
#ifndef OFFCPU_FLAME_TASK_H
#define OFFCPU_FLAME_TASK_H

#include "bpf/base/state.h"

#define TASK_STOPPED_OR_TRACED 0xc
#define JOBCTL_TRAP_FREEZE (1UL << 23)
#define TASK_FROZEN 0x8000 /* by the freezer of cgroup v1, or for suspend */

static __always_inline bool task__is_on_cpu(struct task_struct *task)
{
	return BPF_CORE_READ_BITFIELD(task, on_cpu); /* a byte or an int */
}

/* 1 or 0. BPF_CORE_READ_BITFIELD would jump to a read of the right size. */
static __always_inline __u64 task__is_in_iowait(struct task_struct *task)
{
	__u64 offset = __builtin_preserve_field_info(task->in_iowait, BPF_FIELD_BYTE_OFFSET);
	__u64 shift = __builtin_preserve_field_info(task->in_iowait, BPF_FIELD_LSHIFT_U64);
	__u64 word = *(const __u32 *)((void *)task + offset);

	return word << shift >> 63;
}

/* By cgroup v2, which leaves the task in an ordinary sleep. `frozen` alone is also set in vfork. */
static __always_inline bool task__is_frozen(struct task_struct *task)
{
	return bpf_core_field_exists(task->frozen) && task->jobctl & JOBCTL_TRAP_FREEZE &&
	       BPF_CORE_READ_BITFIELD(task, frozen);
}

/* How long it has run since it was last picked. Only the fair scheduler keeps this up. */
static __always_inline __u64 task__slice_ns(struct task_struct *task)
{
	return span_ns(task->se.prev_sum_exec_runtime, task->se.sum_exec_runtime);
}

/* Since 6.18 a task throttles itself. Before, its whole queue is held, and a clock tells. */
static __always_inline bool throttling_is_per_queue(struct task_struct *task)
{
	struct cfs_rq *queue = NULL;

	return !bpf_core_field_exists(task->throttled) && bpf_core_field_exists(task->se.cfs_rq) &&
	       bpf_core_field_exists(queue->throttled_clock_pelt_time);
}

static __always_inline __u8 task__throttles_itself(struct task_struct *task)
{
	return bpf_core_field_exists(task->throttled) ? *(__u8 *)&task->throttled : 0;
}

static __always_inline void thread__become_runnable(struct thread_state *thread,
						    struct task_struct *task,
						    enum cpu_state cpu_state)
{
	if (throttling_is_per_queue(task)) {
		struct cfs_rq *queue = task->se.cfs_rq;

		thread->throttle_clock_ns = queue->throttled_clock_pelt_time;
		if (queue->throttle_count)
			cpu_state = STATE_THROTTLED;
	} else if (task__throttles_itself(task)) {
		cpu_state = STATE_THROTTLED;
	}
	thread->cpu_state = thread->wait.runnable_state = cpu_state;
}

/* Where throttling is per queue: whether that was held for most of a wait that began earlier. */
static __always_inline bool task__was_throttled(struct task_struct *task,
						const struct thread_state *thread, __u64 now_ns)
{
	__u64 held_ns, waited_ns = span_ns(thread->since_ns, now_ns);

	held_ns = task->se.cfs_rq->throttled_clock_pelt_time - thread->throttle_clock_ns;
	/* More than the wait itself: the task has moved, and this is another queue's clock. */
	return held_ns > waited_ns / 2 && held_ns <= waited_ns;
}

static __always_inline void thread__begin_wait(struct thread_state *thread,
					       struct task_struct *task, __u32 state)
{
	thread->wait = (struct wait){ .task_state = state, .runnable_state = STATE_RUN_QUEUE };
	if (!state) {
		thread__become_runnable(thread, task, STATE_PREEMPTED);
		return;
	}
	thread->cpu_state = STATE_BLOCKED;
	if (!USES_FALLBACKS && settings.queue_clock) {
		thread->woken_ns = 0;
		thread->run_delay_ns = task->sched_info.run_delay;
		thread->queue_unknown = is_positive(task->sched_info.last_queued);
	}
	if (task__is_in_iowait(task))
		thread->wait.flags |= WAIT_IO;
	if (state & (TASK_STOPPED_OR_TRACED | TASK_FROZEN) || task__is_frozen(task))
		thread->wait.flags |= WAIT_STOPPED;
}

#endif
