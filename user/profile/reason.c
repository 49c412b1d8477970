#include "profile/reason.h"

#define NAMED(name)                                                                                \
	{                                                                                          \
		name, "[" name "]"                                                                 \
	}

static const struct {
	const char *name, *frame;
} reasons[REASON_COUNT] = {
	[REASON_NONE] = { "running", "" },
	[REASON_DISK] = NAMED("disk"),
	[REASON_PAGE_FAULT] = NAMED("page fault"),
	[REASON_LOCK] = NAMED("lock"),
	[REASON_NETWORK] = NAMED("network"),
	[REASON_PIPE] = NAMED("pipe"),
	[REASON_POLL] = NAMED("poll"),
	[REASON_SLEEP] = NAMED("sleep"),
	[REASON_CHILD] = NAMED("child"),
	[REASON_STOPPED] = NAMED("stopped"),
	[REASON_OTHER] = NAMED("other"),
	[REASON_PREEMPTED] = NAMED("preempted"),
	[REASON_RUN_QUEUE] = NAMED("run queue"),
	[REASON_THROTTLED] = NAMED("throttled"),
};

const char *reason__name(enum reason reason)
{
	return reasons[reason].name;
}

const char *reason__frame(enum reason reason)
{
	return reasons[reason].frame;
}

enum reason reason__parse(const char *name, size_t length)
{
	for (enum reason reason = REASON_DISK; reason < REASON_COUNT; reason++) {
		const char *known = reasons[reason].name;
		size_t i = 0;

		while (i < length && known[i] && known[i] == (name[i] == '-' ? ' ' : name[i]))
			i++;
		if (i == length && !known[i])
			return reason;
	}
	return REASON_NONE;
}
