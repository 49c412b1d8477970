/*
 * churn stacks N: on a line of input, sleeps once under each of N distinct stacks.
 * churn yields N: the same, but it gives way to a second thread, and so counts as preempted.
 * churn processes N: on a line of input, runs N processes, four at a time.
 * Each prints "done" and waits for another line.
 */
#include <pthread.h>
#include <sched.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define FRAME __attribute__((noinline, no_icf))
#define BITS 18

static volatile int yielding;

static void branch(long path, int bits);

static FRAME void zero(long path, int bits)
{
	branch(path, bits);
	__asm__ volatile("");
}

static FRAME void one(long path, int bits)
{
	branch(path, bits);
	__asm__ volatile("");
}

static inline __attribute__((always_inline)) void branch(long path, int bits)
{
	if (!bits && yielding)
		sched_yield();
	else if (!bits)
		usleep(20);
	else if (path & 1)
		one(path / 2, bits - 1);
	else
		zero(path / 2, bits - 1);
}

static void *rival(void *unused)
{
	prctl(PR_SET_NAME, "rival");
	while (yielding) {
		for (volatile int i = 0; i < 20000; i++)
			;
		sched_yield();
	}
	return unused;
}

int main(int argc, char **argv)
{
	char *child[] = { argv[0], NULL }, line[16];
	long count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	pthread_t thread;

	prctl(PR_SET_TIMERSLACK, 1);
	if (argc < 3)
		return usleep(1000);
	setlinebuf(stdout);
	puts("ready");
	if (!fgets(line, sizeof(line), stdin))
		return 1;
	yielding = strcmp(argv[1], "yields") == 0;
	if (yielding && pthread_create(&thread, NULL, rival, NULL))
		return 1;
	for (long i = 0; i < count; i++) {
		pid_t pid;

		if (strcmp(argv[1], "processes") != 0)
			branch(i, BITS);
		else if (posix_spawn(&pid, argv[0], NULL, NULL, child, environ) ||
			 (i >= 3 && wait(NULL) < 0))
			return 1;
	}
	yielding = 0;
	while (wait(NULL) > 0)
		;
	puts("done");
	return !fgets(line, sizeof(line), stdin);
}
