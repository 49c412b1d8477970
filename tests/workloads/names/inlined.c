/* Sleeps in main > outer > middle > inner, of which the last two are inlined. */
#include <time.h>

static volatile int rounds;

static inline __attribute__((always_inline)) void inner(void)
{
	nanosleep(&(struct timespec){ .tv_nsec = 25000000 }, NULL); /* call in inner */
	rounds++;
}

static inline __attribute__((always_inline)) void middle(void)
{
	inner(); /* call in middle */
	rounds++;
}

static __attribute__((noinline)) void outer(void)
{
	middle(); /* call in outer */
	rounds++;
}

int main(void)
{
	while (rounds < 12)
		outer(); /* call in main */
	return 0;
}
