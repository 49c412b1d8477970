// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Takes the stack of a thread that has just resumed from a wait that the draw picked. */
#include "bpf/base/timing.h"
#include "bpf/objects/object.h"
#include "bpf/sched/budget.h"
#include "bpf/sched/counts.h"
#include "bpf/sched/planning.h"
#include "bpf/sched/sched.h"

#define SWITCHES_COUNTED 512
#define SETTLED_SITE_MARKUP 3 /* so that known sites cost less than the budget */

/* Sends the wait as an event if it is long enough, and returns whether it did. */
__noinline int pick__send_event(const struct pick *pick, const struct count_key *key, __u64 end_ns,
				__u64 earlier_ns)
{
	struct event_record record;

	if (!pick || !key || pick->length_ns + earlier_ns < settings.stall_ns)
		return 0;
	record = (struct event_record){
		{ RECORD_EVENT, key->window }, *key, end_ns, pick->length_ns, earlier_ns
	};
	record.key.bucket = latency_bucket(pick->length_ns);
	if (bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) < settings.ring_bytes / 8 * 7 &&
	    ring__offer(&record, sizeof(record), false))
		return 1;
	note_missing_event(key->window, pick->length_ns);
	return 0;
}

/* If it has gone as an event, only the other waits that it stands for are left to count. */
__noinline int pick__count(const struct pick *pick, const struct count_key *shared, int is_sent)
{
	struct count_value value = { .count = COUNT_ONE };
	struct thread_state *thread;
	struct count_key key;
	__u64 weight_ns, cpu_state;

	if (!pick || !shared || (is_sent && pick->odds_ns >= pick->threshold_ns))
		return 0;
	weight_ns = span_ns(is_sent ? pick->length_ns : 0, pick__weight_ns(pick));
	if (pick->odds_ns >= pick->threshold_ns && !pick->is_at_site) {
		value.measured_ns = weight_ns;
	} else {
		value.estimated_ns = weight_ns;
		value.count = pick__waits(pick) - (is_sent ? COUNT_ONE : 0);
		value.variance = pick__variance(pick);
		value.largest_threshold_ns = pick->threshold_ns;
		if (pick->is_at_site && pick->odds_ns < settings.spaced_ns &&
		    pick->threshold_ns > settings.spaced_ns)
			value.largest_threshold_ns = settings.spaced_ns;
		if (pick->odds_ns < LONG_WAIT_NS && pick->threshold_ns > LONG_WAIT_NS)
			value.largest_threshold_ns = LONG_WAIT_NS;
	}
	key = *shared; /* 6.1 takes no argument of a global function as a map's key */
	key.bucket = latency_bucket(pick->length_ns);
	if (counts__add(&key, &value) || pick->is_at_site)
		return 0;
	thread = thread__lookup(bpf_get_current_task_btf());
	cpu_state = key.cpu_state;
	if (thread && cpu_state < STATE_COUNT)
		thread->account.lost_ns[cpu_state] += weight_ns;
	return 0;
}

static __always_inline void report(const struct pick *pick, const struct count_key *key,
				   __u64 end_ns, __u64 earlier_ns)
{
	if (pick->length_ns)
		pick__count(pick, key, pick__send_event(pick, key, end_ns, earlier_ns));
}

__noinline int resume__report(const struct resume *resume, const struct site *site, __u64 object)
{
	struct count_key key;

	if (!resume || !site)
		return 0;
	if (resume->straddles) {
		struct open_wait_record record = { .header = { RECORD_OPEN_WAIT, resume->window },
						   .serial = resume->serial,
						   .site = *site,
						   .object = object,
						   .closed_window = resume->window - 1 };

		ring__send(&record, sizeof(record), false);
	}
	key = (struct count_key){ .serial = resume->serial,
				  .site = *site,
				  .waker = resume->waker,
				  .object = object,
				  .window = resume->window,
				  .cpu_state = STATE_BLOCKED };
	key.wait_site = resume->blocked.is_at_site ? resume->wait_site : 0;
	report(&resume->blocked, &key, resume->woken_ns, resume->blocked_earlier_ns);
	key.waker = key.object = 0;
	key.cpu_state = resume->runnable_state;
	key.wait_site = resume->runnable.is_at_site ? resume->wait_site : 0;
	report(&resume->runnable, &key, resume->resumed_ns, resume->runnable_earlier_ns);
	return 0;
}

/* 0 if this stack cannot be compared with the site's others. */
static __always_inline __u32 fingerprint_of(const struct resume *resume, const struct site *site,
					    __u64 object, const struct wait_site *wait_site)
{
	__u64 hash = hash_mix(0, id__unscoped(site->user_stack, resume->window));

	if (site__was_copied(site))
		return 0;
	/* Where in a system call a thread was preempted says nothing about why. */
	if (wait_site->runnable_state != STATE_RUN_QUEUE)
		return hash;
	if (!resume->blocked.length_ns)
		return 0;
	hash = hash_mix(hash, id__unscoped(site->kernel_stack, resume->window));
	return hash_mix(hash, id__unscoped(object, resume->window));
}

/* Tells the wait site what its stack was. Returns by how much to multiply the stack's cost. */
__noinline int resume__teach_site(const struct resume *resume, const struct site *site,
				  __u64 object)
{
	const struct thread_state *thread = thread__lookup(bpf_get_current_task_btf());
	struct wait_site *wait_site;

	if (!resume || !site || !thread)
		return 1;
	wait_site = thread__site_at(thread, resume->wait_site);
	if (!wait_site || !resume__parts_at_site(resume))
		return 1;
	wait_site__learn(wait_site, resume__parts_at_site(resume),
			 fingerprint_of(resume, site, object, wait_site));
	return wait_site__is_settled(wait_site) ? SETTLED_SITE_MARKUP : 1;
}

static __always_inline void take_stack(void *context, struct task_struct *task,
				       struct resume *resume)
{
	__u64 began_ns = resume->raised_ns;
	__u64 longest_ns, blocked_ns, object = 0;
	struct site *site;
	__u32 markup = 1;

	resume->due = false;
	if (!began_ns && settings.budget_ppm)
		began_ns = bpf_ktime_get_ns();
	site = site__take(context, task, WALKER_RESUME, resume->window, true);
	if (!site)
		return;
	site->flags |= resume->flags;
	blocked_ns = resume->blocked.length_ns + resume->blocked_earlier_ns;
	if (blocked_ns)
		object = object__find(task, WALKER_RESUME, blocked_ns, resume->flags);
	resume__report(resume, site, object);
	if (!USES_FALLBACKS && settings.site_tables && resume->wait_site)
		markup = resume__teach_site(resume, site, object);

	longest_ns = resume->blocked.length_ns > resume->runnable.length_ns
			     ? resume->blocked.length_ns
			     : resume->runnable.length_ns;
	if (settings.resume_by_interrupt && longest_ns >= settings.spaced_ns)
		counter__add(COUNTER_LONG_WAITS, 1);
	if (resume->is_first)
		budget__charge_first(began_ns, site__was_copied(site));
	else if (longest_ns >= LONG_WAIT_NS && !resume->is_short)
		budget__charge(longest_ns, began_ns, site__was_copied(site), 1);
	else if (longest_ns)
		budget__charge(0, began_ns, site__was_copied(site), markup);
}

static __always_inline struct resume *this_resume(void)
{
	struct per_cpu *cpu = this_cpu();

	if (!cpu)
		return NULL;
	barrier_var(cpu); /* or the address is worked out before the check */
	return &cpu->resume;
}

/* The current task's, if a stack is due. */
static __always_inline struct resume *due_at_hook(struct task_struct *task)
{
	struct resume *resume = process__followed(task) ? this_resume() : NULL;
	struct thread_state *thread;

	if (!resume)
		return NULL;
	thread = resume->arrival_seen ? NULL : thread__lookup(task);
	if (thread && thread->cpu_state != STATE_RUNNING)
		thread__arrive_late(thread, task, bpf_ktime_get_ns());
	resume->arrival_seen = false;
	return resume->due ? resume : NULL;
}

/* Any irq_work leads here. Should ours be so late that the thread has gone on, it gets no stack. */
static __always_inline struct resume *due_at_interrupt(struct task_struct *task)
{
	struct resume *resume = this_resume();

	if (USES_FALLBACKS || !resume || !resume->due || !resume->raised_ns)
		return NULL;
	if (resume->raised_at == site_key_of(task__user_registers(task), STATE_RUNNING))
		return resume;
	thread__forfeit_resume(thread__lookup(task), resume);
	return NULL;
}

/* Tells user space when this CPU switches so often that interrupts would cost less. */
static __always_inline void watch_switch_rate(void)
{
	struct record_header record = { RECORD_WAKE_UP, 0 };
	struct resume *resume = this_resume();
	__u64 now_ns;

	if (!resume || ++resume->switches % SWITCHES_COUNTED || control.switches_fast)
		return;
	now_ns = bpf_ktime_get_ns();
	if (now_ns - resume->counted_ns <
	    SWITCHES_COUNTED * 1000000000ULL / FAST_SWITCHES_A_SECOND) {
		control.switches_fast = true;
		ring__offer(&record, sizeof(record), true);
	}
	resume->counted_ns = now_ns;
}

static __always_inline int on_resume(void *context, bool by_interrupt)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct resume *resume = by_interrupt ? due_at_interrupt(task) : due_at_hook(task);

	if (resume)
		take_stack(context, task, resume);
	return 0;
}

/* On both sched_exit_tp, which passes a bool, and irq_work_entry, which passes the vector. */
SEC("raw_tp")
int ocf_resume_any(__u64 *context)
{
	TIMED(resume);
	bool by_interrupt = context[0] > 1;

	if (!by_interrupt)
		watch_switch_rate();
	return on_resume(context, by_interrupt);
}

SEC("tp_btf/sched_exit_tp")
int ocf_resume(void *context)
{
	TIMED(resume);
	return on_resume(context, false);
}

/* On finish_task_switch, for kernels before 6.16. */
SEC("kprobe")
int ocf_resume_kp(void *context)
{
	TIMED(resume_kp);
	return on_resume(context, false);
}
