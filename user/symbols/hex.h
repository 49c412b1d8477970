/* The addresses in kallsyms and perf maps; several times faster than strtoull. */
#ifndef OFFCPU_FLAME_SYMBOLS_HEX_H
#define OFFCPU_FLAME_SYMBOLS_HEX_H

#include <stddef.h>
#include <stdint.h>

/* Reads 1 to 16 hex digits and the blanks after them. Returns what follows, or NULL. */
static inline char *hex__read_field(char *text, uint64_t *value)
{
	size_t digits = 0;

	if (text[0] == '0' && text[1] == 'x')
		text += 2;
	for (*value = 0;; text++, digits++) {
		unsigned digit = (unsigned)*text - '0', letter = ((unsigned)*text | 0x20) - 'a';

		if (digit > 9 && letter > 5)
			break;
		*value = *value << 4 | (digit <= 9 ? digit : letter + 10);
	}
	if (!digits || digits > 16 || (*text != ' ' && *text != '\t'))
		return NULL;
	while (*text == ' ' || *text == '\t')
		text++;
	return text;
}

#endif
