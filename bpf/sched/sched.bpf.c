// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Accounts for every switch and wake-up. */
#include "bpf/base/timing.h"
#include "bpf/sched/competitors.h"
#include "bpf/latency/latency.h"
#include "bpf/sched/fast_path.h"
#include "bpf/sched/queue_clock.h"
#include "bpf/sched/planning.h"
#include "bpf/sched/sched.h"
#include "bpf/threads/task.h"
#include "bpf/threads/threads.h"

/* A thread that is not yet known is in `cpu_state`. */
static __always_inline struct thread_state *meet(struct task_struct *task, __u32 follow,
						 enum cpu_state cpu_state, __u64 now_ns)
{
	struct thread_state *thread = thread__lookup(task);

	if (thread)
		return thread;
	/* If this fails because the iterator has just added it, the event still counts. */
	thread__adopt(address_of(task), follow, ADOPTER_SCHEDULER, cpu_state, now_ns);
	return thread__lookup(task);
}

static __always_inline void enter_window(struct thread_state *thread, __u64 now_ns)
{
	__u32 window = window_at(now_ns);

	if (thread->header.window != window)
		thread__catch_up(thread, window);
}

/* How long it has been on the CPU that it leaves. */
static __always_inline __u64 task__turn_ns(struct task_struct *task, __u64 queue_ns)
{
	if (!USES_FALLBACKS && settings.queue_clock)
		return span_ns(task->sched_info.last_arrival, queue_ns);
	return task__slice_ns(task);
}

static __always_inline void switch_out(struct per_cpu *cpu, struct task_struct *task, __u32 follow,
				       __u32 state, __u64 queue_ns, __u64 now_ns)
{
	struct thread_state *thread = meet(task, follow, STATE_RUNNING, now_ns);

	if (!thread) {
		if (state & TASK_DEAD && follow & FOLLOW_OVERFLOWED)
			thread__count_untracked(address_of(task), window_at(now_ns), now_ns);
		return;
	}
	if (thread->cpu_state != STATE_RUNNING)
		thread__arrive_late(thread, task, now_ns - task__turn_ns(task, queue_ns));
	enter_window(thread, now_ns);
	if (settings.wait_stacks && cpu->resume.due)
		thread__forfeit_resume(thread, &cpu->resume);
	if (state & TASK_DEAD || follow & FOLLOW_ENDED) {
		thread__retire(address_of(task), now_ns);
		return;
	}
	if (thread->rename_due)
		thread__rename(thread, now_ns);
	thread__advance(thread, now_ns);
	thread->account.switches++;
	thread__begin_wait(thread, task, state);
	thread__note_site(thread, task);
	stamps__leave_cpu(thread, !state, now_ns);
	/* A preempted thread may be inside one of our programs, with a pointer to its entry. */
	if (!USES_FALLBACKS && hot_slot__is_due(thread, hot_slot__of(task)) && state)
		hot_slot__take(thread, address_of(task), hot_slot__of(task));
}

/*
 * Returns whether a stack is due. Inlined on the path of every switch, where the CPU's mitigations
 * make a return costly.
 */
static __always_inline bool arrive(struct per_cpu *cpu, struct thread_state *thread, __u64 now_ns)
{
	bool kept, due;

	thread__advance(thread, now_ns);
	kept = account__add_wait(&thread->account, &thread->wait, &settings);
	due = settings.wait_stacks && thread->header.window &&
	      thread__plan_resume(thread, cpu, kept, now_ns);
	stamps__resume(thread, now_ns);
	thread->cpu_state = STATE_RUNNING;
	thread->straddles = false;
	thread->waker_draw = WAKER_UNSEEN;
	thread->wait.blocked_ns = thread->wait.runnable_ns = 0;
	return due;
}

__noinline int thread__arrive(struct thread_state *thread, __u64 now_ns)
{
	struct per_cpu *cpu = this_cpu();

	if (!thread || !cpu)
		return 0;
	counter__add(COUNTER_SWITCHES_MISSED, 1);
	enter_window(thread, now_ns);
	arrive(cpu, thread, now_ns);
	return 0;
}

/* It fails on a CPU that has just come online. */
static __always_inline void raise_interrupt(void *context, struct resume *resume,
					    struct thread_state *thread, struct task_struct *task)
{
	resume->raised_at = site_key_of(task__user_registers(task), STATE_RUNNING);
	resume->raised_ns = bpf_ktime_get_ns();
	if (bpf_perf_event_output(context, &interrupts, BPF_F_CURRENT_CPU, &resume->raised_at,
				  sizeof(resume->raised_at)))
		thread__forfeit_resume(thread, resume);
}

static __always_inline void switch_in(void *context, struct per_cpu *cpu, struct task_struct *task,
				      __u32 follow, struct task_struct *previous, __u64 queue_ns,
				      __u64 now_ns)
{
	struct thread_state *thread = meet(task, follow, STATE_RUNNING, now_ns);

	if (!thread)
		return;
	if (!USES_FALLBACKS && settings.queue_clock && thread->cpu_state == STATE_BLOCKED)
		thread__date_wakeup(thread, task, queue_ns, now_ns);
	enter_window(thread, now_ns);
	if (throttling_is_per_queue(task) && thread->cpu_state > STATE_BLOCKED &&
	    task__was_throttled(task, thread, now_ns))
		thread->wait.runnable_state = STATE_THROTTLED;
	if (settings.competitors && thread->cpu_state > STATE_BLOCKED &&
	    thread->wait.runnable_state != STATE_THROTTLED && previous->pid &&
	    span_ns(thread->since_ns, now_ns) >= SHORTEST_QUEUEING_NS)
		competitors__add(thread, address_of(previous), now_ns - thread->since_ns);
	if (arrive(cpu, thread, now_ns) && !USES_FALLBACKS && settings.resume_by_interrupt &&
	    control.resume_hook_off)
		raise_interrupt(context, &cpu->resume, thread, task);
	if (thread->rename_due)
		thread__rename(thread, now_ns);
}

SEC("tp_btf/sched_switch")
int BPF_PROG(ocf_switch, __u64 preempt, struct task_struct *prev, struct task_struct *next,
	     unsigned int prev_state)
{
	TIMED(switch);
	__u32 follow_prev = process__followed(prev), follow_next = process__followed(next);
	__u64 now_ns, queue_ns = 0;
	struct per_cpu *cpu;
	__u32 state;

	if (!(follow_prev | follow_next))
		return 0;
	cpu = this_cpu();
	if (!cpu)
		return 0;
	if (!USES_FALLBACKS && settings.queue_clock) {
		queue_ns = task__queue_clock_ns(next);
		now_ns = queue_clock__now_ns(cpu, queue_ns, prev, next);
	} else {
		now_ns = bpf_ktime_get_ns();
	}
	/*
	 * A preempted task stays runnable whatever its state says. prev_state is stale when a
	 * signal has cancelled the sleep (until 8feb053d5319), which the live state shows.
	 */
	state = task__state_at_switch(prev, preempt, prev_state);
	if (follow_prev && !fast_path__switch_out(cpu, prev, follow_prev, state, now_ns))
		switch_out(cpu, prev, follow_prev, state, queue_ns, now_ns);
	if (follow_next && !fast_path__switch_in(cpu, next, queue_ns, now_ns))
		switch_in(ctx, cpu, next, follow_next, prev, queue_ns, now_ns);
	return 0;
}

SEC("tp_btf/sched_wakeup")
int BPF_PROG(ocf_wakeup, struct task_struct *task)
{
	TIMED(wakeup);
	__u32 follow = process__followed(task);
	struct thread_state *thread;
	__u64 now_ns;

	if (!follow)
		return 0;
	now_ns = bpf_ktime_get_ns();
	/* It also fires for a task that was about to sleep and never left the CPU. */
	thread =
		meet(task, follow, task__is_on_cpu(task) ? STATE_RUNNING : STATE_RUN_QUEUE, now_ns);
	if (!thread)
		return 0;
	enter_window(thread, now_ns);
	if (thread->cpu_state != STATE_BLOCKED)
		return 0;
	thread__advance(thread, now_ns);
	thread__become_runnable(thread, task, STATE_RUN_QUEUE);
	stamps__wake(thread, now_ns);
	return 0;
}
