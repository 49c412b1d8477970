/* A library in which a static function lies straight after an exported one. */
#include <time.h>

#ifndef ENTRY
#define ENTRY entry
#endif

static void hidden(void);

void ENTRY(void)
{
	hidden();
}

static void hidden(void)
{
	for (int i = 0; i < 4; i++)
		nanosleep(&(struct timespec){ .tv_nsec = 25000000 }, NULL);
}
