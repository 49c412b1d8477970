/* One unit's line table. */
#ifndef OFFCPU_FLAME_DEBUG_LINES_H
#define OFFCPU_FLAME_DEBUG_LINES_H

#include "symbols/dwarf/debug_data.h"

struct debug_lines;

struct debug_lines *debug_lines__new(struct debug_unit *unit); /* empty if absent or damaged */
void debug_lines__free(struct debug_lines *lines);	       /* accepts NULL */

/* The path with this number, or NULL. It lives as long as the table. */
const char *debug_lines__file(const struct debug_lines *lines, uint64_t number);

/* The same for an address; also sets *line. */
const char *debug_lines__find(const struct debug_lines *lines, uint64_t address, uint32_t *line);

#endif
