/* Why a thread was off the CPU. */
#ifndef OFFCPU_FLAME_REASON_H
#define OFFCPU_FLAME_REASON_H

#include <stdbool.h>
#include <stddef.h>

enum reason {
	REASON_NONE, /* running, or imported without a reason */
	REASON_DISK,
	REASON_PAGE_FAULT,
	REASON_LOCK,
	REASON_NETWORK,
	REASON_PIPE,
	REASON_POLL,
	REASON_SLEEP,
	REASON_CHILD,
	REASON_STOPPED,
	REASON_OTHER,
	REASON_PREEMPTED,
	REASON_RUN_QUEUE,
	REASON_THROTTLED,
	REASON_COUNT,
};

const char *reason__name(enum reason reason);  /* "page fault" */
const char *reason__frame(enum reason reason); /* "[page fault]" */

/* Takes a hyphen for a space. REASON_NONE if there is no such reason. */
enum reason reason__parse(const char *name, size_t length);

static inline bool reason__is_runnable(enum reason reason)
{
	return reason >= REASON_PREEMPTED;
}

static inline bool reason__is_blocked(enum reason reason)
{
	return reason != REASON_NONE && !reason__is_runnable(reason);
}

#endif
