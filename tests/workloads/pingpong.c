/*
 * pingpong ROUNDS [RARE_EVERY]: two threads bounce a byte over pipes, 16 calls deep. It prints
 * "ready", and for each line on stdin plays ROUNDS and prints the CPU nanoseconds per switch and
 * the nanoseconds that it spent in rare_wait, a 5 ms sleep once in RARE_EVERY rounds.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define FRAME __attribute__((noinline))
#define NO_TAIL_CALL __asm__ volatile("")
#define DEPTH 12

static int there[2], back[2];
static long rounds, rare_every, rare_ns;

static long now_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

static FRAME void rare_wait(void)
{
	rare_ns -= now_ns(CLOCK_MONOTONIC);
	usleep(5000);
	rare_ns += now_ns(CLOCK_MONOTONIC);
}

static inline __attribute__((always_inline)) void exchange(void)
{
	char byte = 0;

	if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
		exit(1);
}

static FRAME void often(void)
{
	exchange();
}

static FRAME void seldom(void)
{
	exchange();
	__asm__ volatile("nop"); /* or the two would be merged */
}

static FRAME void ping(void)
{
	for (long round = 1; round <= rounds; round++) {
		if (rare_every && round % rare_every == 0)
			rare_wait();
		if (round % 4)
			often();
		else
			seldom();
	}
}

static FRAME void pong(void)
{
	char byte;

	while (read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1)
		;
}

static FRAME void descend(int levels, void (*play)(void))
{
	if (levels)
		descend(levels - 1, play);
	else
		play();
	NO_TAIL_CALL;
}

static void *partner(void *unused)
{
	pthread_setname_np(pthread_self(), "pong");
	descend(DEPTH, pong);
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;
	char line[16];

	if (argc < 2 || pipe(there) || pipe(back) || pthread_create(&thread, NULL, partner, NULL))
		return 2;
	rounds = strtol(argv[1], NULL, 10);
	rare_every = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	setlinebuf(stdout);
	puts("ready");
	while (fgets(line, sizeof(line), stdin)) {
		long began_ns = now_ns(CLOCK_PROCESS_CPUTIME_ID);

		rare_ns = 0;
		descend(DEPTH, ping);
		printf("%.1f %ld\n",
		       (double)(now_ns(CLOCK_PROCESS_CPUTIME_ID) - began_ns) /
			       (2.0 * (double)rounds),
		       rare_ns);
	}
	return 0;
}
