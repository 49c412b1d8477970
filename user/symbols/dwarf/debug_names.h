/* The names of functions in DWARF, each worked out once. */
#ifndef OFFCPU_FLAME_DEBUG_NAMES_H
#define OFFCPU_FLAME_DEBUG_NAMES_H

#include "symbols/dwarf/debug_entry.h"

struct debug_names;

struct debug_names *debug_names__new(void);
void debug_names__free(struct debug_names *names); /* accepts NULL */

/* The mangled name, else the plain one with its namespaces and classes. NULL if it has none. */
const char *debug_names__of(struct debug_names *names, const struct debug_entry *function);

#endif
