/*
 * Built with -DPLUGIN=NAME -DFRAME_BYTES=N, a library that waits in NAME. Built without, a
 * program that loads, runs and unloads the libraries it is given, and prints where each lay.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

#ifdef PLUGIN

__attribute__((noinline)) void PLUGIN(void)
{
	char bytes[FRAME_BYTES];

	usleep(30000);
	__asm__ volatile("" : : "r"(bytes) : "memory");
}

void run(void)
{
	PLUGIN();
	__asm__ volatile("" : : : "memory");
}

#else

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		void *library = dlopen(argv[i], RTLD_NOW);
		void (*run)(void) = library ? dlsym(library, "run") : NULL;

		if (!run)
			return 1;
		printf("loaded at %#lx\n", (unsigned long)run >> 12);
		run();
		dlclose(library);
	}
	return 0;
}

#endif
