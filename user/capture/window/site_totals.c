#include "capture/window/site_totals.h"

#include "bpf/abi/accounting.h"

#include <string.h>
#include <sys/param.h>

bool raw_sample__can_fall_anywhere(const struct raw_sample *sample)
{
	const struct raw_sample_key *key = &sample->key;

	return (!key->wait_site || key->site.syscall < 0) &&
	       (key->cpu_state == STATE_PREEMPTED || key->cpu_state == STATE_THROTTLED);
}

struct site_waits site_total__waits(const struct site_total *total)
{
	struct site_waits waits = total->all;

	waits.ns -= MIN(waits.ns, total->events.ns);
	for (size_t i = 0; i < SITE_BUCKETS; i++)
		waits.counts[i] -= MIN(waits.counts[i], total->events.counts[i]);
	return waits;
}

static void date_growth(struct window *window, struct site_total *total)
{
	struct raw_timeline *timeline = window__timeline(window);
	struct site_waits waits = site_total__waits(total);
	size_t number = table__number(window__site_totals(window), total);
	uint64_t count = 0;

	if (waits.ns <= total->dated_ns)
		return;
	for (size_t i = 0; i < SITE_BUCKETS; i++)
		count += waits.counts[i];
	count = MAX(count, total->dated_count);
	raw_timeline__add_portion(timeline,
				  (struct raw_portion){ OF_SITE_TOTAL | (uint32_t)number,
							raw_timeline__slice(timeline),
							waits.ns - total->dated_ns,
							(count - total->dated_count) * COUNT_ONE });
	total->dated_ns = waits.ns;
	total->dated_count = count;
}

static void set_part(struct window *window, struct site_total_key key, const struct wait_site *site,
		     enum site_part part)
{
	struct site_total *total;

	if (!site->ns[part])
		return;
	key.cpu_state = part == PART_BLOCKED ? STATE_BLOCKED : site->runnable_state;
	total = table__put(window__site_totals(window), &key, NULL);
	total->all.ns = site->ns[part];
	for (size_t i = 0; i < SITE_BUCKETS; i++)
		total->all.counts[i] = site->counts[i][part];
	date_growth(window, total);
}

void site_totals__set(struct window *window, const struct site_table *table)
{
	for (uint32_t i = 0; i < MIN(table->used, WAIT_SITES); i++) {
		struct site_total_key key = { .serial = table->serial, .wait_site = i + 1 };

		set_part(window, key, &table->sites[i], PART_BLOCKED);
		set_part(window, key, &table->sites[i], PART_RUNNABLE);
	}
}

static bool is_of(const struct site_table *table, const struct window *window)
{
	return __atomic_load_n(&table->header.window, __ATOMIC_ACQUIRE) == window__number(window);
}

/* A table that changes hands meanwhile has gone through the ring buffer. */
void site_totals__copy(struct window *window, const struct site_table *tables, size_t count)
{
	struct site_table copy;

	for (const struct site_table *table = tables; table < tables + count; table++) {
		if (!is_of(table, window))
			continue;
		copy.serial = __atomic_load_n(&table->serial, __ATOMIC_ACQUIRE);
		copy.used = __atomic_load_n(&table->used, __ATOMIC_ACQUIRE);
		memcpy(copy.sites, table->sites, MIN(copy.used, WAIT_SITES) * sizeof(*copy.sites));
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
		if (is_of(table, window) &&
		    __atomic_load_n(&table->serial, __ATOMIC_RELAXED) == copy.serial)
			site_totals__set(window, &copy);
	}
}

void site_totals__add_event(struct window *window, const struct event_record *event)
{
	struct site_total_key key = { event->key.serial, event->key.wait_site,
				      event->key.cpu_state };
	struct site_total *total = table__put(window__site_totals(window), &key, NULL);

	total->events.ns += event->length_ns;
	total->events.counts[event->key.bucket % SITE_BUCKETS]++;
}
