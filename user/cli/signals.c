#include "cli/signals.h"

#include "base/memory.h"

#include <errno.h>
#include <signal.h>
#include <sys/eventfd.h>

/* sudo and timeout can deliver one Ctrl-C twice, so the second must lose nothing. */
#define FATAL_COUNT 3

static volatile sig_atomic_t count;
static int wake_fd = -1;
static void (*volatile last_wish)(void);

static void on_signal(int number)
{
	int saved_errno = errno;

	if (number != SIGCHLD && ++count >= FATAL_COUNT) {
		if (last_wish)
			last_wish();
		signal(number, SIG_DFL);
		raise(number);
	}
	eventfd_write(wake_fd, 1); /* NOLINT(bugprone-signal-handler): only a write */
	errno = saved_errno;
}

int signals__catch(void)
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGHUP, SIGCHLD };
	struct sigaction action = { .sa_handler = on_signal,
				    .sa_flags = SA_RESTART | SA_NOCLDSTOP };
	sigset_t caught;

	sigemptyset(&caught);
	wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		struct sigaction before;

		/* nohup means it; a shell that ignores SIGINT for its background jobs does not. */
		sigaction(numbers[i], NULL, &before);
		if (numbers[i] != SIGHUP || before.sa_handler != SIG_IGN)
			sigaction(numbers[i], &action, NULL);
		sigaddset(&caught, numbers[i]);
	}
	sigprocmask(SIG_UNBLOCK, &caught, NULL); /* a mask is inherited, from any parent */
	return wake_fd;
}

void signals__before_dying(void (*tidy)(void))
{
	last_wish = tidy;
}

unsigned int signals__count(void)
{
	return (unsigned int)count;
}

void signals__drain(void)
{
	eventfd_t ignored;

	eventfd_read(wake_fd, &ignored);
}
