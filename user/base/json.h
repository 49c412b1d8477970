/*
 * Writes compact JSON to a stream and places the commas. Start with `{ .out = stream }`.
 * `key` is the member's name inside an object, and NULL in an array or at the top. Any bytes make
 * a valid string, which is also inert on a terminal and inside an HTML script element.
 */
#ifndef OFFCPU_FLAME_JSON_H
#define OFFCPU_FLAME_JSON_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct json {
	FILE *out;
	bool after_value;
};

void json__begin_object(struct json *json, const char *key);
void json__end_object(struct json *json);
void json__begin_array(struct json *json, const char *key);
void json__end_array(struct json *json);

void json__string(struct json *json, const char *key, const char *text); /* NULL gives null */
void json__uint(struct json *json, const char *key, uint64_t value);
void json__double(struct json *json, const char *key, double value); /* null unless finite */
void json__bool(struct json *json, const char *key, bool value);
void json__null(struct json *json, const char *key);

#endif
