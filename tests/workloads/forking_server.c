/*
 * "serve" (as a daemon) or "foreground": forks a child for each client of /socket, which computes
 * for 100 ms, sleeps for 200 ms and hangs up. "ask": one such client.
 */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

static const struct sockaddr_un address = { AF_UNIX, "/socket" };

static __attribute__((noinline)) void compute_answer(void)
{
	while (clock() < CLOCKS_PER_SEC / 10) {
		for (volatile int i = 0; i < 500000; i++) {
		}
	}
}

static __attribute__((noinline)) int wait_for_storage(void)
{
	return usleep(200000) != 0;
}

static int ask(int server)
{
	char byte;

	return connect(server, (const struct sockaddr *)&address, sizeof(address)) ||
	       read(server, &byte, 1) != 0;
}

int main(int argc, char **argv)
{
	int listener = socket(AF_UNIX, SOCK_STREAM, 0);

	if (argc != 2)
		return 2;
	if (strcmp(argv[1], "ask") == 0)
		return ask(listener);
	puts("server: starting");
	fflush(stdout);
	if ((strcmp(argv[1], "serve") == 0 && daemon(0, 1)) ||
	    bind(listener, (const struct sockaddr *)&address, sizeof(address)) ||
	    listen(listener, 8))
		return 1;
	signal(SIGCHLD, SIG_IGN);
	for (;;) {
		int client = accept(listener, NULL, NULL);

		if (fork() == 0) {
			compute_answer();
			_exit(wait_for_storage());
		}
		close(client);
	}
}
