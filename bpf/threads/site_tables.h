/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The tables of abi/wait_sites.h. Only the CPU that runs or wakes a thread writes to its table. */
#ifndef OFFCPU_FLAME_SITE_TABLES_H
#define OFFCPU_FLAME_SITE_TABLES_H

#include "bpf/base/state.h"

#include "bpf/abi/wait_sites.h"

MAP(site_tables, ARRAY, __u32, struct site_table, 1, BPF_F_MMAPABLE);

static __always_inline const __u64 *task__user_registers(struct task_struct *task)
{
#ifdef FALLBACKS
	return NULL;
#else
	return (const void *)bpf_task_pt_regs(task);
#endif
}

/* Above any state. */
static __always_inline __u32 site_key_of(const __u64 *registers, enum cpu_state runnable_state)
{
	__u64 all = (registers[REGISTER_PC] << 3 | runnable_state) * 0x9e3779b97f4a7c15ULL +
		    registers[REGISTER_SP];

	return all * 0xd6e8feb86659fd93ULL >> 32 | 1U << 31;
}

/* Preemptions outside a system call, which come at any instruction, have their state as key. */
static __always_inline __u32 wait_site_key(const __u64 *registers, __u32 task_state,
					   enum cpu_state runnable_state)
{
	/* On arm64 the number has 32 bits, and the verifier allows no wider read. */
	__u32 is_in_call = ~*(const volatile __u32 *)&registers[REGISTER_SYSCALL] >> 31;

	return choose(mask_if(task_state | is_in_call), site_key_of(registers, runnable_state),
		      runnable_state);
}

/* As its wait begins. */
static __always_inline void thread__note_site(struct thread_state *thread, struct task_struct *task)
{
	struct wait *wait = &thread->wait;

	if (!USES_FALLBACKS && settings.site_tables)
		wait->site_key = wait_site_key(task__user_registers(task), wait->task_state,
					       wait->runnable_state);
}

/* `number` counts from 1. NULL if the thread has no table. */
static __always_inline struct wait_site *thread__site_at(const struct thread_state *thread,
							 __u32 number)
{
	struct site_table *table = slot_of(&site_tables, thread->site_table - 1);

	if (!table || !number)
		return NULL;
	barrier_var(table); /* or the address is worked out before the check */
	return &table->sites[(number - 1) % WAIT_SITES];
}

/* Without a call, and so only if the first slot of the index has it. */
static __always_inline struct wait_site *thread__usual_site(const struct thread_state *thread,
							    __u32 key)
{
	struct site_table *table = slot_of(&site_tables, thread->site_table - 1);
	struct wait_site *site;
	__u32 number;

	if (!table)
		return NULL;
	number = table->index[key % SITE_INDEX_SLOTS];
	site = &table->sites[(number - 1) % WAIT_SITES];
	if (!number)
		return NULL;
	barrier(); /* the verifier cannot follow conditions that are folded into one */
	if (site->key != key)
		return NULL;
	barrier();
	return site;
}

/*
 * The number of its wait's site, after taking a table and adding the site if need be. 0 if there is
 * no room, and for the rest of a window in which the thread has given up a table.
 */
int thread__find_site(struct thread_state *thread);

/* Sends the table, if it has one, and gives it up. */
int thread__leave_sites(struct thread_state *thread);

#endif
