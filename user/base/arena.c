#include "base/arena.h"

#include "base/memory.h"

#include <string.h>

#define BLOCK_BYTES ((size_t)64 * 1024)

struct arena_block {
	struct arena_block *older;
	char bytes[];
};

void *arena__copy(struct arena *arena, const void *bytes, size_t size)
{
	size_t needed = (size + 8) & ~(size_t)7;
	char *copy;

	if (needed > arena->left) {
		size_t room = needed > BLOCK_BYTES ? needed : BLOCK_BYTES;
		struct arena_block *block = memory__resize(NULL, 1, sizeof(*block) + room);

		block->older = arena->blocks;
		*arena = (struct arena){ block, block->bytes, room };
	}
	copy = arena->next;
	arena->next += needed;
	arena->left -= needed;
	if (size)
		memcpy(copy, bytes, size);
	copy[size] = '\0';
	return copy;
}

void arena__clear(struct arena *arena)
{
	while (arena->blocks) {
		struct arena_block *older = arena->blocks->older;

		free(arena->blocks);
		arena->blocks = older;
	}
	*arena = (struct arena){ 0 };
}
