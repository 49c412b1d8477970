#include "base/interner.h"

#include <string.h>

uint32_t interner__put(struct interner *interner, const void *bytes, size_t size)
{
	uint32_t hash = (uint32_t)hash_bytes(bytes, size);
	struct hash_slot *slot;

	hash_index__reserve(&interner->index, interner->all.count + 1);
	for (size_t at = hash;; at = (size_t)(slot - interner->index.slots) + 1) {
		const struct interned *known;

		slot = hash_index__probe(&interner->index, hash, at);
		if (!slot->number_plus_one)
			break;
		known = interner__at(interner, slot->number_plus_one - 1);
		if (known->size == size && (!size || memcmp(known->bytes, bytes, size) == 0))
			return slot->number_plus_one - 1;
	}
	vec__push(&interner->all, { arena__copy(&interner->arena, bytes, size), size });
	*slot = (struct hash_slot){ hash, (uint32_t)interner->all.count };
	return slot->number_plus_one - 1;
}

void interner__clear(struct interner *interner)
{
	vec__free(&interner->all);
	free(interner->index.slots);
	arena__clear(&interner->arena);
	*interner = (struct interner){ 0 };
}
