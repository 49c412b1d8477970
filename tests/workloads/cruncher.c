/* cruncher STEPS: for each line on stdin, computes 16 calls deep and prints the nanoseconds. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

static __attribute__((noinline)) void crunch(int levels, long steps)
{
	unsigned long state = 1;

	if (levels)
		crunch(levels - 1, steps);
	for (long i = 0; !levels && i < steps; i++)
		state = state * 6364136223846793005UL + (state >> 29);
	__asm__ volatile("" ::"r"(state));
}

int main(int argc, char **argv)
{
	char line[16];

	setlinebuf(stdout);
	puts("ready");
	while (argc == 2 && fgets(line, sizeof(line), stdin)) {
		long began_ns = now_ns();

		crunch(11, strtol(argv[1], NULL, 10));
		printf("%ld\n", now_ns() - began_ns);
	}
	return 0;
}
