/* Counts instructions, cache misses, page faults and the like for the targets of a capture. */
#ifndef OFFCPU_FLAME_COUNTERS_H
#define OFFCPU_FLAME_COUNTERS_H

#include "capture/capture.h"

struct counter_set;

struct counter_set *counter_set__new(const struct targets *targets); /* which must outlive it */
void counter_set__free(struct counter_set *set);		     /* accepts NULL */
DEFINE_CLEANUP(counter_set)

/*
 * For capture_opts.extensions. It counts during the capture's first window, and never fails:
 * an event that the machine lacks is left out, and other trouble becomes a note.
 */
struct capture_extension counter_set__extension(struct counter_set *set);

/* See event_counts.h. */
void counter_set__add_metrics(const struct counter_set *set, struct profile *profile);

#endif
