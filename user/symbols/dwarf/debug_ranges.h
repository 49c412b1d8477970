/* The code that an entry covers. */
#ifndef OFFCPU_FLAME_DEBUG_RANGES_H
#define OFFCPU_FLAME_DEBUG_RANGES_H

#include "symbols/dwarf/debug_entry.h"

struct debug_range {
	struct address_range range;
	uint64_t owner; /* the offset of an entry */
};

struct debug_ranges {
	VEC(struct debug_range) all;
};

/* Appends one range unless it is empty or belongs to code that the linker dropped. */
bool debug_ranges__add(struct debug_ranges *ranges, struct debug_data *data,
		       struct debug_range range);

/* Appends those of the entry. False if they are damaged. */
bool debug_ranges__add_entry(struct debug_ranges *ranges, const struct debug_entry *entry);

/* In sorted ranges; NULL if none holds the address. */
const struct debug_range *debug_ranges__find(const struct debug_ranges *ranges, uint64_t address);

#endif
