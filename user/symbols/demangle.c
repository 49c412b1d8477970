#include "symbols/demangle.h"

#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>
#include <libiberty/demangle.h>
#include <setjmp.h>

#define MAX_NAME_BYTES 16384
#define RUST_HASH_DIGITS 16

typedef int (*demangler)(const char *, int, demangle_callbackref, void *);

struct output {
	char text[MAX_NAME_BYTES];
	size_t length;
	jmp_buf give_up;
};

/* Back-references let a short name expand to gigabytes, and libiberty cannot be told to stop. */
static void append(const char *text, size_t length, void *context)
{
	struct output *output = context;

	if (length >= sizeof(output->text) - output->length)
		longjmp(output->give_up, 1);
	memcpy(output->text + output->length, text, length);
	output->length += length;
}

static char *run(demangler demangle, const char *mangled, int options)
{
	struct output output;

	output.length = 0;
	if (setjmp(output.give_up))
		return NULL;
	if (!demangle(mangled, options, append, &output) || !output.length)
		return NULL;
	output.text[output.length] = '\0';
	return memory__string(output.text);
}

char *demangle__name(const char *mangled, bool full)
{
	char *name;

	if (!text__starts_with(mangled, "_Z") && !text__starts_with(mangled, "_R"))
		return NULL;
	/* Rust goes first, because its legacy names are valid C++ names too. */
	name = run(rust_demangle_callback, mangled, full ? DMGL_VERBOSE : 0);
	if (name)
		return name;
	name = run(cplus_demangle_v3_callback, mangled, full ? DMGL_PARAMS | DMGL_ANSI : 0);
	if (name && !full)
		demangle__shorten(name);
	return name;
}

static bool is_word(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

static void cut(char *from, const char *to)
{
	memmove(from, to, strlen(to) + 1);
}

static void drop_rust_hash(char *name)
{
	size_t length = strlen(name), tail = strlen("::h") + RUST_HASH_DIGITS;

	if (length > tail && text__starts_with(name + length - tail, "::h") &&
	    strspn(name + length - RUST_HASH_DIGITS, "0123456789abcdef") == RUST_HASH_DIGITS)
		name[length - tail] = '\0';
}

static void drop_tags(char *name, const char *opening)
{
	char *end;

	while ((name = strstr(name, opening)) && (end = strchr(name, ']')))
		cut(name, end + 1);
}

/* The length of "operator<<" or the like at `at`, whose brackets do not nest; else 0. */
static size_t operator_length(const char *name, const char *at)
{
	size_t length = strlen("operator");

	if (*at != 'o' || !text__starts_with(at, "operator") || is_word(at[length]) ||
	    (at > name && is_word(at[-1])))
		return 0;
	if (text__starts_with(at + length, "()") || text__starts_with(at + length, "[]"))
		return length + 2;
	return length + strspn(at + length, "<>=!+-*/%&|^~,");
}

/* What follows the parenthesis that closes the one at `at`, or NULL. */
static char *skip_parentheses(char *at)
{
	for (size_t depth = 0; *at; at++) {
		depth += *at == '(';
		if (*at == ')' && !--depth)
			return at + 1;
	}
	return NULL;
}

static char *skip_qualifiers(char *at)
{
	static const char *const qualifiers[] = { " const", " volatile", " &&", " &" };

	for (size_t i = 0; i < ARRAY_SIZE(qualifiers); i++)
		if (text__starts_with(at, qualifiers[i]))
			at += strlen(qualifiers[i]);
	return at;
}

/* Also those of enclosing functions and of lambdas. True if the name ended in one. */
static bool drop_parameters(char *name)
{
	bool after_name = false;

	for (char *at = name; *at;) {
		size_t length = operator_length(name, at);
		char *end;

		if (length) {
			at += length;
			after_name = true;
			continue;
		}
		if (*at == '(' && after_name && (end = skip_parentheses(at))) {
			end = skip_qualifiers(end);
			if (!*end || *end == '#' || text__starts_with(end, "::")) {
				cut(at, end);
				if (!*at)
					return true;
			}
		}
		after_name = is_word(*at) || *at == '>' || *at == ']';
		at++;
	}
	return false;
}

/* It ends at the last space outside brackets and before any "operator". */
static void drop_return_type(char *name)
{
	const char *start = name;
	int depth = 0;

	for (const char *at = name; *at && (depth || !operator_length(name, at)); at++) {
		if (strchr("<({[", *at))
			depth++;
		else if (strchr(">)}]", *at))
			depth--;
		else if (*at == ' ' && !depth)
			start = at + 1;
	}
	if (*start)
		cut(name, start);
}

void demangle__shorten(char *name)
{
	if (strnlen(name, MAX_NAME_BYTES) == MAX_NAME_BYTES)
		return;
	drop_rust_hash(name);
	drop_tags(name, " [clone ");
	drop_tags(name, "[abi:");
	/* Only the names of function templates carry a return type. */
	if (drop_parameters(name) && text__ends_with(name, ">") && !strstr(name, "thunk to "))
		drop_return_type(name);
}
