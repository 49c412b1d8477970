/*
 * Sums a 3000 x 3000 array, ROUNDS times. Slow: by columns, so that each step lands on another
 * cache line and another page. Fixed: by rows, the order in which the array lies in memory.
 */
#include "example.h"

#define SIDE 3000

/* Volatile, or the compiler might swap the loops and fix the program by itself. */
static volatile int cells[SIDE][SIDE];

/* Pages that were never written are all one shared page of zeros, which would fit the cache. */
static FRAME void fill(void)
{
	for (int row = 0; row < SIDE; row++) {
		for (int column = 0; column < SIDE; column++)
			cells[row][column] = row ^ column;
	}
}

static FRAME long sum_by_columns(void)
{
	long sum = 0;

	for (int column = 0; column < SIDE; column++) {
		for (int row = 0; row < SIDE; row++)
			sum += cells[row][column];
	}
	return sum;
}

static FRAME long sum_by_rows(void)
{
	long sum = 0;

	for (int row = 0; row < SIDE; row++) {
		for (int column = 0; column < SIDE; column++)
			sum += cells[row][column];
	}
	return sum;
}

int main(int argc, char **argv)
{
	bool slow = is_slow(argc, argv, "[ROUNDS]");
	long rounds = count_or(argv[2], 60), sum = 0;
	double start;

	fill();
	start = now_seconds();
	for (long round = 0; round < rounds; round++)
		sum = slow ? sum_by_columns() : sum_by_rows();
	printf("sum %ld in %.3f s\n", sum, now_seconds() - start);
	return 0;
}
