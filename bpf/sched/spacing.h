/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * A wait site's spacing multiplies the budget's threshold. It grows with each stack: by a fifth
 * while they all agree, and otherwise slowly. So the budget goes to new and rare sites, and to
 * those that several callers share.
 */
#ifndef OFFCPU_FLAME_BPF_SPACING_H
#define OFFCPU_FLAME_BPF_SPACING_H

#include "bpf/abi/wait_sites.h"
#include "bpf/sched/allowance.h"

#define WIDEST_SPACING (256 * SPACING_ONE)
#define DRAWS_TO_SETTLE 16
#define MANY_LONG_WAITS 8
#define FIRST_LONG_BUCKET 10
#define LAST_SPACED_BUCKET 13

SHARED __u64 wait_site__threshold_ns(const struct wait_site *site, __u64 threshold_ns)
{
	threshold_ns = threshold_ns * site->spacing / SPACING_ONE;
	return threshold_ns - span_ns(LONGEST_THRESHOLD_NS, threshold_ns);
}

SHARED void wait_site__add(struct wait_site *site, enum site_part part, __u64 ns)
{
	__u64 bucket = latency_bucket(ns);

	__asm__("" : "+r"(bucket)); /* or the verifier loses the bound */
	site->ns[part] += ns;
	if (bucket < SITE_BUCKETS)
		site->counts[bucket][part] += is_positive(ns);
}

/*
 * Whether the budget has passed over many of its waits of a few milliseconds. These then count as
 * short ones, which leaves the other allowance to the waits that are to be events.
 */
SHARED bool wait_site__has_many_long(const struct wait_site *site, enum site_part part)
{
	__u64 count = 0;

	for (int bucket = FIRST_LONG_BUCKET; bucket <= LAST_SPACED_BUCKET; bucket++)
		count += site->counts[bucket][part];
	return count >= MANY_LONG_WAITS;
}

/*
 * Redoes the budget's pick of one part of a wait, and adds it to the site unless it is sure of a
 * stack. The site's first is taken whatever the draw, if `may_insist`.
 */
SHARED void wait_site__pick(struct wait_site *site, enum site_part part, struct pick *pick,
			    __u64 draw, __u64 spaced_ns, bool may_insist)
{
	__u64 length_ns = pick->odds_ns;

	if (length_ns < spaced_ns)
		pick->threshold_ns = wait_site__threshold_ns(site, pick->threshold_ns);
	pick->length_ns = length_ns;
	if (!length_ns || length_ns >= pick->threshold_ns)
		return;
	wait_site__add(site, part, length_ns);
	pick->is_at_site = true;
	if (may_insist && site->parts_unseen >> part & 1 && length_ns < spaced_ns)
		pick->threshold_ns = length_ns;
	pick->length_ns = budget__picks(draw, length_ns, pick->threshold_ns) ? length_ns : 0;
}

/* `parts` got a stack. The fingerprint is 0 where the kernel side cannot tell what it is. */
SHARED void wait_site__learn(struct wait_site *site, __u32 parts, __u32 fingerprint)
{
	__u32 spacing = site->spacing + site->spacing / 5 + SPACING_ONE, widest = WIDEST_SPACING;

	site->parts_unseen &= ~parts;
	site->draws += site->draws < WIDEST_SPACING;
	site->is_shared |= fingerprint && site->fingerprint && fingerprint != site->fingerprint;
	if (fingerprint)
		site->fingerprint = fingerprint;
	if (site->is_shared || !site->fingerprint) {
		spacing = SPACING_ONE + site->draws;
		widest = WIDEST_SHARED_SPACING;
	}
	site->spacing = spacing < widest ? spacing : widest;
}

/* A further stack is unlikely to tell anything new. */
SHARED bool wait_site__is_settled(const struct wait_site *site)
{
	return site->fingerprint && !site->is_shared && site->draws >= DRAWS_TO_SETTLE;
}

#endif
