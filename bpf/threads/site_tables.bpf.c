// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "bpf/threads/site_tables.h"

#define TABLES_TRIED 16
#define SLOTS_TRIED 4
#define ROOM_FOR_PREEMPTIONS (WAIT_SITES / 2) /* the rest is kept for sleeps */

/* The swaps on the window and on `used` also order the stores for user space, which reads on. */
__noinline int thread__try_table(struct thread_state *thread, __u32 number)
{
	struct site_table *table = slot_of(&site_tables, number);

	if (!thread || !table || table->header.window ||
	    __sync_val_compare_and_swap(&table->header.window, 0, WINDOW_CHANGING))
		return false;
	table->header.type = RECORD_SITE_TABLE;
	table->serial = thread->serial;
	table->used = 0;
	__builtin_memset(table->index, 0, sizeof(table->index));
	__sync_val_compare_and_swap(&table->header.window, WINDOW_CHANGING, thread->header.window);
	thread->site_table = number + 1;
	return true;
}

static __always_inline void take_table(struct thread_state *thread)
{
	thread->site_window = thread->header.window;
	for (__u32 i = 0; i < TABLES_TRIED; i++) {
		if (thread__try_table(thread, (thread->name.tid + i * i) % settings.site_tables))
			return;
	}
}

/* For the catch-all site of a thread's preemptions outside system calls. */
static __always_inline void start_as_shared(struct wait_site *site)
{
	site->is_shared = true;
	site->draws = site->spacing = WIDEST_SHARED_SPACING;
}

__noinline int site_table__add(struct site_table *table, const struct wait *wait)
{
	__u32 used;

	if (!table || !wait ||
	    table->used >= (wait->task_state ? WAIT_SITES : ROOM_FOR_PREEMPTIONS))
		return 0;
	used = table->used;
	table->sites[used % WAIT_SITES] = NEW_WAIT_SITE(
		wait->site_key, wait->task_state ? STATE_RUN_QUEUE : wait->runnable_state);
	if (wait->site_key == wait->runnable_state)
		start_as_shared(&table->sites[used % WAIT_SITES]);
	__sync_val_compare_and_swap(&table->used, used, used + 1);
	return used + 1;
}

__noinline int thread__find_site(struct thread_state *thread)
{
	struct site_table *table;

	if (!thread || !settings.site_tables || !thread->wait.site_key)
		return 0;
	if (thread->site_window != thread->header.window)
		take_table(thread);
	table = slot_of(&site_tables, thread->site_table - 1);
	for (__u32 i = 0; table && i < SLOTS_TRIED; i++) {
		__u8 *number = &table->index[(thread->wait.site_key + i) % SITE_INDEX_SLOTS];

		if (!*number)
			return *number = site_table__add(table, &thread->wait);
		if (table->sites[(*number - 1U) % WAIT_SITES].key == thread->wait.site_key)
			return *number;
	}
	return 0;
}

__noinline int thread__leave_sites(struct thread_state *thread)
{
	struct site_table *table = thread ? slot_of(&site_tables, thread->site_table - 1) : NULL;
	__u64 used;

	if (!table)
		return 0;
	used = table->used;
	barrier_var(used);
	if (used <= WAIT_SITES)
		ring__send(table,
			   sizeof(*table) - sizeof(table->sites) + used * sizeof(*table->sites),
			   false);
	thread->site_table = 0;
	__sync_val_compare_and_swap(&table->header.window, table->header.window, 0);
	return 0;
}
