/* Open addressing from a hash to a dense number; the shared part of table and interner. */
#ifndef OFFCPU_FLAME_HASH_INDEX_H
#define OFFCPU_FLAME_HASH_INDEX_H

#include <stddef.h>
#include <stdint.h>

struct hash_slot {
	uint32_t hash;
	uint32_t number_plus_one; /* 0: free */
};

struct hash_index {
	struct hash_slot *slots;
	size_t mask;
};

uint64_t hash_bytes(const void *bytes, size_t size);

/* Grows the index, if need be, so that it can hold `count` numbers. */
void hash_index__reserve(struct hash_index *index, size_t count);

/* The first slot at or after position `at` that is free or has this hash. */
static inline struct hash_slot *hash_index__probe(const struct hash_index *index, uint32_t hash,
						  size_t at)
{
	for (;; at++) {
		struct hash_slot *slot = &index->slots[at & index->mask];

		if (!slot->number_plus_one || slot->hash == hash)
			return slot;
	}
}

#endif
