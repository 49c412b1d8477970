/*
 * A pool serves REQUESTS that need nothing but a CPU. Slow: eight threads for each CPU, so that a
 * request takes eight times as long and no more get done. Fixed: one thread for each CPU.
 */
#include "example.h"

#define THREADS_PER_CPU 8
#define REQUEST_MS 20

static long requests_left, served_us;

static FRAME void serve_request(void)
{
	for (int i = 0; i < REQUEST_MS; i++)
		compute();
}

static FRAME void *take_requests(void *unused)
{
	while (__atomic_fetch_sub(&requests_left, 1, __ATOMIC_RELAXED) > 0) {
		double start = now_seconds();

		serve_request();
		__atomic_fetch_add(&served_us, (long)((now_seconds() - start) * 1e6),
				   __ATOMIC_RELAXED);
	}
	return unused;
}

int main(int argc, char **argv)
{
	int threads = usable_cpus() * (is_slow(argc, argv, "[REQUESTS]") ? THREADS_PER_CPU : 1);
	long requests = count_or(argv[2], 150L * usable_cpus());

	requests_left = requests;
	run_threads(threads, take_requests);
	printf("%d threads, %.1f ms a request\n", threads,
	       (double)served_us / 1e3 / (double)requests);
	return 0;
}
