/* Brings the kernel's site tables into a window. */
#ifndef OFFCPU_FLAME_SITE_TOTALS_H
#define OFFCPU_FLAME_SITE_TOTALS_H

#include "capture/window/window.h"

/* Replaces what an earlier copy of the table said. The growth goes to the slice under way. */
void site_totals__set(struct window *window, const struct site_table *table);

/* The same for each of the window's tables that a thread still holds, and may be writing to. */
void site_totals__copy(struct window *window, const struct site_table *tables, size_t count);

/* Takes a wait that has come as an event out of its site's total. */
void site_totals__add_event(struct window *window, const struct event_record *event);

/* Whether it is a preemption at no site, or at the catch-all one outside system calls. */
bool raw_sample__can_fall_anywhere(const struct raw_sample *sample);

/* Without the events. */
struct site_waits site_total__waits(const struct site_total *total);

#endif
