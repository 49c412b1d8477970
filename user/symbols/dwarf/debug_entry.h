/* One entry of .debug_info, with the attributes that names need. */
#ifndef OFFCPU_FLAME_DEBUG_ENTRY_H
#define OFFCPU_FLAME_DEBUG_ENTRY_H

#include "symbols/dwarf/debug_data.h"

struct debug_entry {
	struct debug_unit *unit;
	uint64_t offset, next; /* `next` is its first child, if it has children */
	uint32_t tag;	       /* 0 ends a list of children */
	bool has_children;
	struct debug_value name, linkage_name, sibling;
	struct debug_value origin; /* DW_AT_abstract_origin or DW_AT_specification */
	struct debug_value low_pc, high_pc, ranges, call_file, call_line;
	struct debug_value lines, directory; /* of a root entry */
};

bool debug_entry__read(struct debug_entry *entry, struct debug_unit *unit, uint64_t offset);

/* Replaces the entry with its origin, which may be in another unit or in the dwz file. */
bool debug_entry__follow_origin(struct debug_entry *entry);

/* Where the entry's next sibling is, if it says so; else 0. */
uint64_t debug_entry__stated_end(const struct debug_entry *entry);

/* The same, reading past its descendants if need be. 0 on failure. */
uint64_t debug_entry__end(const struct debug_entry *entry);

/* Fails the cursor on an unknown form. */
struct debug_value debug_value__read(struct cursor *cursor, struct debug_format format,
				     uint32_t form);

/* "" if absent. `home` is the section that the value was read from. */
const char *debug_unit__string(struct debug_unit *unit, struct debug_value value,
			       enum debug_section home);

uint64_t debug_unit__address(struct debug_unit *unit, struct debug_value value);

#endif
