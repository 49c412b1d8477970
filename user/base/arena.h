/* Many small allocations that never move and are freed together. All zero is the empty arena. */
#ifndef OFFCPU_FLAME_ARENA_H
#define OFFCPU_FLAME_ARENA_H

#include <stddef.h>

struct arena {
	struct arena_block *blocks;
	char *next;
	size_t left;
};

/* A copy of the bytes, aligned to 8 and followed by a NUL. */
void *arena__copy(struct arena *arena, const void *bytes, size_t size)
	__attribute__((returns_nonnull));

void arena__clear(struct arena *arena);

#endif
