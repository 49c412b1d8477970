#include "base/json.h"

#include "base/text.h"

#include <inttypes.h>
#include <math.h>

static bool needs_escape(uint32_t code_point)
{
	return code_point < 0x20 || (code_point >= 0x7f && code_point < 0xa0) ||
	       code_point == '<' || code_point == '>' || code_point == '&' ||
	       code_point == 0x2028 || code_point == 0x2029 || code_point == 0xfffe ||
	       code_point == 0xffff;
}

static void write_quoted(const char *text, FILE *out)
{
	putc_unlocked('"', out);
	while (*text) {
		uint32_t code_point;
		size_t length = text__decode(text, &code_point);

		if (!length)
			fputs("\\ufffd", out);
		else if (needs_escape(code_point))
			fprintf(out, "\\u%04x", code_point);
		else if (code_point == '"' || code_point == '\\')
			fprintf(out, "\\%c", *text);
		else
			fwrite_unlocked(text, 1, length, out);
		text += length ? length : 1;
	}
	putc_unlocked('"', out);
}

static void begin_value(struct json *json, const char *key)
{
	if (json->after_value)
		putc_unlocked(',', json->out);
	if (key) {
		write_quoted(key, json->out);
		putc_unlocked(':', json->out);
	}
	json->after_value = true;
}

static void write_bracket(struct json *json, char bracket)
{
	putc_unlocked(bracket, json->out);
	json->after_value = bracket == '}' || bracket == ']';
}

void json__begin_object(struct json *json, const char *key)
{
	begin_value(json, key);
	write_bracket(json, '{');
}

void json__end_object(struct json *json)
{
	write_bracket(json, '}');
}

void json__begin_array(struct json *json, const char *key)
{
	begin_value(json, key);
	write_bracket(json, '[');
}

void json__end_array(struct json *json)
{
	write_bracket(json, ']');
}

void json__string(struct json *json, const char *key, const char *text)
{
	begin_value(json, key);
	if (text)
		write_quoted(text, json->out);
	else
		fputs("null", json->out);
}

void json__uint(struct json *json, const char *key, uint64_t value)
{
	char digits[20];
	size_t start = sizeof(digits);

	/* Profiles hold millions of numbers, and fprintf would be most of the cost. */
	do {
		digits[--start] = (char)('0' + value % 10);
		value /= 10;
	} while (value);
	begin_value(json, key);
	fwrite_unlocked(digits + start, 1, sizeof(digits) - start, json->out);
}

void json__double(struct json *json, const char *key, double value)
{
	begin_value(json, key);
	if (isfinite(value))
		fprintf(json->out, "%.15g", value);
	else
		fputs("null", json->out);
}

void json__bool(struct json *json, const char *key, bool value)
{
	begin_value(json, key);
	fputs(value ? "true" : "false", json->out);
}

void json__null(struct json *json, const char *key)
{
	json__string(json, key, NULL);
}
