/*
 * A thread can be interrupted at any instruction, so a long recording meets new innermost frames
 * without end. Those that will get the same name are twins, and one can stand for all.
 */
#ifndef OFFCPU_FLAME_TWINS_H
#define OFFCPU_FLAME_TWINS_H

#include "proc/modules.h"
#include "symbols/symbolizer.h"

struct twins;

/* The symbolizer must be the one that names the frames in the end. */
struct twins *twins__new(struct modules *modules, struct symbolizer *symbolizer);
void twins__free(struct twins *twins); /* accepts NULL */

/* The first twin seen of a user frame. A frame in a file with DWARF has none: that is too large. */
uint64_t twins__first(struct twins *twins, uint64_t frame);

void twins__forget(struct twins *twins);

#endif
