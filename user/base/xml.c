#include "base/xml.h"

#include "base/text.h"

static const char *substitute(uint32_t code_point)
{
	switch (code_point) {
	case '&':
		return "&amp;";
	case '<':
		return "&lt;";
	case '>':
		return "&gt;";
	case '"':
		return "&quot;";
	case '\'':
		return "&#39;";
	case 0xfffe:
	case 0xffff:
		return "\xef\xbf\xbd";
	default:
		return code_point < 0x20 || (code_point >= 0x7f && code_point < 0xa0) ? " " : NULL;
	}
}

void xml__write_prefix(const char *text, size_t characters, FILE *out)
{
	for (; *text && characters; characters--) {
		uint32_t code_point;
		size_t length = text__decode(text, &code_point);
		const char *other = substitute(length ? code_point : 0xffff);

		if (other)
			fputs_unlocked(other, out);
		else
			fwrite_unlocked(text, 1, length, out);
		text += length ? length : 1;
	}
}

void xml__write_text(const char *text, FILE *out)
{
	xml__write_prefix(text, SIZE_MAX, out);
}
