/* Spends its time in a PLT stub and in the vDSO. */
#include <stdlib.h>
#include <time.h>

static volatile long sink;

int main(void)
{
	struct timespec used = { 0 }, now;

	while (!used.tv_sec && used.tv_nsec < 500000000) {
		for (int i = 0; i < 100000; i++)
			sink = labs(i);
		for (int i = 0; i < 10000; i++)
			clock_gettime(CLOCK_MONOTONIC, &now);
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	}
	return 0;
}
