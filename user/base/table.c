#include "base/table.h"

#include "base/memory.h"

#include <string.h>

void table__clear(struct table *table)
{
	free(table->entries);
	free(table->index.slots);
	*table = (struct table){ .key_size = table->key_size, .entry_size = table->entry_size };
}

/* The slot that holds the key, or the free one where it belongs. */
static struct hash_slot *slot_of(const struct table *table, const void *key, uint32_t hash)
{
	for (size_t at = hash;;) {
		struct hash_slot *slot = hash_index__probe(&table->index, hash, at);

		if (!slot->number_plus_one ||
		    memcmp(table__at(table, slot->number_plus_one - 1), key, table->key_size) == 0)
			return slot;
		at = (size_t)(slot - table->index.slots) + 1;
	}
}

static struct hash_slot *lookup(const struct table *table, const void *key)
{
	return slot_of(table, key, (uint32_t)hash_bytes(key, table->key_size));
}

void *table__find(const struct table *table, const void *key)
{
	uint32_t found = table->count ? lookup(table, key)->number_plus_one : 0;

	return found ? table__at(table, found - 1) : NULL;
}

void *table__put(struct table *table, const void *key, bool *added)
{
	uint32_t hash = (uint32_t)hash_bytes(key, table->key_size);
	struct hash_slot *slot;
	char *entry;

	hash_index__reserve(&table->index, table->count + 1);
	slot = slot_of(table, key, hash);
	if (added)
		*added = !slot->number_plus_one;
	if (slot->number_plus_one)
		return table__at(table, slot->number_plus_one - 1);

	if (table->count == table->capacity) {
		table->capacity += table->capacity / 2 + 8;
		table->entries = memory__resize(table->entries, table->capacity, table->entry_size);
	}
	entry = table__at(table, table->count++);
	memcpy(entry, key, table->key_size);
	memset(entry + table->key_size, 0, table->entry_size - table->key_size);
	*slot = (struct hash_slot){ hash, (uint32_t)table->count };
	return entry;
}

void table__remove(struct table *table, void *entry)
{
	struct hash_slot *slots = table->index.slots;
	size_t mask = table->index.mask;
	size_t gap = (size_t)(lookup(table, entry) - slots);
	void *last = table__at(table, table->count - 1);

	/* Close the gap, so that no later probe stops at it too early. */
	for (size_t at = (gap + 1) & mask; slots[at].number_plus_one; at = (at + 1) & mask) {
		if (((at - slots[at].hash) & mask) >= ((at - gap) & mask)) {
			slots[gap] = slots[at];
			gap = at;
		}
	}
	slots[gap].number_plus_one = 0;
	if (last != entry) {
		lookup(table, last)->number_plus_one = (uint32_t)table__number(table, entry) + 1;
		memcpy(entry, last, table->entry_size);
	}
	table->count--;
}
