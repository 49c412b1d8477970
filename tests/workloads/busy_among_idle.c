/*
 * busy_among_idle ROUNDS USEC: beside 200 threads that never run, "busy" computes for USEC and then
 * waits for "helper", which sleeps for USEC before it replies. Prints a line when the idle
 * threads have started, reads a byte, does the rounds, prints another line and ends with stdin.
 */
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define IDLE_THREADS 200
#define STEP __attribute__((noinline))

static int requests[2], replies[2];
static long step_ns;
static sem_t never, started;

static long cpu_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

static STEP void compute(void)
{
	for (long end = cpu_ns() + step_ns; cpu_ns() < end;)
		continue;
}

static STEP void ask_helper(void)
{
	char byte = 0;

	if (write(requests[1], &byte, 1) != 1 || read(replies[0], &byte, 1) != 1)
		exit(1);
}

static STEP void nap(void)
{
	if (step_ns && nanosleep(&(struct timespec){ .tv_nsec = step_ns }, NULL))
		exit(1);
}

static STEP void send_reply(void)
{
	if (write(replies[1], "", 1) != 1)
		exit(1);
}

static void *help(void *unused)
{
	char byte;

	prctl(PR_SET_NAME, "helper");
	while (read(requests[0], &byte, 1) == 1) {
		nap();
		send_reply();
	}
	return unused;
}

static void *stay_idle(void *unused)
{
	prctl(PR_SET_NAME, "idler");
	sem_post(&started);
	sem_wait(&never);
	return unused;
}

static void report_and_wait(void)
{
	char byte;

	if (write(STDOUT_FILENO, "\n", 1) != 1 || read(STDIN_FILENO, &byte, 1) != 1)
		exit(0);
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc != 3 || pipe(requests) || pipe(replies) || sem_init(&never, 0, 0) ||
	    sem_init(&started, 0, 0))
		return 2;
	step_ns = 1000 * strtol(argv[2], NULL, 10);
	for (int i = 0; i <= IDLE_THREADS; i++) {
		if (pthread_create(&thread, NULL, i ? stay_idle : help, NULL))
			return 1;
	}
	prctl(PR_SET_NAME, "busy");
	for (int i = 0; i < IDLE_THREADS; i++)
		sem_wait(&started);
	report_and_wait();
	for (long rounds = strtol(argv[1], NULL, 10); rounds > 0; rounds--) {
		compute();
		ask_helper();
	}
	report_and_wait();
	return 0;
}
