/* Sleeps in the function that PHASE names, then becomes the program in its arguments. */
#include <time.h>
#include <unistd.h>

#ifndef PHASE
#define PHASE phase
#endif

static void PHASE(void)
{
	for (int i = 0; i < 4; i++)
		nanosleep(&(struct timespec){ .tv_nsec = 25000000 }, NULL);
}

int main(int argc, char **argv)
{
	PHASE();
	return argc > 1 ? execv(argv[1], argv + 1) : 0;
}
