/* waits SCENE [NUMBER]: threads whose waits are known. Most print "ready" and run until killed. */
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define FRAME __attribute__((noinline, no_icf))
#define NO_TAIL_CALL __asm__ volatile("")
#define MS 1000000L

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t barrier;
static long number;

static long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 * MS + now.tv_nsec;
}

static void ready(void)
{
	puts("ready");
}

static void await_line(void)
{
	char line[16];

	if (!fgets(line, sizeof(line), stdin))
		exit(0);
}

static void start(const char *name, void *(*run)(void *))
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, (size_t)128 * 1024);
	if (pthread_create(&thread, &attributes, run, NULL))
		exit(1);
	pthread_setname_np(thread, name);
}

static FRAME void sleep_ms(long ms)
{
	nanosleep(&(struct timespec){ ms / 1000, ms % 1000 * MS }, NULL);
	NO_TAIL_CALL;
}

static FRAME void spin_ms(long ms)
{
	for (long end_ns = now_ns() + ms * MS; now_ns() < end_ns;)
		for (volatile int i = 0; i < 1000; i++)
			;
}

static FRAME void wait_for_mutex(void)
{
	pthread_mutex_lock(&mutex);
	pthread_mutex_unlock(&mutex);
	NO_TAIL_CALL;
}

static FRAME void hold_mutex(long ms)
{
	pthread_mutex_lock(&mutex);
	pthread_barrier_wait(&barrier);
	sleep_ms(ms);
	pthread_mutex_unlock(&mutex);
	NO_TAIL_CALL;
}

static void *holder(void *unused)
{
	for (;;) {
		hold_mutex(100);
		pthread_barrier_wait(&barrier);
	}
	return unused;
}

/* Of each 100 ms: 30 asleep, 50 spinning, 20 on the mutex. Prints what it measured itself. */
static void shares(void)
{
	long spent_ns[3] = { 0 };

	pthread_barrier_init(&barrier, NULL, 2);
	start("holder", holder);
	ready();
	await_line();
	for (long round = 0; round < number; round++) {
		long at_ns[4];

		pthread_barrier_wait(&barrier);
		at_ns[0] = now_ns();
		sleep_ms(30);
		at_ns[1] = now_ns();
		spin_ms(50);
		at_ns[2] = now_ns();
		wait_for_mutex();
		at_ns[3] = now_ns();
		for (int i = 0; i < 3; i++)
			spent_ns[i] += at_ns[i + 1] - at_ns[i];
		pthread_barrier_wait(&barrier);
	}
	printf("%ld %ld %ld\n", spent_ns[0], spent_ns[1], spent_ns[2]);
}

static FRAME void *sleep_for_ever(void *unused)
{
	for (;;)
		sleep_ms(1000000);
	return unused;
}

static FRAME void *spin_for_ever(void *unused)
{
	for (;;)
		spin_ms(1000);
	return unused;
}

static FRAME void *doze(void *unused)
{
	for (;;) {
		sleep_ms(number);
		spin_ms(1);
	}
	return unused;
}

static void asleep(void)
{
	ready();
	sleep_for_ever(NULL);
}

static void spinner(void)
{
	ready();
	spin_for_ever(NULL);
}

static void mixed(void)
{
	start("sleeper", sleep_for_ever);
	start("spinner", spin_for_ever);
	start("dozer", doze);
	asleep();
}

static void two_spinners(void)
{
	start("left", spin_for_ever);
	start("right", spin_for_ever);
	asleep();
}

static FRAME void wait_before(void)
{
	await_line();
	NO_TAIL_CALL;
}

static FRAME void wait_after(void)
{
	await_line();
	NO_TAIL_CALL;
}

/* Moves from one wait to the other on a line of input, and prints the time of day then. */
static void edges(void)
{
	struct timespec now;

	ready();
	wait_before();
	clock_gettime(CLOCK_REALTIME, &now);
	printf("%ld\n", now.tv_sec * 1000 * MS + now.tv_nsec);
	wait_after();
}

static FRAME void *short_and_long(void *unused)
{
	for (;;) {
		usleep(100);
		sleep_ms(200);
	}
	return unused;
}

static void lengths(void)
{
	ready();
	short_and_long(NULL);
}

static FRAME void child_work(void)
{
	sleep_ms(10);
	spin_ms(10);
	_exit(0);
}

static void forks(void)
{
	ready();
	await_line();
	for (long i = 0; i < number; i++) {
		if (fork() == 0) {
			prctl(PR_SET_NAME, "child");
			child_work();
		}
		wait(NULL);
	}
}

static FRAME void vforker(void)
{
	ready();
	for (;;) {
		if (vfork() == 0) {
			usleep(50000);
			_exit(0);
		}
		wait(NULL);
		sleep_ms(20);
	}
}

static FRAME void synchronous_writer(void)
{
	static const char block[4096];
	int fd = open("data", O_WRONLY | O_CREAT | O_SYNC, 0600);

	ready();
	while (pwrite(fd, block, sizeof(block), 0) > 0)
		sleep_ms(5);
}

static void *on_pipe(void *unused)
{
	int ends[2];
	char byte;

	return pipe(ends) || read(ends[0], &byte, 1) ? NULL : unused;
}

static void *on_socket(void *unused)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	int fd = socket(AF_INET, SOCK_DGRAM, 0);
	char byte;

	/* Without a loopback device the socket stays unbound, and waits all the same. */
	if (bind(fd, (struct sockaddr *)&address, sizeof(address)))
		perror("bind");
	return read(fd, &byte, 1) ? NULL : unused;
}

static void *on_poll(void *unused)
{
	return poll(NULL, 0, -1) ? NULL : unused;
}

static void *on_lock(void *unused)
{
	wait_for_mutex();
	return unused;
}

static void *on_child(void *unused)
{
	if (fork() == 0) {
		prctl(PR_SET_NAME, "stopped");
		raise(SIGSTOP);
	}
	wait(NULL);
	return unused;
}

/* Each thread is named after the reason for which it waits. */
static void reasons(void)
{
	pthread_mutex_lock(&mutex);
	start("pipe", on_pipe);
	start("network", on_socket);
	start("poll", on_poll);
	start("lock", on_lock);
	start("child", on_child);
	prctl(PR_SET_NAME, "sleep");
	asleep();
}

static void *contender(void *unused)
{
	for (;;) {
		pthread_barrier_wait(&barrier);
		wait_for_mutex();
		pthread_barrier_wait(&barrier);
	}
	return unused;
}

static void contended(void)
{
	pthread_barrier_init(&barrier, NULL, 2);
	start("holder", holder);
	start("contender", contender);
	start("bystander", spin_for_ever);
	asleep();
}

static void orphaned(void)
{
	start("survivor", doze);
	ready();
	pthread_exit(NULL);
}

static void crowd(void)
{
	for (long i = 0; i < number; i++)
		start("crowd", sleep_for_ever);
	asleep();
}

static void renamed(void)
{
	char name[32];

	ready();
	if (scanf("%31[^\n]", name) == 1)
		prctl(PR_SET_NAME, name);
	asleep();
}

static void renamed_with_thread(void)
{
	start("sleeper", sleep_for_ever);
	renamed();
}

static void *exec_sleep(void *unused)
{
	sleep_ms(50);
	execlp("sleep", "sleep", "0.1", NULL);
	return unused;
}

static void exec_from_thread(void)
{
	start("execer", exec_sleep);
	sleep_for_ever(NULL);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*play)(void);
	} scenes[] = {
		{ "shares", shares },
		{ "asleep", asleep },
		{ "spinner", spinner },
		{ "mixed", mixed },
		{ "two-spinners", two_spinners },
		{ "edges", edges },
		{ "lengths", lengths },
		{ "forks", forks },
		{ "vfork", vforker },
		{ "sync", synchronous_writer },
		{ "reasons", reasons },
		{ "contended", contended },
		{ "orphaned", orphaned },
		{ "crowd", crowd },
		{ "renamed", renamed },
		{ "renamed-with-thread", renamed_with_thread },
		{ "exec-from-thread", exec_from_thread },
	};

	setlinebuf(stdout);
	number = argc > 2 ? strtol(argv[2], NULL, 10) : 3;
	for (size_t i = 0; argc > 1 && i < sizeof(scenes) / sizeof(scenes[0]); i++) {
		if (strcmp(argv[1], scenes[i].name) == 0) {
			scenes[i].play();
			return 0;
		}
	}
	return 2;
}
