/* The stacks behind one row of `top`, and the frames of one of those. */
#ifndef OFFCPU_FLAME_TOP_STACKS_H
#define OFFCPU_FLAME_TOP_STACKS_H

#include "cli/top/tables.h"

/* Not yet sorted. */
struct listing stacks__list(const struct interval *interval, enum subject subject, uint64_t key,
			    uint32_t hide);

/* Innermost first, then those of the waker. `stack` is a row of stacks__list, or NULL. */
struct listing stacks__list_frames(const struct interval *interval,
				   const struct listing_row *stack);

#endif
