#include "cli/top/terminal.h"

#include "base/memory.h"
#include "cli/signals.h"

#include <curses.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <term.h>
#include <termios.h>

#define ESCAPE_WAIT_MS 50
#define BACKGROUND_PAUSE_US 10000

static const char fallback_terminfo[] =
#include <fallback_terminfo.inc>
	;

static SCREEN *screen;
static int wake_fd = -1, epoll_fd = -1;
static volatile sig_atomic_t drawing, stop_asked;
static struct termios modes_before;
static char farewell[256];

static bool is_in_background(void)
{
	pid_t foreground = tcgetpgrp(STDOUT_FILENO);

	return foreground > 0 && foreground != getpgrp();
}

bool terminal__is_usable(void)
{
	const char *name = getenv("TERM");

	return isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) && !is_in_background() &&
	       !(name && strcmp(name, "dumb") == 0);
}

/* What endwin does, but safe in a signal handler. */
static void restore_abruptly(void)
{
	if (!drawing)
		return;
	drawing = false;
	tcsetattr(STDOUT_FILENO, TCSANOW, &modes_before);
	(void)!write(STDOUT_FILENO, farewell, strlen(farewell));
}

static void on_fatal_signal(int number)
{
	restore_abruptly();
	signal(number, SIG_DFL);
	raise(number);
}

static void on_terminal_signal(int number)
{
	int saved_errno = errno;

	if (number == SIGTSTP)
		stop_asked = true;
	eventfd_write(wake_fd, 1); /* NOLINT(bugprone-signal-handler): only a write */
	errno = saved_errno;
}

static void catch_if_default(int number, void (*handler)(int))
{
	struct sigaction action = { .sa_handler = handler, .sa_flags = SA_RESTART }, before;

	if (sigaction(number, NULL, &before) == 0 && before.sa_handler == SIG_DFL)
		sigaction(number, &action, NULL);
}

/* Before ncurses starts, so that it installs no handlers of its own. */
static void catch_signals(void)
{
	static const int fatal[] = { SIGQUIT, SIGABRT, SIGSEGV, SIGBUS,	 SIGFPE, SIGILL,
				     SIGTRAP, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU };

	for (size_t i = 0; i < ARRAY_SIZE(fatal); i++)
		catch_if_default(fatal[i], on_fatal_signal);
	catch_if_default(SIGWINCH, on_terminal_signal);
	catch_if_default(SIGTSTP, on_terminal_signal);
	signals__before_dying(restore_abruptly);
	atexit(restore_abruptly);
}

static void prepare_farewell(void)
{
	static const char *const names[] = { "sgr0", "cnorm", "rmkx", "rmcup" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const char *code = tigetstr(names[i]);
		size_t used = strlen(farewell);

		/* "$<" asks for a delay, which only ncurses can read. */
		if (code && !strstr(code, "$<"))
			snprintf(farewell + used, sizeof(farewell) - used, "%s", code);
	}
}

/* Terminals differ on these keys, and on whether they heed the request for one spelling. */
static void define_keys(void)
{
	static const struct {
		const char *bytes;
		int key;
	} keys[] = { { "\033[A", KEY_UP },    { "\033[B", KEY_DOWN }, { "\033[C", KEY_RIGHT },
		     { "\033[D", KEY_LEFT },  { "\033[H", KEY_HOME }, { "\033[F", KEY_END },
		     { "\033[1~", KEY_HOME }, { "\033[4~", KEY_END } };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		define_key(keys[i].bytes, keys[i].key);
}

static int watch_input(void)
{
	struct epoll_event readable = { .events = EPOLLIN };

	wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	return epoll_ctl(epoll_fd, EPOLL_CTL_ADD, wake_fd, &readable) ||
	       epoll_ctl(epoll_fd, EPOLL_CTL_ADD, STDIN_FILENO, &readable);
}

static bool terminfo_knows_us(void)
{
	int cause;

	if (setupterm(NULL, STDOUT_FILENO, &cause) != OK)
		return false;
	del_curterm(cur_term);
	return true;
}

int terminal__open(struct error *err)
{
	if (watch_input() || tcgetattr(STDOUT_FILENO, &modes_before))
		return error__from_errno(err, "cannot set up the terminal (--plain needs none)");
	catch_signals();
	if (terminfo_knows_us())
		screen = newterm(NULL, stdout, stdin);
	else if (setenv("TERMINFO", fallback_terminfo, true) == 0)
		screen = newterm("offcpu-flame", stdout, stdin);
	if (!screen)
		return error__set(err, ENOENT,
				  "terminfo does not describe this terminal; set TERM=xterm, or "
				  "use --plain");
	prepare_farewell();
	drawing = true;
	cbreak();
	noecho();
	nonl();
	nodelay(stdscr, TRUE);
	keypad(stdscr, TRUE);
	set_escdelay(ESCAPE_WAIT_MS);
	define_keys();
	curs_set(0);
	return epoll_fd;
}

static void leave(void)
{
	if (drawing)
		endwin();
	drawing = false;
}

void terminal__close(void)
{
	leave();
	if (!screen)
		return;
	delscreen(take_pointer(screen));
	signal(SIGTSTP, SIG_DFL);
}

/* In the background the terminal is another's, but `kill %1` must still get through. */
static void suspend(void)
{
	stop_asked = false;
	leave();
	signal(SIGTSTP, SIG_DFL);
	raise(SIGTSTP);
	while (is_in_background() && !signals__count()) {
		raise(SIGTTOU);
		usleep(BACKGROUND_PAUSE_US);
	}
	catch_if_default(SIGTSTP, on_terminal_signal);
	if (signals__count())
		return;
	drawing = true;
	refresh();
}

static void follow_size(void)
{
	struct winsize size;

	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col)
		resizeterm(size.ws_row, size.ws_col);
	clearok(curscr, TRUE);
}

int terminal__next_key(void)
{
	struct pollfd input = { .fd = STDIN_FILENO };
	eventfd_t count;
	int key;

	if (eventfd_read(wake_fd, &count) == 0) {
		if (stop_asked)
			suspend();
		if (drawing)
			follow_size();
	}
	if (!drawing || poll(&input, 1, 0) > 0)
		return TERMINAL_GONE;
	key = getch();
	return key == ERR ? TERMINAL_NO_KEY : key;
}
