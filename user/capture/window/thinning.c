#include "capture/window/thinning.h"

#include "base/units.h"
#include "base/vec.h"
#include "bpf/abi/accounting.h"
#include "capture/window/site_totals.h"

#include <sys/param.h>

#define THRESHOLD_ROUNDS 16

struct candidates {
	struct window *window;
	VEC(struct raw_sample *) all;
};

static uint64_t weight_ns(const struct raw_sample *sample)
{
	return sample->value.measured_ns + sample->value.estimated_ns;
}

/* Samples of this weight and above stay, and the lighter ones merge to fill the rest of `goal`. */
static uint64_t find_threshold_ns(const struct candidates *candidates, size_t goal)
{
	uint64_t threshold_ns = UINT64_MAX;

	for (int round = 0; round < THRESHOLD_ROUNDS; round++) {
		uint64_t light_ns = 0;
		size_t heavy = 0;

		vec__each(sample, &candidates->all) {
			if (weight_ns(*sample) < threshold_ns)
				light_ns += weight_ns(*sample);
			else
				heavy++;
		}
		if (heavy >= goal)
			break;
		threshold_ns = light_ns / (goal - heavy);
	}
	return threshold_ns;
}

static int compare_groups(const struct raw_sample_key *a, const struct raw_sample_key *b)
{
	if (a->serial != b->serial)
		return COMPARE(a->serial, b->serial);
	if (a->wait_site != b->wait_site)
		return COMPARE(a->wait_site, b->wait_site);
	return a->cpu_state != b->cpu_state ? COMPARE(a->cpu_state, b->cpu_state)
					    : COMPARE(a->bucket, b->bucket);
}

static int compare_from_root(const struct window *window, uint32_t first, uint32_t second)
{
	size_t i, j;
	const uint64_t *a = raw_stacks__at(window__stacks(window), first, &i)->frames;
	const uint64_t *b = raw_stacks__at(window__stacks(window), second, &j)->frames;

	for (; i && j; i--, j--) {
		if (a[i - 1] != b[j - 1])
			return COMPARE(a[i - 1], b[j - 1]);
	}
	return COMPARE(i, j);
}

/* Neighbours in this order share their callers, whose widths a merge then leaves as they are. */
static int compare_samples(const void *first, const void *second, void *window)
{
	const struct raw_sample_key *a = &(*(struct raw_sample *const *)first)->key;
	const struct raw_sample_key *b = &(*(struct raw_sample *const *)second)->key;
	int order = compare_groups(a, b);

	if (order)
		return order;
	if (a->site.user != b->site.user)
		return compare_from_root(window, a->site.user, b->site.user);
	return compare_from_root(window, a->site.kernel, b->site.kernel);
}

/* From 0 up to 1. */
static double draw(struct thinning *thinning)
{
	thinning->random = random_after(thinning->random);
	return (double)(thinning->random >> 11) * 0x1p-53;
}

/* One takes all, with odds by its weight, so that each keeps its time on average. */
static struct raw_sample *merge(struct thinning *thinning, struct window *window,
				struct raw_sample *a, struct raw_sample *b)
{
	bool a_wins = draw(thinning) * (double)(weight_ns(a) + weight_ns(b)) < (double)weight_ns(a);
	struct raw_sample *winner = a_wins ? a : b, *loser = a_wins ? b : a;
	uint64_t longest_wait_ns = (2 * NS_PER_US) << winner->key.bucket;

	winner->value.variance += variance_of(weight_ns(a) + weight_ns(b), weight_ns(loser));
	window__hand_over(window, loser, winner, true);
	winner->value.largest_threshold_ns =
		MAX(longest_wait_ns, winner->value.largest_threshold_ns);
	return winner;
}

/* Returns how many are left. */
static size_t merge_neighbours(struct thinning *thinning, const struct candidates *candidates,
			       uint64_t threshold_ns)
{
	size_t left = candidates->all.count;
	struct raw_sample *growing = NULL;

	vec__each(sample, &candidates->all) {
		if (weight_ns(*sample) >= threshold_ns)
			continue;
		if (growing && weight_ns(growing) < threshold_ns &&
		    !compare_groups(&growing->key, &(*sample)->key)) {
			growing = merge(thinning, candidates->window, growing, *sample);
			left--;
		} else {
			growing = *sample;
		}
	}
	return left;
}

/* An event keeps its own stack. */
static void find_candidates(struct candidates *candidates)
{
	struct table *samples = window__samples(candidates->window);
	__autofree bool *has_event = memory__zeroed(samples->count, sizeof(*has_event));

	vec__each(event, &window__timeline(candidates->window)->events)
		has_event[event->sample] = true;
	table__each(struct raw_sample, sample, samples) {
		if (raw_sample__can_fall_anywhere(sample) &&
		    !has_event[table__number(samples, sample)])
			vec__push(&candidates->all, sample);
	}
}

bool thinning__apply(struct thinning *thinning, struct window *window)
{
	size_t limit = MAX(thinning->room, thinning->left + thinning->left / 4);
	struct candidates candidates = { .window = window };
	uint64_t threshold_ns;
	bool full;

	if (window__samples(window)->count <= limit)
		return false;
	find_candidates(&candidates);
	full = candidates.all.count > limit;
	if (full) {
		threshold_ns = find_threshold_ns(&candidates, thinning->room - thinning->room / 4);
		qsort_r(candidates.all.items, candidates.all.count, sizeof(void *), compare_samples,
			window);
		thinning->left = merge_neighbours(thinning, &candidates, threshold_ns);
		window__compact(window);
	}
	vec__free(&candidates.all);
	return full;
}
