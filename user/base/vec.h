/* A growing array of any type. All zero is the empty one; growth moves the items. */
#ifndef OFFCPU_FLAME_VEC_H
#define OFFCPU_FLAME_VEC_H

#include "base/memory.h"

#define VEC(type)                                                                                  \
	struct {                                                                                   \
		type *items;                                                                       \
		size_t count, capacity;                                                            \
	}

/* Makes room for `more` further items. */
#define vec__reserve(vec, more)                                                                    \
	do {                                                                                       \
		size_t needed_ = (vec)->count + (more);                                            \
		if (needed_ > (vec)->capacity) {                                                   \
			(vec)->capacity = needed_ + needed_ / 2 + 4;                               \
			(vec)->items = memory__resize((vec)->items, (vec)->capacity,               \
						      sizeof(__typeof__(*(vec)->items)));          \
		}                                                                                  \
	} while (0)

#define vec__push(vec, ...)                                                                        \
	do {                                                                                       \
		__typeof__(*(vec)->items) item_ = __VA_ARGS__;                                     \
		vec__reserve(vec, 1);                                                              \
		(vec)->items[(vec)->count++] = item_;                                              \
	} while (0)

#define vec__each(item, vec)                                                                       \
	for (__typeof__(*(vec)->items) *(item) = (vec)->items;                                     \
	     (item) && (item) < (vec)->items + (vec)->count; (item)++)

#define vec__sort(vec, compare)                                                                    \
	do {                                                                                       \
		if ((vec)->count > 1)                                                              \
			qsort((vec)->items, (vec)->count, sizeof(__typeof__(*(vec)->items)),       \
			      compare);                                                            \
	} while (0)

#define vec__free(vec)                                                                             \
	do {                                                                                       \
		free((vec)->items);                                                                \
		(vec)->items = NULL;                                                               \
		(vec)->count = (vec)->capacity = 0;                                                \
	} while (0)

/* -1, 0 or 1, for the comparison functions of vec__sort. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#endif
