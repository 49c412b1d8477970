/*
 * Usage: stack_waits FIFO
 * Waits in main > g > f > CALL, for each of libc's wrappers in turn. A timer ends every wait.
 */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <fcntl.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

#define FRAME __attribute__((noinline))
#define NO_TAIL_CALL() __asm__ volatile("" : : : "memory")

enum call {
	SLEEP,
	OPEN,
	READ,
	CLOSE,
	FUTEX,
	CALLS,
};

static const char *fifo;
static int empty_pipe[2];
static sem_t never_posted;

static void interrupt(int signal_number)
{
	(void)signal_number;
}

/* Its peer reads nothing, so closing it waits. */
static int lingering_socket(void)
{
	static char bytes[65536];
	struct sockaddr_in address = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	int listener = socket(AF_INET, SOCK_STREAM, 0), fd = socket(AF_INET, SOCK_STREAM, 0);
	socklen_t size = sizeof(address);

	if (bind(listener, (void *)&address, size) || listen(listener, 1) ||
	    getsockname(listener, (void *)&address, &size) || connect(fd, (void *)&address, size))
		_exit(1);
	while (send(fd, bytes, sizeof(bytes), MSG_DONTWAIT) > 0)
		;
	setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){ 1, 10 }, sizeof(struct linger));
	return fd;
}

FRAME void f(enum call call)
{
	char byte;

	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 20000 }, { 0, 20000 } }, NULL);
	if (call == SLEEP)
		sleep(10);
	else if (call == OPEN)
		open(fifo, O_RDONLY);
	else if (call == READ && read(empty_pipe[0], &byte, 1) > 0)
		_exit(1);
	else if (call == CLOSE)
		close(lingering_socket());
	else if (call == FUTEX)
		sem_wait(&never_posted);
	setitimer(ITIMER_REAL, &(struct itimerval){}, NULL);
}

FRAME void g(enum call call)
{
	f(call);
	NO_TAIL_CALL();
}

int main(int argc, char **argv)
{
	if (argc != 2 || pipe(empty_pipe) || sem_init(&never_posted, 0, 0))
		return 2;
	fifo = argv[1];
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = interrupt }, NULL);
	for (int i = 0; i < 3 * CALLS; i++)
		g(i % CALLS);
	return 0;
}
