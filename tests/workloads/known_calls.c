/*
 * Makes a known number of system calls for each line on stdin, in two threads, and prints how
 * long its naps took by its own clock. With an argument it does so once and exits.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static pthread_barrier_t turn;
static pid_t helper_tid;
static char buffer[1 << 20];

static long long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static void *help(void *unused)
{
	prctl(PR_SET_NAME, "<b>\033[2J\xff\"");
	helper_tid = gettid();
	pthread_barrier_wait(&turn);
	for (;;) {
		pthread_barrier_wait(&turn);
		for (int i = 0; i < 300; i++)
			syscall(SYS_getppid);
		pthread_barrier_wait(&turn);
	}
	return unused;
}

static long long work(int zero)
{
	long long start_ns;

	for (int i = 0; i < 1000; i++)
		syscall(SYS_getppid);
	for (int i = 0; i < 70; i++)
		syscall(SYS_dup, i < 50 ? -1 : zero);
	for (int i = 0; i < 100; i++) {
		if (pread(zero, buffer, sizeof(buffer), 0) < 0)
			return -1;
	}
	start_ns = now_ns();
	for (int i = 0; i < 10; i++)
		usleep(20000);
	return now_ns() - start_ns;
}

int main(int argc, char **argv)
{
	int zero = open("/dev/zero", O_RDONLY);
	pthread_t helper;
	char line[16];

	(void)argv;
	if (argc > 1)
		return work(zero) < 0;
	setlinebuf(stdout);
	pthread_barrier_init(&turn, NULL, 2);
	pthread_create(&helper, NULL, help, NULL);
	pthread_barrier_wait(&turn);
	printf("ready\n%d\n", helper_tid);
	while (fgets(line, sizeof(line), stdin)) {
		pthread_barrier_wait(&turn);
		pthread_barrier_wait(&turn);
		printf("%lld\n", work(zero));
	}
	return 0;
}
