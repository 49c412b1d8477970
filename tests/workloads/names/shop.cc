// Sleeps below an overload, a template, an anonymous namespace and a lambda.
#include <time.h>

static volatile int rounds;

namespace shop
{
namespace
{
struct Till {
	__attribute__((always_inline)) void count(long nanoseconds)
	{
		timespec time = { 0, nanoseconds };

		nanosleep(&time, nullptr);
		rounds = rounds + 1;
	}
};
} // namespace

template <typename Item> struct Queue {
	__attribute__((noinline)) void wait(Item, const char *) const
	{
		auto pause = []() __attribute__((always_inline))
		{
			Till().count(25000000);
		};

		pause();
	}
};

template struct Queue<int>;
} // namespace shop

int main()
{
	while (rounds < 4)
		shop::Queue<int>().wait(rounds, "");
	return 0;
}
