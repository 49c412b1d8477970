/*
 * Threads for `top` to tell apart: one computes, one naps, one waits for input, two are deadlocked
 * for good. The first argument renames the one that naps; with a second, none computes.
 * It ends when stdin does.
 */
#include <pthread.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#define FUNCTION static __attribute__((noipa)) void

static pthread_mutex_t fork_lock = PTHREAD_MUTEX_INITIALIZER,
		       knife_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t named;
static volatile unsigned long sink;

static void begin(const char *name)
{
	prctl(PR_SET_NAME, name);
	pthread_barrier_wait(&named);
}

FUNCTION wants_knife(void)
{
	pthread_mutex_lock(&knife_lock);
	sink++;
}

FUNCTION wants_fork(void)
{
	pthread_mutex_lock(&fork_lock);
	sink++;
}

FUNCTION crunch(void)
{
	for (int i = 0; i < 1000000; i++)
		sink++;
}

FUNCTION nap(void)
{
	usleep(20000);
	sink++;
}

static void *holds_fork(void *name)
{
	pthread_mutex_lock(&fork_lock);
	begin(name);
	wants_knife();
	return NULL;
}

static void *holds_knife(void *name)
{
	pthread_mutex_lock(&knife_lock);
	begin(name);
	wants_fork();
	return NULL;
}

static void *computes(void *name)
{
	for (begin(name);;)
		crunch();
	return NULL;
}

static void *naps(void *name)
{
	for (begin(name);;)
		nap();
	return NULL;
}

int main(int argc, char **argv)
{
	void *(*const bodies[])(void *) = { holds_fork, holds_knife, argc > 2 ? naps : computes,
					    naps };
	char *names[] = { "plato", "kant", "cruncher", argc > 1 ? argv[1] : "napper" };
	pthread_t thread;

	pthread_barrier_init(&named, NULL, 5);
	for (int i = 0; i < 4; i++)
		pthread_create(&thread, NULL, bodies[i], names[i]);
	pthread_barrier_wait(&named);
	puts("ready");
	fflush(stdout);
	while (getchar() != EOF)
		continue;
	return 0;
}
