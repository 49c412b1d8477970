#include "symbols/perf_map.h"

#include "base/memory.h"

#include <assert.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct perf_map *map =
		perf_map__parse(memcpy(memory__zeroed(size + 1, 1), data, size), size);

	for (uint64_t address = 1; address; address <<= 1) {
		const char *name = perf_map__find(map, address);

		assert(!name || (*name && !strchr(name, '\n')));
	}
	perf_map__free(map);
	return 0;
}
