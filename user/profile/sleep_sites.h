/* Where blocked threads slept: the kernel function, its callers, and who ended the waits. */
#ifndef OFFCPU_FLAME_SLEEP_SITES_H
#define OFFCPU_FLAME_SLEEP_SITES_H

#include "profile/causes.h"

#define CHAIN_LENGTH 4

/* Names as the profile's strings, innermost first; the unused ones are 0. */
struct chain {
	uint32_t names[CHAIN_LENGTH];
};

struct place {
	uint32_t library_call; /* the C library function that the program called, or 0 */
	struct chain program;
};

struct sleep_site {
	struct {
		uint32_t cause, reason;
		uint32_t thread_name, syscall;
		struct chain kernel;
		struct place user;
	} key;
	uint64_t ns, waits;
	struct site_waker {
		uint32_t name; /* of a thread, or "[timer]" */
		struct place user;
	} waker; /* the one that ended most of the time */
	uint64_t waker_ns;
};

/* Longest first, but the idle ones after all others. */
struct sleep_sites {
	VEC(struct sleep_site) all;
};

struct sleep_sites sleep_sites__of(const struct profile *profile, const enum cause *causes);

const struct sleep_site *sleep_sites__longest(const struct sleep_sites *sites, enum cause cause);

struct place place__of(const struct profile *profile, uint32_t stack);

#endif
