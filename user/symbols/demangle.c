#include "symbols/demangle.h"

#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <signal.h>
#include <time.h>

#define MAX_NAME_BYTES 16384
#define MAX_CPU_NS 50000000 /* a thousand times what an honest name takes */
#define RUST_HASH_DIGITS 16

typedef int (*demangler)(const char *, int, demangle_callbackref, void *);

/*
 * Back-references let a short name expand to gigabytes, or keep libiberty busy for years without
 * any output. It cannot be told to stop, so a limit on each jumps out of it. That is safe with
 * the callback interface, which takes no locks and keeps its state on the stack.
 */
struct output {
	char text[MAX_NAME_BYTES];
	size_t length;
	sigjmp_buf give_up;
};

static __thread struct output *volatile in_progress;

static void on_time_limit(int signal_number)
{
	(void)signal_number;
	if (in_progress)
		siglongjmp(in_progress->give_up, 1);
}

static void catch_time_limit(void)
{
	static __thread bool is_caught;
	struct sigaction action = { .sa_handler = on_time_limit,
				    .sa_flags = SA_NODEFER | SA_RESTART };
	sigset_t signals;

	if (is_caught)
		return;
	is_caught = true;
	sigaction(SIGVTALRM, &action, NULL);
	sigemptyset(&signals);
	sigaddset(&signals, SIGVTALRM);
	pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
}

/* It repeats, in case it first goes off between two attempts. */
static bool start_timer(timer_t *timer)
{
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGVTALRM };
	struct itimerspec limit = { .it_value.tv_nsec = MAX_CPU_NS,
				    .it_interval.tv_nsec = MAX_CPU_NS };

	catch_time_limit();
	event._sigev_un._tid = gettid();
	if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, timer))
		return false;
	timer_settime(*timer, 0, &limit, NULL);
	return true;
}

static void append(const char *text, size_t length, void *context)
{
	struct output *output = context;

	if (length >= sizeof(output->text) - output->length)
		siglongjmp(output->give_up, 1);
	if (length) /* else `text` may be NULL */
		memcpy(output->text + output->length, text, length);
	output->length += length;
}

static char *run(demangler demangle, const char *mangled, int options)
{
	struct output output;
	bool succeeded;

	output.length = 0;
	if (sigsetjmp(output.give_up, false)) {
		in_progress = NULL;
		return NULL;
	}
	in_progress = &output;
	succeeded = demangle(mangled, options, append, &output);
	in_progress = NULL;
	output.text[output.length] = '\0';
	return succeeded && output.length ? memory__string(output.text) : NULL;
}

char *demangle__name(const char *mangled, bool full)
{
	timer_t timer;
	char *name;

	if ((!text__starts_with(mangled, "_Z") && !text__starts_with(mangled, "_R")) ||
	    strnlen(mangled, MAX_NAME_BYTES) == MAX_NAME_BYTES || !start_timer(&timer))
		return NULL;
	/* Rust goes first, because its legacy names are valid C++ names too. */
	name = run(rust_demangle_callback, mangled, full ? DMGL_VERBOSE : 0);
	if (!name) {
		name = run(cplus_demangle_v3_callback, mangled, full ? DMGL_PARAMS | DMGL_ANSI : 0);
		if (name && !full)
			demangle__shorten(name);
	}
	timer_delete(timer);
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
