#include "capture/setup.h"

#include "base/units.h"
#include "capture/kernel/probes.h"
#include "capture/relations/follower.h"
#include "naming/object_names.h"
#include "proc/procfs.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#define COPIED_SAMPLE_HZ 99 /* without -F, for a runtime whose every sample is a copied stack */
#define MEGABYTE (1U << 20)
#define MOST_COMPETITORS 4096
#define LONGEST_SPACED_NS (10 * NS_PER_MS)
#define DEFAULT_HZ 999
#define WHOLE_MACHINE_HZ 99

static uint32_t chosen_or(uint64_t chosen, uint32_t fallback)
{
	if (!chosen)
		return fallback;
	return chosen < INT32_MAX ? (uint32_t)chosen : INT32_MAX;
}

static int choose_sample_rate(struct sampler_share *share, const struct capture_opts *opts,
			      struct error *err)
{
	int64_t limit = procfs__number("/proc/sys/kernel/perf_event_max_sample_rate", 100000);
	uint32_t usual = opts->targets->whole_machine ? WHOLE_MACHINE_HZ : DEFAULT_HZ;

	if (opts->mode == PROFILE_OFF_CPU || opts->no_stacks)
		return 0;
	if (opts->sample_hz > (uint64_t)limit)
		return error__set(err, EINVAL,
				  "-F %" PRIu64 " is above the kernel's limit of %" PRId64
				  " Hz; lower it, or raise kernel.perf_event_max_sample_rate",
				  opts->sample_hz, limit);
	return sampler_share__take(
		share, chosen_or(opts->sample_hz, usual < limit ? usual : (uint32_t)limit), err);
}

static uint32_t ring_bytes(unsigned int cpu_count)
{
	uint32_t bytes = 8 * MEGABYTE;

	while (bytes < 64 * MEGABYTE && bytes < cpu_count * (MEGABYTE / 2))
		bytes *= 2;
	return bytes;
}

static uint32_t site_table_count(unsigned int cpu_count)
{
	return MIN(MAX(64 * cpu_count, 128), 2048);
}

static int write_settings(struct tracer *tracer, const struct capture_opts *opts,
			  const struct sampler_share *share, struct error *err)
{
	struct settings *settings = tracer__settings(tracer);
	const struct targets *targets = opts->targets;
	double budget_ppm = 1e4 * (opts->budget_percent > 0 ? opts->budget_percent : 1);

	*settings = (struct settings){
		.min_wait_ns = opts->filter.min_ns,
		.max_wait_ns = opts->filter.max_ns ? opts->filter.max_ns : UINT64_MAX,
		.filter_states = opts->filter.by_state,
		.state_mask = opts->filter.state_mask,
		.copied_sample_ticks = opts->sample_hz ? 1 : MAX(share->hz / COPIED_SAMPLE_HZ, 1),
		.sample_period_ns = share->hz ? NS_PER_S / share->hz : 0,
		.sampler_divisor = share->divisor,
		.budget_ppm = opts->exact ? 0 : (uint32_t)(budget_ppm < 1 ? 1 : budget_ppm),
		.ring_bytes =
			opts->no_stacks ? 4 * MEGABYTE : ring_bytes(tracer__cpu_count(tracer)),
		.page_shift = (uint32_t)__builtin_ctzl((unsigned long)getpagesize()),
		.whole_machine = targets->whole_machine,
		.follow_children = !targets->no_children,
		.wait_stacks = opts->mode != PROFILE_ON_CPU && !opts->no_stacks,
	};
	settings->wakers = opts->wakers && settings->wait_stacks;
	settings->objects = opts->objects && settings->wait_stacks;
	settings->competitors = opts->relations && !targets->whole_machine;
	settings->follow = opts->follows && settings->competitors;
	settings->commands = opts->relations && settings->objects;
	settings->stall_ns = opts->timeline.stall_ns && settings->wait_stacks
				     ? opts->timeline.stall_ns
				     : UINT64_MAX;
	settings->planned_ns = MIN(settings->stall_ns, LONG_WAIT_NS);
	settings->spaced_ns = MIN(settings->stall_ns, LONGEST_SPACED_NS);
	/* With wakers, the draw is made before the wait has ended. */
	if (settings->wait_stacks && settings->budget_ppm && !settings->wakers &&
	    !tracer__uses_fallbacks(tracer))
		settings->site_tables = site_table_count(tracer__cpu_count(tracer));
	for (size_t us = 0; us < TABULATED_US; us++)
		settings->buckets_by_us[us] = (uint8_t)latency_histogram__bucket(us * NS_PER_US);
	object_names__fill_roles(settings->call_roles);
	/* The kernel keeps 15 bytes of a name. */
	vec__each(name, &targets->comms.names)
		memcpy(settings->comms[settings->comm_count++], *name,
		       strnlen(*name, COMM_BYTES - 1));
	vec__each(path, &targets->cgroups.names) {
		uint64_t id;
		int status = targets__cgroup_id(*path, &id, err);

		if (status)
			return status;
		settings->cgroup_ids[settings->cgroup_count++] = id;
	}
	return 0;
}

/* Since 6.1 a hook may add to such a map anywhere: entries come from a stock without locks. */
static void save_memory(const struct tracer *tracer)
{
	static const enum map_id mostly_empty[] = { THREADS_MAP,   COUNTS_EVEN_MAP, COUNTS_ODD_MAP,
						    FILES_MAP,	   MOVED_AREAS_MAP, CHUNKS_MAP,
						    RULE_ROWS_MAP, RUNTIMES_MAP };

	if (tracer__uses_fallbacks(tracer) || !probes__release_is_at_least("6.1"))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(mostly_empty); i++)
		maps__allocate_on_demand(tracer__maps(tracer), mostly_empty[i]);
}

static void size_maps(const struct tracer *tracer, const struct capture_opts *opts)
{
	uint32_t stacks = chosen_or(opts->max_stacks, 16384 + 1024 * tracer__cpu_count(tracer));
	const struct targets *targets = opts->targets;
	struct maps *maps = tracer__maps(tracer);

	if (opts->no_stacks) {
		stacks = 1;
		maps__resize(maps, RULES_MAP, 1);
		maps__resize(maps, RULE_ROWS_MAP, 1);
	}
	if (opts->no_stacks || opts->no_script_frames)
		maps__resize(maps, RUNTIMES_MAP, 1);
	maps__resize(maps, THREADS_MAP,
		     chosen_or(opts->max_threads, 16384 + 2 * procfs__thread_count()));
	maps__resize(maps, COUNTS_EVEN_MAP, stacks);
	maps__resize(maps, COUNTS_ODD_MAP, stacks);
	maps__resize(maps, SITE_TABLES_MAP, MAX(tracer__settings(tracer)->site_tables, 1));
	maps__resize(maps, INTERRUPTS_MAP, tracer__cpu_count(tracer));
	maps__resize(maps, RING_MAP, tracer__settings(tracer)->ring_bytes);
	maps__resize(maps, WANTED_MAP,
		     (uint32_t)(targets->processes.ids.count + targets->threads.ids.count + 1 +
				MOST_FOLLOWED));
	if (tracer__settings(tracer)->competitors)
		maps__resize(maps, COMPETITORS_MAP, MOST_COMPETITORS);
}

static void spare_hooks(struct tracer *tracer, const struct capture_opts *opts)
{
	struct settings *settings = tracer__settings(tracer);
	struct spare_hooks spare;

	if (opts->all_hooks || tracer__uses_fallbacks(tracer))
		return;
	spare = probes__spare_hooks();
	/* These need each wake-up as it happens. */
	settings->queue_clock = spare.wakeup && !settings->wakers && !settings->competitors &&
				!settings->latency.stamp_threads;
	settings->fast_path = settings->queue_clock && settings->site_tables &&
			      !settings->filter_states && !settings->min_wait_ns &&
			      settings->max_wait_ns == UINT64_MAX;
	settings->resume_by_interrupt = spare.resume && settings->wait_stacks && !opts->exact;
}

static void choose_programs(struct tracer *tracer)
{
	static const enum program_id always[] = { SWITCH_PROGRAM, NEW_TASK_PROGRAM,
						  EXEC_PROGRAM,	  RENAME_PROGRAM,
						  SEED_PROGRAM,	  OPEN_WAITS_PROGRAM };
	const struct settings *settings = tracer__settings(tracer);

	for (size_t i = 0; i < ARRAY_SIZE(always); i++)
		tracer__enable(tracer, always[i]);
	tracer__enable(tracer, settings->queue_clock ? MIGRATE_PROGRAM : WAKEUP_PROGRAM);
	if (settings->queue_clock)
		tracer__enable(tracer, QUEUED_PROGRAM);
	if (settings->cgroup_count)
		tracer__enable(tracer, CGROUP_MOVE_PROGRAM);
	if (settings->wakers)
		tracer__enable(tracer, WAKING_PROGRAM);
	if (settings->sample_period_ns)
		tracer__enable(tracer, SAMPLE_PROGRAM);
	if (settings->wait_stacks)
		tracer__enable(tracer,
			       settings->resume_by_interrupt ? RESUME_ANY_PROGRAM : RESUME_PROGRAM);
	if (settings->competitors)
		tracer__enable(tracer, ENDPOINTS_PROGRAM);
}

static int configure(struct tracer *tracer, const struct capture_opts *opts,
		     struct sampler_share *share, struct error *err)
{
	int status = choose_sample_rate(share, opts, err);

	status = status ? status : write_settings(tracer, opts, share, err);
	if (status)
		return status;
	size_maps(tracer, opts);
	save_memory(tracer);
	for (size_t i = 0; !status && i < CAPTURE_MAX_EXTENSIONS; i++) {
		const struct capture_extension *extension = &opts->extensions[i];

		if (extension->configure)
			status = extension->configure(extension->self, tracer, err);
	}
	spare_hooks(tracer, opts);
	choose_programs(tracer);
	return status;
}

static int want(struct maps *maps, uint32_t id, uint32_t how)
{
	uint32_t before;

	if (maps__lookup(maps, WANTED_MAP, &id, &before))
		how |= before;
	return maps__update(maps, WANTED_MAP, &id, &how);
}

static int want_targets(struct maps *maps, const struct targets *targets, struct error *err)
{
	int status =
		targets->command_tgid ? want(maps, targets->command_tgid, WANTED_FROM_EXEC) : 0;

	vec__each(tgid, &targets->processes.ids)
		status = status ? status : want(maps, *tgid, WANTED_PROCESS);
	vec__each(tid, &targets->threads.ids)
		status = status ? status : want(maps, *tid, WANTED_THREAD);
	return status ? error__from_step(err, "tell the kernel the targets", status) : 0;
}

int setup__load_tracer(struct tracer *tracer, const struct capture_opts *opts,
		       struct sampler_share *share, struct error *err)
{
	int status = configure(tracer, opts, share, err);

	status = status ? status : tracer__load(tracer, err);
	return status ? status : want_targets(tracer__maps(tracer), opts->targets, err);
}
