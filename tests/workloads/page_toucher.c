/*
 * Takes a known number of page faults once it has read a line: PAGES in each of a thread and a
 * child that were there before, and a thread and a child that it starts then.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static long pages;
static int gate[2];

static void *touch_pages(void *unused)
{
	long page_bytes = sysconf(_SC_PAGESIZE);
	size_t bytes = (size_t)(pages * page_bytes);
	char go, *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
				-1, 0);

	if (memory == MAP_FAILED || read(gate[0], &go, 1) != 1)
		exit(1);
	madvise(memory, bytes, MADV_NOHUGEPAGE);
	for (long i = 0; i < pages; i++)
		memory[i * page_bytes] = 1;
	return unused;
}

static void start_pair(pthread_t *thread)
{
	if (fork() == 0) {
		touch_pages(NULL);
		_exit(0);
	}
	pthread_create(thread, NULL, touch_pages, NULL);
}

int main(int argc, char **argv)
{
	pthread_t early, late;

	if (argc != 2 || pipe(gate))
		return 2;
	pages = strtol(argv[1], NULL, 10);
	start_pair(&early);
	puts("ready");
	fflush(stdout);
	getchar();
	start_pair(&late);
	if (write(gate[1], "1234", 4) != 4)
		return 1;
	pthread_join(early, NULL);
	pthread_join(late, NULL);
	while (wait(NULL) > 0) {
	}
	return 0;
}
