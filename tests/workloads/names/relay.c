/* Sleeps in the function that PHASE names, then becomes the program in its arguments. */
#include <time.h>
#include <unistd.h>

#ifndef PHASE
#define PHASE phase
#endif

static void PHASE(void)
{
	nanosleep(&(struct timespec){ .tv_nsec = 100000000 }, NULL);
}

int main(int argc, char **argv)
{
	PHASE();
	return argc > 1 ? execv(argv[1], argv + 1) : 0;
}
