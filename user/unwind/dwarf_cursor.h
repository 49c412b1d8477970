/* Reads DWARF numbers within bounds. After a failure every read gives 0. */
#ifndef OFFCPU_FLAME_DWARF_CURSOR_H
#define OFFCPU_FLAME_DWARF_CURSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct dwarf_cursor {
	const uint8_t *at, *end;
	bool failed;
};

static inline bool dwarf_cursor__skip(struct dwarf_cursor *cursor, uint64_t size)
{
	if (size > (size_t)(cursor->end - cursor->at)) {
		cursor->at = cursor->end;
		cursor->failed = true;
		return false;
	}
	cursor->at += size;
	return true;
}

/* 1, 2, 4 or 8 bytes, little-endian. */
static inline uint64_t dwarf_cursor__unsigned(struct dwarf_cursor *cursor, size_t size)
{
	uint64_t value = 0;

	if (dwarf_cursor__skip(cursor, size))
		memcpy(&value, cursor->at - size, size);
	return value;
}

static inline int64_t dwarf_cursor__signed(struct dwarf_cursor *cursor, size_t size)
{
	return (int64_t)(dwarf_cursor__unsigned(cursor, size) << (64 - 8 * size)) >>
	       (64 - 8 * size);
}

static inline uint64_t dwarf_cursor__leb(struct dwarf_cursor *cursor, bool is_signed)
{
	uint64_t value = 0;

	for (unsigned shift = 0; shift < 64; shift += 7) {
		uint64_t byte = dwarf_cursor__unsigned(cursor, 1);

		value |= (byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return is_signed && byte & 0x40 && shift < 57 ? value | ~0ULL << (shift + 7)
								      : value;
	}
	dwarf_cursor__skip(cursor, UINT64_MAX);
	return 0;
}

static inline uint64_t dwarf_cursor__uleb(struct dwarf_cursor *cursor)
{
	return dwarf_cursor__leb(cursor, false);
}

static inline int64_t dwarf_cursor__sleb(struct dwarf_cursor *cursor)
{
	return (int64_t)dwarf_cursor__leb(cursor, true);
}

/* A length and that many bytes, as a cursor of their own. */
static inline struct dwarf_cursor dwarf_cursor__block(struct dwarf_cursor *cursor)
{
	uint64_t size = dwarf_cursor__uleb(cursor);
	const uint8_t *start = cursor->at;

	dwarf_cursor__skip(cursor, size);
	return (struct dwarf_cursor){ start, cursor->at, cursor->failed };
}

#endif
