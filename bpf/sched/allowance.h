/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Keeps the time that a CPU spends on stacks within its budget. Over it, a wait of length d
 * below a threshold T gets its stack with probability d/T. Long and short waits have an allowance
 * and a threshold each, so that a flood of short ones cannot cost a rare long one its stack.
 */
#ifndef OFFCPU_FLAME_BPF_ALLOWANCE_H
#define OFFCPU_FLAME_BPF_ALLOWANCE_H

#include "bpf/abi/accounting.h"

#define DRAW_BITS 24
#define REVIEW_NS 50000000ULL
#define LONGEST_EARNING_NS 4000000000ULL
#define SHORTEST_THRESHOLD_NS 2000ULL
#define LONGEST_THRESHOLD_NS 16000000000ULL
#define NOISE_NS 150000ULL /* a few stacks, with cold caches */

struct allowance {
	__s64 credit_ns;
	__u64 spent_ns; /* since the last review */
	__u64 threshold_ns;
};

struct budget {
	__u64 random;
	__u64 reviewed_ns, next_review_ns;
	struct allowance short_waits, long_waits;
	bool lends; /* since the last review, long waits have counted as short; see spacing.h */
};

/* A blocked or runnable stretch that the draw picked, with probability odds_ns/threshold_ns. */
struct pick {
	__u64 length_ns; /* 0: not picked */
	__u64 odds_ns, threshold_ns;
	bool is_at_site; /* it is in the totals of a wait site, whether picked or not */
};

/* An allowance saves up to two seconds of the budget, so that bursts keep all their stacks. */
SHARED __u64 full_credit_ns(__u32 budget_ppm)
{
	return (__u64)budget_ppm * 2000;
}

/* Adds to the credit, and returns what did not fit. */
SHARED __u64 allowance__earn(struct allowance *allowance, __u64 ns, __u32 budget_ppm)
{
	__s64 excess_ns = allowance->credit_ns + (__s64)ns - (__s64)full_credit_ns(budget_ppm);

	if (excess_ns < 0)
		excess_ns = 0;
	allowance->credit_ns += (__s64)ns - excess_ns;
	return excess_ns;
}

/*
 * Sets the threshold for the next period. Below it, spending is inversely proportional to the
 * threshold, so multiplying it by spent/goal would meet the goal at once.
 *
 * The goal is what was earned, scaled by the credit: all of it when `quarters_left` quarters of
 * the full credit remain, a third when none does, and more when there is more. So the credit
 * settles at that level, and spending at earning.
 *
 * The factor, in sixteenths, is 3/4 + 1/4 * spent/goal, since a period sees few stacks and the
 * full step would chase noise; but spent/goal itself when spending is clearly over, and 1/2 when
 * the credit is a quarter above its level. It is at most 4. With three quarters of the credit,
 * or at floor_ns, the threshold goes to 0 and every wait gets its stack.
 */
SHARED void allowance__steer(struct allowance *allowance, __u64 earned_ns, __u64 floor_ns,
			     __u64 quarters_left, __u32 budget_ppm)
{
	__u64 quarter_ns = full_credit_ns(budget_ppm) / 4, left_ns = quarters_left * quarter_ns;
	__u64 credit_ns = allowance->credit_ns > 0 ? allowance->credit_ns : 0;
	__u64 goal_ns = earned_ns * (credit_ns + left_ns / 2) / (left_ns + left_ns / 2);
	__u64 sixteenths = 12 + allowance->spent_ns * 4 / (goal_ns + 1), next_ns;

	if (allowance->spent_ns > goal_ns + goal_ns / 2 + NOISE_NS)
		sixteenths = allowance->spent_ns * 16 / (goal_ns + 1);
	if (credit_ns > left_ns + quarter_ns)
		sixteenths = 8;
	if (sixteenths > 64)
		sixteenths = 64;
	next_ns = (allowance->threshold_ns ? allowance->threshold_ns : floor_ns) * sixteenths / 16;
	if (next_ns <= floor_ns || credit_ns > 3 * quarter_ns)
		next_ns = 0;
	allowance->threshold_ns = next_ns < LONGEST_THRESHOLD_NS ? next_ns : LONGEST_THRESHOLD_NS;
	allowance->spent_ns = 0;
}

/* Shares out what was earned since the last review, and sets both thresholds. */
SHARED void budget__rebalance(struct budget *budget, __u64 now_ns, __u32 budget_ppm)
{
	__u64 elapsed_ns = span_ns(budget->reviewed_ns, now_ns);
	__u64 earned_ns, short_ns, long_ns, short_spare_ns, long_spare_ns;
	bool flooded = budget->short_waits.threshold_ns;

	if (elapsed_ns > LONGEST_EARNING_NS)
		elapsed_ns = LONGEST_EARNING_NS;
	earned_ns = elapsed_ns * budget_ppm / 1000000;
	short_ns = flooded ? earned_ns / 3 : earned_ns / 2;
	long_ns = earned_ns - short_ns;

	/*
	 * What one kind of wait does not need goes to the other. A flood gets it only if it has
	 * taken over long waits, or to stay out of debt, which denies new sites their first stacks.
	 */
	short_spare_ns = allowance__earn(&budget->short_waits, short_ns, budget_ppm);
	long_spare_ns = allowance__earn(&budget->long_waits, long_ns, budget_ppm);
	flooded &= !budget->lends;
	budget->lends = false;
	if (!flooded || budget->short_waits.credit_ns < (__s64)(full_credit_ns(budget_ppm) / 4))
		allowance__earn(&budget->short_waits, long_spare_ns, budget_ppm);
	if (flooded)
		long_spare_ns = 0;
	allowance__earn(&budget->long_waits, short_spare_ns, budget_ppm);
	/* A long wait's stack is worth more, so those dig deeper into their savings. */
	allowance__steer(&budget->short_waits, short_ns + long_spare_ns, SHORTEST_THRESHOLD_NS, 2,
			 budget_ppm);
	allowance__steer(&budget->long_waits, long_ns + short_spare_ns, LONG_WAIT_NS, 1,
			 budget_ppm);
	budget->reviewed_ns = now_ns;
	budget->next_review_ns = now_ns + REVIEW_NS;
}

/* A virtual CPU that was taken away meanwhile must not run up a debt for minutes. */
SHARED __u64 bounded_cost_ns(__u64 cost_ns, __u32 budget_ppm)
{
	return cost_ns < full_credit_ns(budget_ppm) / 8 ? cost_ns : full_credit_ns(budget_ppm) / 8;
}

/* Books the cost of the stack of a wait of wait_ns. */
SHARED void budget__spend(struct budget *budget, __u64 wait_ns, __u64 cost_ns, __u32 budget_ppm)
{
	struct allowance *allowance =
		wait_ns >= LONG_WAIT_NS ? &budget->long_waits : &budget->short_waits;

	cost_ns = bounded_cost_ns(cost_ns, budget_ppm);
	allowance->credit_ns -= (__s64)cost_ns;
	allowance->spent_ns += cost_ns;
	if (allowance->spent_ns > full_credit_ns(budget_ppm) / 16)
		budget->next_review_ns = 0;
}

/* For a site's first stack. No threshold would have saved it, so it must not drive one up. */
SHARED void budget__spend_unsteered(struct budget *budget, __u64 cost_ns, __u32 budget_ppm)
{
	budget->short_waits.credit_ns -= (__s64)bounded_cost_ns(cost_ns, budget_ppm);
}

SHARED __u64 draw_of(__u64 random)
{
	return random >> (64 - DRAW_BITS);
}

SHARED __u64 budget__next_draw(struct budget *budget)
{
	budget->random = random_after(budget->random);
	return draw_of(budget->random);
}

SHARED __u64 budget__threshold(const struct budget *budget, __u64 wait_ns)
{
	return wait_ns >= LONG_WAIT_NS ? budget->long_waits.threshold_ns
				       : budget->short_waits.threshold_ns;
}

SHARED bool budget__picks(__u64 draw, __u64 wait_ns, __u64 threshold_ns)
{
	return (draw * threshold_ns) >> DRAW_BITS < wait_ns;
}

SHARED struct pick budget__pick(const struct budget *budget, __u64 draw, __u64 length_ns)
{
	__u64 threshold_ns = budget__threshold(budget, length_ns);

	return (struct pick){ budget__picks(draw, length_ns, threshold_ns) ? length_ns : 0,
			      length_ns, threshold_ns, false };
}

/* The time that a pick stands for. */
SHARED __u64 pick__weight_ns(const struct pick *pick)
{
	if (!pick->length_ns || pick->odds_ns >= pick->threshold_ns)
		return pick->length_ns;
	return (pick->length_ns << 12) / pick->odds_ns * pick->threshold_ns >> 12;
}

SHARED __u64 pick__variance(const struct pick *pick)
{
	__u64 weight_ns = pick__weight_ns(pick);

	return variance_of(weight_ns, span_ns(pick->length_ns, weight_ns));
}

/* The number of waits that a pick stands for, in units of 1/COUNT_ONE. */
SHARED __u64 pick__waits(const struct pick *pick)
{
	if (pick->odds_ns >= pick->threshold_ns)
		return COUNT_ONE;
	return COUNT_ONE * pick->threshold_ns / pick->odds_ns;
}

#endif
