#include "capture/window/scaling.h"

#include "base/units.h"
#include "bpf/abi/accounting.h"
#include "capture/window/site_totals.h"
#include "profile/strata.h"

#include <sys/param.h>

#define HEAVY_SITE_FACTOR 4

/* An exact amount that draws share by their weights. */
struct fit {
	uint64_t unplaced_ns;	  /* what is left for the draws */
	uint64_t unplaced_weight; /* and the sum of those that are still to come */
	double weight, variance;  /* of all the draws, before they are scaled */
	double scale;
	uint32_t stratum;
};

struct thread_fit {
	struct fit fit;
	uint64_t placed_ns;	    /* measured, or at a wait site */
	uint64_t largest_unseen_ns; /* of its wait sites that have no stack */
};

struct site_fit {
	struct fit fit;
	struct thread_fit *thread; /* NULL if that is not in this profile */
	uint64_t counts[SITE_BUCKETS], count_weights[SITE_BUCKETS]; /* as in `fit` */
	uint32_t drawn_buckets;					    /* a bit for each */
	bool stands_alone; /* else its thread's fit has it */

	uint32_t first_sample, first_user_stack; /* the sample's number plus 1 */
	bool has_several_samples, has_several_callers;
};

struct fits {
	const struct scaling *scaling;
	struct thread_fit (*threads)[STATE_COUNT];
	struct site_fit *sites;
};

/* SIZE_MAX if it is not in this profile. */
static size_t thread_number(const struct scaling *scaling, uint64_t serial)
{
	const struct table *threads = window__threads(scaling->window);
	const struct raw_thread *thread = table__find(threads, &serial);

	if (!thread || !scaling->threads[table__number(threads, thread)])
		return SIZE_MAX;
	return table__number(threads, thread);
}

static struct site_fit *site_of(const struct fits *fits, const struct raw_sample *raw)
{
	const struct table *totals = window__site_totals(fits->scaling->window);
	struct site_total_key key = { raw->key.serial, raw->key.wait_site, raw->key.cpu_state };
	const struct site_total *total = key.wait_site ? table__find(totals, &key) : NULL;

	return total ? &fits->sites[table__number(totals, total)] : NULL;
}

static struct site_fit *lone_site_of(const struct fits *fits, const struct raw_sample *raw)
{
	struct site_fit *site = site_of(fits, raw);

	return site && site->stands_alone ? site : NULL;
}

static uint64_t weight_of(const struct scaling *scaling, const struct raw_sample *raw)
{
	if (raw->key.cpu_state == STATE_RUNNING)
		return raw->value.count / COUNT_ONE * scaling->settings->sample_period_ns;
	return raw->value.estimated_ns;
}

static double variance_ns2(const struct scaling *scaling, const struct raw_sample *raw)
{
	double unit_ns = raw->key.cpu_state == STATE_RUNNING
				 ? (double)scaling->settings->sample_period_ns
				 : VARIANCE_UNIT_NS;

	return (double)raw->value.variance * unit_ns * unit_ns;
}

static void add_draws(const struct scaling *scaling, struct fit *fit, const struct raw_sample *raw)
{
	fit->unplaced_weight += weight_of(scaling, raw);
	fit->variance += variance_ns2(scaling, raw);
}

static void set_scale(struct fit *fit, uint64_t lost_weight)
{
	fit->weight = (double)fit->unplaced_weight;
	fit->unplaced_weight += lost_weight;
	if (fit->unplaced_weight)
		fit->scale = (double)fit->unplaced_ns / (double)fit->unplaced_weight;
}

static void measure_site(const struct fits *fits, const struct site_total *total,
			 struct site_fit *site)
{
	size_t thread = thread_number(fits->scaling, total->key.serial);
	struct site_waits waits = site_total__waits(total);

	if (thread == SIZE_MAX)
		return;
	site->thread = &fits->threads[thread][total->key.cpu_state];
	site->fit.unplaced_ns = waits.ns;
	set_scale(&site->fit, 0);
	for (size_t i = 0; i < SITE_BUCKETS; i++)
		site->counts[i] = waits.counts[i];
	if (!site->fit.unplaced_weight)
		site->thread->largest_unseen_ns = MAX(site->thread->largest_unseen_ns, waits.ns);
}

/*
 * The time of a site that no draw has hit can only be left to its thread's other draws. For that to
 * be fair, those of sites that might have been missed as well must be among them.
 */
static void measure_sites(const struct fits *fits)
{
	const struct table *totals = window__site_totals(fits->scaling->window);

	table__each(const struct raw_sample, raw, window__samples(fits->scaling->window)) {
		struct site_fit *site = site_of(fits, raw);

		if (!site)
			continue;
		add_draws(fits->scaling, &site->fit, raw);
		site->count_weights[raw->key.bucket % SITE_BUCKETS] += raw->value.count;
		site->drawn_buckets |= (raw->value.count > 0U) << raw->key.bucket % SITE_BUCKETS;
	}
	for (size_t i = 0; i < totals->count; i++)
		measure_site(fits, table__at(totals, i), &fits->sites[i]);
	for (struct site_fit *site = fits->sites; site < fits->sites + totals->count; site++) {
		site->stands_alone = site->thread && site->fit.unplaced_weight &&
				     site->fit.unplaced_ns &&
				     (site->fit.variance <= 0 ||
				      site->fit.unplaced_ns >
					      HEAVY_SITE_FACTOR * site->thread->largest_unseen_ns);
		if (site->stands_alone)
			site->thread->placed_ns += site->fit.unplaced_ns;
	}
}

static void measure_threads(const struct fits *fits)
{
	const struct scaling *scaling = fits->scaling;
	const struct table *threads = window__threads(scaling->window);

	table__each(const struct raw_sample, raw, window__samples(scaling->window)) {
		size_t number = thread_number(scaling, raw->key.serial);

		if (number == SIZE_MAX || lone_site_of(fits, raw))
			continue;
		fits->threads[number][raw->key.cpu_state].placed_ns += raw->value.measured_ns;
		add_draws(scaling, &fits->threads[number][raw->key.cpu_state].fit, raw);
	}
	for (size_t i = 0; i < threads->count; i++) {
		const struct account *account =
			&((struct raw_thread *)table__at(threads, i))->account;

		for (int cpu_state = 0; cpu_state < STATE_COUNT; cpu_state++) {
			struct thread_fit *thread = &fits->threads[i][cpu_state];

			thread->fit.unplaced_ns =
				span_ns(thread->placed_ns + account->left_out_ns[cpu_state],
					account->time_ns[cpu_state]);
			set_scale(&thread->fit, account->lost_ns[cpu_state]);
		}
	}
}

static struct sample *add_time(const struct scaling *scaling, size_t thread,
			       const struct raw_sample_key *raw, uint64_t ns)
{
	struct sample_key key = { .thread = scaling->threads[thread] };
	struct sample *sample;

	namer__describe(scaling->namer, &raw->site, raw->cpu_state,
			window__waker(scaling->window, raw->waker), ns, &key);
	namer__add_object(scaling->namer,
			  raw_objects__at(window__objects(scaling->window), raw->object), &key);
	sample = profile__sample(scaling->profile, &key);
	sample->value += ns;
	return sample;
}

static void add_variance(const struct scaling *scaling, struct fit *fit,
			 const struct raw_sample *raw, struct sample *sample)
{
	double weight = (double)weight_of(scaling, raw);

	if (raw->value.variance)
		strata__add_draws(scaling->profile, &fit->stratum, sample,
				  variance_ns2(scaling, raw) * fit->scale * fit->scale,
				  weight * fit->weight / fit->variance);
	/* A site's first stack was left to no chance, and says as little as a single draw. */
	else if (raw->key.wait_site && fit->variance <= 0 && fit->scale > 1)
		strata__add_draws(scaling->profile, &fit->stratum, sample,
				  weight * fit->weight * fit->scale * (fit->scale - 1),
				  weight / fit->weight);
}

/* Buckets that no draw has hit are shared like the time, of which `weight_left` was to come. */
static void add_site_counts(const struct scaling *scaling, struct site_fit *site,
			    const struct raw_sample *raw, struct sample *sample,
			    uint64_t weight_left)
{
	for (uint32_t i = 0; i < SITE_BUCKETS; i++) {
		uint64_t left = weight_left, count = 0;

		if (i == raw->key.bucket)
			count = units__take_share(&site->counts[i], &site->count_weights[i],
						  raw->value.count);
		else if (!(site->drawn_buckets >> i & 1))
			count = units__take_share(&site->counts[i], &left, raw->value.estimated_ns);
		sample->count += count;
		profile__latency(scaling->profile, sample)->counts[i] += count;
	}
}

static void compare_with_first(const struct profile *profile, struct site_fit *site,
			       const struct raw_sample *raw, const struct sample *sample)
{
	uint32_t number = (uint32_t)table__number(&profile->samples, sample) + 1;
	const struct sample *first;

	if (!site->first_sample) {
		site->first_sample = number;
		site->first_user_stack = raw->key.site.user;
	}
	first = table__at(&profile->samples, site->first_sample - 1);
	site->has_several_samples |= number != site->first_sample;
	site->has_several_callers |= raw->key.site.user != site->first_user_stack ||
				     sample->key.reason != first->key.reason ||
				     raw_sample__can_fall_anywhere(raw);
}

/* Returns its number in the profile. */
static uint32_t add_sample(const struct fits *fits, const struct raw_sample *raw,
			   uint64_t *share_ns)
{
	const struct scaling *scaling = fits->scaling;
	size_t thread = thread_number(scaling, raw->key.serial);
	uint64_t count = (raw->value.count + COUNT_ONE / 2) / COUNT_ONE, weight_left;
	struct site_fit *site = lone_site_of(fits, raw);
	struct profile *profile = scaling->profile;
	struct sample *sample;
	struct fit *fit;

	if (thread == SIZE_MAX)
		return SAMPLE_GONE;
	fit = site ? &site->fit : &fits->threads[thread][raw->key.cpu_state].fit;
	weight_left = fit->unplaced_weight;
	*share_ns = units__take_share(&fit->unplaced_ns, &fit->unplaced_weight,
				      weight_of(scaling, raw));
	sample = add_time(scaling, thread, &raw->key, raw->value.measured_ns + *share_ns);
	add_variance(scaling, fit, raw, sample);
	if (site) {
		add_site_counts(scaling, site, raw, sample, weight_left);
		compare_with_first(profile, site, raw, sample);
	} else {
		sample->count += count;
		if (raw->key.cpu_state != STATE_RUNNING)
			profile__latency(profile, sample)
				->counts[raw->key.bucket % LATENCY_BUCKETS] += count;
	}
	profile->largest_threshold_ns =
		MAX(profile->largest_threshold_ns, raw->value.largest_threshold_ns);
	return (uint32_t)table__number(&profile->samples, sample);
}

/* A site with one sample is dated by its own exact slices, and not by its few draws. */
static void finish_sample(const struct fits *fits, size_t number, uint64_t share_ns)
{
	const struct scaling *scaling = fits->scaling;
	const struct raw_sample *raw = table__at(window__samples(scaling->window), number);
	const struct site_fit *site = lone_site_of(fits, raw);
	struct sample *sample;

	if (scaling->samples[number] == SAMPLE_GONE || raw->key.cpu_state == STATE_RUNNING)
		return;
	sample = table__at(&scaling->profile->samples, scaling->samples[number]);
	if (!site || site->has_several_callers)
		sample->estimated += share_ns;
	if (!site && share_ns && raw->key.cpu_state == STATE_BLOCKED)
		facts__add_for(&scaling->profile->facts, FACT_BLOCKED_AT_NO_SITE_NS, "", share_ns);
	if (site && !site->has_several_samples) {
		scaling->site_totals[site - fits->sites] = scaling->samples[number];
		scaling->samples[number] = SAMPLE_GONE;
	}
}

static void add_remainder(const struct fits *fits, size_t thread, enum cpu_state cpu_state)
{
	const struct scaling *scaling = fits->scaling;
	const struct fit *fit = &fits->threads[thread][cpu_state].fit;
	struct raw_sample_key key = { .site = RAW_SITE_NOWHERE, .cpu_state = cpu_state };
	uint64_t period_ns = scaling->settings->sample_period_ns, lost_samples = 0;

	if (!(cpu_state == STATE_RUNNING ? period_ns : scaling->settings->wait_stacks) ||
	    !fit->unplaced_ns)
		return;
	if (cpu_state == STATE_RUNNING)
		lost_samples = fit->unplaced_weight / period_ns;
	if (cpu_state == STATE_BLOCKED)
		facts__add_for(&scaling->profile->facts, FACT_BLOCKED_AT_NO_SITE_NS, "",
			       fit->unplaced_ns);
	/* A graph of samples has no width for a thread that ran between two of them. */
	if (scaling->profile->mode != PROFILE_ON_CPU || lost_samples)
		add_time(scaling, thread, &key, fit->unplaced_ns)->count += lost_samples;
}

void scaling__add_samples(const struct scaling *scaling)
{
	const struct table *samples = window__samples(scaling->window);
	size_t thread_count = window__threads(scaling->window)->count;
	size_t site_count = window__site_totals(scaling->window)->count;
	__autofree uint64_t *shares_ns = memory__zeroed(samples->count + 1, sizeof(*shares_ns));
	struct fits fits = { scaling, memory__zeroed(thread_count + 1, sizeof(*fits.threads)),
			     memory__zeroed(site_count + 1, sizeof(*fits.sites)) };

	measure_sites(&fits);
	measure_threads(&fits);
	for (size_t i = 0; i < site_count; i++)
		scaling->site_totals[i] = SAMPLE_GONE;
	for (size_t i = 0; i < samples->count; i++)
		scaling->samples[i] = add_sample(&fits, table__at(samples, i), &shares_ns[i]);
	for (size_t i = 0; i < samples->count; i++)
		finish_sample(&fits, i, shares_ns[i]);
	for (size_t i = 0; i < thread_count; i++) {
		for (int cpu_state = 0; scaling->threads[i] && cpu_state < STATE_COUNT; cpu_state++)
			add_remainder(&fits, i, cpu_state);
	}
	free(fits.threads);
	free(fits.sites);
}
