/* A recording: a run of windows of time with no gap between them, each becoming a profile. */
#ifndef OFFCPU_FLAME_CAPTURE_H
#define OFFCPU_FLAME_CAPTURE_H

#include "capture/targets.h"
#include "profile/profile.h"
#include "symbols/symbolizer.h"

#include <poll.h>
#include <stdarg.h>

#define CAPTURE_MAX_EXTENSIONS 4
#define CAPTURE_MAX_WATCHED 4

struct tracer_bpf;

/* Lets further BPF programs ride along, with the same targets and windows. */
struct capture_extension {
	/*
	 * Called before loading, to turn programs on (tp_btf ones are then attached) and to size
	 * maps. The skeleton lives as long as the capture.
	 */
	int (*configure)(void *self, struct tracer_bpf *skeleton, struct error *err);
	void *self;
	void (*window_ended)(void *self); /* called as soon after each cut as we can; may be NULL */
};

struct wait_filter {
	uint64_t min_ns, max_ns; /* 0: no limit */
	bool by_state;
	uint32_t state_mask;
};

struct capture_opts {
	const struct targets
		*targets; /* must outlive the capture, as must the symbolizer's lists */
	enum profile_mode mode;
	bool no_stacks; /* only the threads' accounts */
	bool wakers;
	bool exact;
	double budget_percent;		  /* 0: 1% */
	uint64_t sample_hz;		  /* 0: 999, or 99 for the whole machine */
	uint64_t max_threads, max_stacks; /* 0: sized for this machine */
	struct wait_filter filter;
	struct symbolizer_opts symbols;
	struct capture_extension extensions[CAPTURE_MAX_EXTENSIONS];
	void (*log)(const char *format, va_list args); /* libbpf's messages; may be NULL */
};

struct capture;

/* Loads and attaches everything and finds the targets. No time counts yet. */
int capture__new(const struct capture_opts *opts, struct capture **out, struct error *err);
void capture__free(struct capture *capture); /* accepts NULL */
DEFINE_CLEANUP(capture)

/* Begins the first window, and returns when that was on the monotonic clock. */
uint64_t capture__start(struct capture *capture);

/*
 * Sets when the current window ends; the kernel keeps to it even if we are stopped. The end can
 * be brought forward but not put off, and never into the past. Returns the end that now holds.
 */
uint64_t capture__end_window_at(struct capture *capture, uint64_t end_ns);

/*
 * Does the recording's housework and sleeps a little: not beyond until_ns, nor once one of the
 * `watched` descriptors is ready. Call it in a loop. False if a signal interrupted the sleep.
 */
bool capture__poll(struct capture *capture, uint64_t until_ns, struct pollfd *watched,
		   size_t watched_count);

bool capture__targets_ended(const struct capture *capture);

/*
 * Ends the current window, now unless its end has passed, and returns its profile for the caller
 * to free. After the `last` window the hooks are gone.
 */
int capture__collect(struct capture *capture, bool last, struct profile **out, struct error *err);

const char *capture__target(const struct capture *capture); /* "redis-server (PID 812)" */
uint32_t capture__sample_hz(const struct capture *capture); /* 0 if it takes no CPU samples */

#endif
