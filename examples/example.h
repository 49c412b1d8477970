/* What the examples share: the command line `NAME slow|fixed [ARGUMENT]`, and some work to do. */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Keeps a function in the stacks, though it is small and called once. */
#define FRAME __attribute__((noinline))

static inline void require(bool ok, const char *what)
{
	if (!ok) {
		perror(what);
		exit(1);
	}
}

static inline bool is_slow(int argc, char **argv, const char *arguments)
{
	if (argc < 2 || (strcmp(argv[1], "slow") != 0 && strcmp(argv[1], "fixed") != 0)) {
		fprintf(stderr, "Usage: %s slow|fixed %s\n", argv[0], arguments);
		exit(2);
	}
	return strcmp(argv[1], "slow") == 0;
}

static inline long count_or(const char *text, long fallback)
{
	char *end = "";
	long count = text ? strtol(text, &end, 10) : fallback;

	if (count <= 0 || *end) {
		fprintf(stderr, "'%s' is not a count; give a whole number above 0\n", text);
		exit(2);
	}
	return count;
}

static inline double now_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* About a millisecond of arithmetic, counted as the caller's own time. */
static inline __attribute__((always_inline)) void compute(void)
{
	unsigned long state = 1;

	for (int i = 0; i < 600000; i++) {
		state = state * 6364136223846793005UL + 1;
		__asm__ volatile("" : "+r"(state));
	}
}

static inline int usable_cpus(void)
{
	cpu_set_t cpus;

	require(sched_getaffinity(0, sizeof(cpus), &cpus) == 0, "sched_getaffinity");
	return CPU_COUNT(&cpus);
}

static inline void run_threads(int count, void *(*work)(void *))
{
	pthread_t *threads = calloc((size_t)count, sizeof(*threads));

	require(threads, "calloc");
	for (int i = 0; i < count; i++) {
		errno = pthread_create(&threads[i], NULL, work, NULL);
		require(errno == 0, "pthread_create");
	}
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	free(threads);
}

#endif
