#include "base/hash_index.h"

#include "base/memory.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t hash_bytes(const void *bytes, size_t size)
{
	return XXH3_64bits(bytes, size);
}

void hash_index__reserve(struct hash_index *index, size_t count)
{
	size_t old_size = index->slots ? index->mask + 1 : 0;
	size_t size = old_size ? old_size : 16;
	struct hash_slot *slots;

	if (old_size && count * 4 <= old_size * 3)
		return;
	while (count * 4 > size * 3)
		size *= 2;
	slots = memory__zeroed(size, sizeof(*slots));
	for (size_t i = 0; i < old_size; i++) {
		size_t at = index->slots[i].hash;

		if (!index->slots[i].number_plus_one)
			continue;
		while (slots[at & (size - 1)].number_plus_one)
			at++;
		slots[at & (size - 1)] = index->slots[i];
	}
	free(index->slots);
	index->slots = slots;
	index->mask = size - 1;
}
