/* What to record. Numbers are those of our PID namespace. */
#ifndef OFFCPU_FLAME_TARGETS_H
#define OFFCPU_FLAME_TARGETS_H

#include "base/error.h"
#include "base/vec.h"

#include <stdbool.h>
#include <stdint.h>

struct id_list {
	VEC(uint32_t) ids;
};

struct name_list {
	VEC(const char *) names;
};

struct targets {
	struct id_list processes, threads;
	struct name_list comms, cgroups;
	bool whole_machine;
	bool no_children;
	uint32_t command_tgid; /* followed from its exec */
	const char *command_name;
};

void targets__clear(struct targets *targets);

bool targets__are_empty(const struct targets *targets);

/* False if processes that match may still appear after all present ones have exited. */
bool targets__can_end(const struct targets *targets);

int targets__check(const struct targets *targets, struct error *err);

/* "redis-server (PID 812)". The caller frees it. */
char *targets__describe(const struct targets *targets);

/* The kernel's number for a cgroup, given its directory or its path within the hierarchy. */
int targets__cgroup_id(const char *path, uint64_t *id, struct error *err);

/* Its directory, for the caller to free; NULL if there is none. */
char *targets__cgroup_directory(const char *path);

#endif
