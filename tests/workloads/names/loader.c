/* Usage: loader LIBRARY FUNCTION. Calls the function for each byte on stdin, and says so. */
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	void *library = argc == 3 ? dlopen(argv[1], RTLD_NOW) : NULL;
	void (*function)(void) = library ? dlsym(library, argv[2]) : NULL;

	if (!function)
		return 1;
	puts("ready");
	while (!fflush(stdout) && getchar() != EOF) {
		function();
		puts("called");
	}
	_exit(0); /* the library may be gone, and its destructors with it */
}
