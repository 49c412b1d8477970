/*
 * A toy web shop that spends three seconds in the usual ways: three workers compute, queue for
 * one lock, wait for a database on a socket and flush a journal to disk.
 */
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#define WORKERS 3
#define RUN_MS 3000

/* Keeps a function in the stacks, though it is small and called once. */
#define FRAME __attribute__((noinline))

static pthread_mutex_t stock_lock = PTHREAD_MUTEX_INITIALIZER;
static int journal;

static void require(bool ok, const char *what)
{
	if (!ok) {
		perror(what);
		exit(1);
	}
}

static double clock_ms(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static inline __attribute__((always_inline)) void compute(double ms)
{
	double end_ms = clock_ms(CLOCK_THREAD_CPUTIME_ID) + ms;

	while (clock_ms(CLOCK_THREAD_CPUTIME_ID) < end_ms) {
		for (volatile int i = 0; i < 50000; i++) {
		}
	}
}

static FRAME void parse_request(void)
{
	compute(1);
}

static FRAME void query_database(int database)
{
	char byte = '?';

	require(write(database, &byte, 1) == 1 && read(database, &byte, 1) == 1, "query");
}

static FRAME void flush_journal(void)
{
	require(write(journal, "sold\n", 5) == 5 && fdatasync(journal) == 0, "journal");
}

static FRAME void call_warehouse(void)
{
	require(usleep(6000) == 0, "usleep");
}

/* The shop's mistake: it holds the lock across two slow calls. */
static FRAME void reserve_stock(void)
{
	pthread_mutex_lock(&stock_lock);
	call_warehouse();
	flush_journal();
	require(pthread_mutex_unlock(&stock_lock) == 0, "unlock");
}

static FRAME void render_page(void)
{
	compute(3);
}

static FRAME void *serve_requests(void *database)
{
	double end_ms = clock_ms(CLOCK_MONOTONIC) + RUN_MS;

	prctl(PR_SET_NAME, "worker");
	while (clock_ms(CLOCK_MONOTONIC) < end_ms) {
		parse_request();
		query_database(*(int *)database);
		reserve_stock();
		render_page();
	}
	return NULL;
}

static FRAME void *answer_queries(void *client)
{
	char byte;

	prctl(PR_SET_NAME, "database");
	while (read(*(int *)client, &byte, 1) == 1) {
		usleep(1500);
		require(write(*(int *)client, &byte, 1) == 1, "answer");
	}
	return NULL;
}

int main(void)
{
	char path[] = "/var/tmp/demo-journal-XXXXXX";
	pthread_t workers[WORKERS], database;
	static int sockets[2];

	journal = mkstemp(path);
	require(journal >= 0 && unlink(path) == 0, path);
	require(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0, "socketpair");
	require(pthread_create(&database, NULL, answer_queries, &sockets[1]) == 0, "thread");
	for (int i = 0; i < WORKERS; i++)
		require(pthread_create(&workers[i], NULL, serve_requests, sockets) == 0, "thread");
	for (int i = 0; i < WORKERS; i++)
		pthread_join(workers[i], NULL);
	return 0;
}
