/* Names of JIT-compiled code, from the /tmp/perf-PID.map that a runtime writes. */
#ifndef OFFCPU_FLAME_PERF_MAP_H
#define OFFCPU_FLAME_PERF_MAP_H

#include "base/error.h"

#include <stdint.h>
#include <sys/types.h>

struct perf_map;

/*
 * `root_fd` and `tgid` are as the process sees them. -ENOENT if there is no map, and -ESTALE if
 * it was last written before the process `started` (0 if that is unknown).
 */
int perf_map__open(int root_fd, pid_t tgid, uid_t owner, time_t started, struct perf_map **out,
		   struct error *err);

/* Takes over `text`, which has `size` bytes. Where entries overlap, the later one counts. */
struct perf_map *perf_map__parse(char *text, size_t size);

void perf_map__free(struct perf_map *map); /* accepts NULL */

const char *perf_map__find(const struct perf_map *map, uint64_t address); /* or NULL */

#endif
