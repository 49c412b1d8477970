/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * With settings.fast_path: the switches of a thread that has a hot slot, and whose short waits end
 * at a known site. Each function does what the general code would, or returns false and has changed
 * nothing.
 *
 * Between two switches a server runs enough code to empty the branch predictors and the first
 * caches. Then each jump that is taken is mispredicted, and the loads behind it start late. So the
 * jumps here all lead to the general code, and choices are made with masks.
 */
#ifndef OFFCPU_FLAME_FAST_PATH_H
#define OFFCPU_FLAME_FAST_PATH_H

#include "bpf/sched/planning.h"
#include "bpf/sched/queue_clock.h"
#include "bpf/threads/task.h"
#include "bpf/threads/threads.h"

#ifdef FALLBACKS
#define fast_path__switch_out(...) false
#define fast_path__switch_in(...) false
#else

/* The compiler turns arithmetic on a bool into jumps. */
#define byte_of(flag) (*(__u8 *)&(flag))

/* Not 0 if a cut or a new name has to be dealt with first. */
static __always_inline __u64 hot_slot__is_unready(__u32 number, __u64 now_ns)
{
	const struct thread_state *thread = &hot_slots[number];

	return (thread->header.window ^ window_at(now_ns)) | byte_of(thread->rename_due);
}

static __always_inline bool fast_path__switch_out(struct per_cpu *cpu, struct task_struct *task,
						  __u32 follow, __u32 state, __u64 now_ns)
{
	__u32 number = hot_slot__of(task);
	struct thread_state *thread = &hot_slots[number];
	__u64 ns = span_ns(thread->since_ns, now_ns), sleeps = mask_if(state);
	enum cpu_state runnable_state = choose(sleeps, STATE_RUN_QUEUE, STATE_PREEMPTED);

	if (!settings.fast_path || hot_slot_owners[number] != (__u64)task)
		return false;
	if (hot_slot__is_unready(number, now_ns) | (thread->cpu_state ^ STATE_RUNNING) |
	    byte_of(cpu->resume.due) | (follow & FOLLOW_ENDED) |
	    (state & (TASK_DEAD | TASK_STOPPED_OR_TRACED | TASK_FROZEN)) |
	    (task->jobctl & JOBCTL_TRAP_FREEZE) | task__throttles_itself(task))
		return false;
	thread->since_ns += ns;
	thread->account.time_ns[STATE_RUNNING] += ns;
	thread->account.switches++;
	thread->cpu_state = choose(sleeps, STATE_BLOCKED, STATE_PREEMPTED);
	thread->wait = (struct wait){
		.task_state = state,
		.runnable_state = runnable_state,
		.flags = task__is_in_iowait(task) * WAIT_IO & sleeps,
		.site_key = wait_site_key(task__user_registers(task), state, runnable_state),
	};
	thread->woken_ns = 0;
	thread->run_delay_ns = task->sched_info.run_delay;
	byte_of(thread->queue_unknown) = is_positive(task->sched_info.last_queued & sleeps);
	return true;
}

static __always_inline bool fast_path__switch_in(struct per_cpu *cpu, struct task_struct *task,
						 __u64 queue_ns, __u64 now_ns)
{
	__u32 number = hot_slot__of(task);
	struct thread_state *thread = &hot_slots[number];
	__u64 ns, blocked_ns, runnable_ns, runnable_state, random;
	struct wait_site *site;

	if (!settings.fast_path || hot_slot_owners[number] != (__u64)task ||
	    thread->cpu_state == STATE_RUNNING)
		return false;
	if (hot_slot__is_unready(number, now_ns) | byte_of(thread->straddles) |
	    byte_of(thread->queue_unknown) | thread->wait.blocked_ns | thread->wait.runnable_ns)
		return false;
	site = thread__usual_site(thread, thread->wait.site_key);
	ns = span_ns(thread->since_ns, now_ns);
	if (!site || ns >= settings.planned_ns || now_ns >= cpu->budget.next_review_ns)
		return false;
	blocked_ns = span_ns(task__queued_ns(task, thread, queue_ns), ns) &
		     ~mask_if(thread->cpu_state ^ STATE_BLOCKED);
	runnable_ns = ns - blocked_ns;
	runnable_state = thread->wait.runnable_state;
	if (runnable_state >= STATE_COUNT || runnable_state != site->runnable_state ||
	    site->parts_unseen & parts_of(blocked_ns, runnable_ns))
		return false;
	/* If this draw picks the wait, the general code must make the same one. */
	random = random_after(cpu->budget.random);
	if (budget__picks(draw_of(random), ns,
			  wait_site__threshold_ns(site, cpu->budget.short_waits.threshold_ns)))
		return false;
	cpu->budget.random = random;
	cpu->resume.arrival_seen = true;
	cpu->resume.due = false;
	add_short_wait(site, PART_BLOCKED, blocked_ns);
	add_short_wait(site, PART_RUNNABLE, runnable_ns);
	thread->since_ns += ns;
	thread->account.time_ns[STATE_BLOCKED] += blocked_ns;
	thread->account.time_ns[runnable_state] += runnable_ns;
	thread->account.iowait_ns += blocked_ns & mask_if(thread->wait.flags & WAIT_IO);
	thread->cpu_state = STATE_RUNNING;
	return true;
}

#endif

#endif
