#include "base/text.h"

size_t text__decode(const char *text, uint32_t *code_point)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text;
	uint32_t value = bytes[0];
	size_t length = 1;

	if (value >= 0x80) {
		if (value < 0xc2 || value > 0xf4)
			return 0;
		length = 2 + (value >= 0xe0) + (value >= 0xf0);
		value &= 0x7fU >> length;
	}
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		value = value << 6 | (bytes[i] & 0x3f);
	}
	if (value < smallest[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
		return 0;
	*code_point = value;
	return length;
}

void text__make_inert(char *text)
{
	char *out = text;

	while (*text) {
		uint32_t code_point;
		size_t length = text__decode(text, &code_point);

		if (!length) {
			*out++ = '?';
			length = 1;
		} else if (code_point < 0x20 || (code_point >= 0x7f && code_point < 0xa0)) {
			*out++ = ' ';
		} else {
			memmove(out, text, length);
			out += length;
		}
		text += length;
	}
	*out = '\0';
}
