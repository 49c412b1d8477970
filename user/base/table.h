/*
 * A hash table of fixed-size entries that start with their key, kept in order of insertion.
 * Keys are compared as bytes, so they must have no padding. Adding an entry moves the others.
 */
#ifndef OFFCPU_FLAME_TABLE_H
#define OFFCPU_FLAME_TABLE_H

#include "base/hash_index.h"

#include <stdbool.h>

struct table {
	size_t key_size, entry_size;
	size_t count, capacity;
	char *entries;
	struct hash_index index;
};

/* An empty table of `type`, whose first member is `key`. */
#define TABLE_OF(type, key)                                                                        \
	((struct table){ .key_size = sizeof(((type *)0)->key), .entry_size = sizeof(type) })

void table__clear(struct table *table); /* frees the entries; the table stays usable */

void *table__find(const struct table *table, const void *key); /* NULL if absent */

/* Finds the entry, or adds one that is zero after its key. `added` may be NULL. */
void *table__put(struct table *table, const void *key, bool *added)
	__attribute__((returns_nonnull));

/* Removes an entry by moving the last one into its place. */
void table__remove(struct table *table, void *entry);

static inline void *table__at(const struct table *table, size_t number)
{
	return table->entries + number * table->entry_size;
}

static inline size_t table__number(const struct table *table, const void *entry)
{
	return (size_t)((const char *)entry - table->entries) / table->entry_size;
}

#define table__each(type, entry, table)                                                            \
	for (type *entry = (type *)(table)->entries;                                               \
	     (entry) && (entry) < (type *)(table)->entries + (table)->count; (entry)++)

#endif
