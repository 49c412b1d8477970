/*
 * Threads price ORDERS and add them to one total. Slow: each holds the total's lock while it
 * prices, so they take turns. Fixed: it holds the lock only to add.
 */
#include "example.h"

#define MIN_THREADS 3

static pthread_mutex_t total_lock = PTHREAD_MUTEX_INITIALIZER;
static long total, orders_left;
static bool slow;

static FRAME void price_order(void)
{
	compute();
}

static FRAME void book_order(void)
{
	if (!slow)
		price_order();
	pthread_mutex_lock(&total_lock);
	if (slow)
		price_order();
	total++;
	errno = pthread_mutex_unlock(&total_lock);
	require(errno == 0, "pthread_mutex_unlock");
}

static FRAME void *take_orders(void *unused)
{
	while (__atomic_fetch_sub(&orders_left, 1, __ATOMIC_RELAXED) > 0)
		book_order();
	return unused;
}

int main(int argc, char **argv)
{
	int cpus = usable_cpus();
	double start = now_seconds();

	slow = is_slow(argc, argv, "[ORDERS]");
	orders_left = count_or(argv[2], 3000);
	run_threads(cpus > MIN_THREADS ? cpus : MIN_THREADS, take_orders);
	printf("%ld orders in %.3f s\n", total, now_seconds() - start);
	return 0;
}
