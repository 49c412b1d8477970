/*
 * Usage: stack_shapes SHAPE once|wait|spin [NUMBER]
 * Builds a stack of a known shape, with leaf() on top. `once` returns at once. The others print
 * a line; `wait` then blocks until its input ends, and naps from then on.
 */
#define _GNU_SOURCE
#include <alloca.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#ifdef __clang__
#define FRAME __attribute__((noinline))
#else
#define FRAME __attribute__((noipa))
#endif
#define USE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")
#define NO_TAIL_CALL() __asm__ volatile("" : : : "memory")

static const char *action;
static volatile int number = 200;
static char other_stack[256 * 1024] __attribute__((aligned(16)));

FRAME void block(void)
{
	char byte;

	while (read(0, &byte, 1) > 0)
		;
}

FRAME void nap(void)
{
	nanosleep(&(struct timespec){ .tv_nsec = 100 * 1000 * 1000 }, NULL);
	NO_TAIL_CALL();
}

FRAME void spin(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	NO_TAIL_CALL();
}

FRAME void leaf(void)
{
	if (strcmp(action, "once") == 0) {
		/* In the vDSO too, but without the retry loop that single steps would never leave.
		 */
		clock_getres(CLOCK_MONOTONIC, &(struct timespec){});
		NO_TAIL_CALL();
		return;
	}
	if (write(1, "ready\n", 6) != 6)
		exit(1);
	while (strcmp(action, "spin") == 0)
		spin();
	for (block();;)
		nap();
}

FRAME void inner(void)
{
	leaf();
	NO_TAIL_CALL();
}

FRAME void plain(void)
{
	inner();
	NO_TAIL_CALL();
}

FRAME void with_alloca(void)
{
	char *bytes = alloca(number);

	USE(bytes);
	inner();
	USE(bytes);
}

FRAME void realigned(void)
{
	_Alignas(128) char bytes[200];

	USE(bytes);
	inner();
	USE(bytes);
}

/* On x86, gcc can describe this frame only by a DWARF expression. */
FRAME void realigned_alloca(void)
{
	_Alignas(128) char bytes[200];
	char *more = alloca(number);

	USE(bytes);
	USE(more);
	inner();
	USE(bytes);
}

FRAME void large_frame(void)
{
	char bytes[40000];

	USE(bytes);
	inner();
	USE(bytes);
}

FRAME void recurse(int depth)
{
	char bytes[1000];

	USE(bytes);
	if (depth > 1)
		recurse(depth - 1);
	else
		inner();
	USE(bytes);
}

FRAME void deep(void)
{
	recurse(number);
	NO_TAIL_CALL();
}

FRAME __attribute__((noreturn)) void never_returns(void)
{
	inner();
	exit(0);
}

FRAME void ends_with_call(void)
{
	never_returns();
}

FRAME int compare(const void *a, const void *b)
{
	inner();
	return *(const int *)a - *(const int *)b;
}

FRAME void called_back(void)
{
	int values[] = { 3, 1, 2 };

	qsort(values, 3, sizeof(*values), compare);
	USE(values);
}

FRAME void handler(int signal_number)
{
	inner();
	USE(signal_number);
}

FRAME void signalled(void)
{
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handler, .sa_flags = SA_ONSTACK },
		  NULL);
	kill(getpid(), SIGUSR1);
	NO_TAIL_CALL();
}

FRAME void on_signal_stack(void)
{
	sigaltstack(&(stack_t){ .ss_sp = other_stack, .ss_size = sizeof(other_stack) }, NULL);
	signalled();
	NO_TAIL_CALL();
}

/* The fault is at the first instruction, so the byte before it is another function's. */
#ifdef __aarch64__
#define UNDEFINED_INSTRUCTION ".inst 0"
#else
#define UNDEFINED_INSTRUCTION "ud2"
#endif
void faults_at_start(void);
__asm__(".pushsection .text; .p2align 2; .globl faults_at_start; .type faults_at_start, %function;"
	"faults_at_start: .cfi_startproc;" UNDEFINED_INSTRUCTION "; .cfi_endproc;"
	".size faults_at_start, . - faults_at_start; .popsection");

FRAME void faulted(void)
{
	signal(SIGILL, handler);
	faults_at_start();
	NO_TAIL_CALL();
}

FRAME void *thread_main(void *unused)
{
	inner();
	NO_TAIL_CALL();
	return unused;
}

FRAME void in_thread(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, thread_main, NULL);
	pthread_join(thread, NULL);
	NO_TAIL_CALL();
}

FRAME int clone_main(void *unused)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	inner();
	NO_TAIL_CALL();
	return unused != NULL;
}

/* As in posix_spawn, the parent waits inside the clone system call. */
FRAME void cloned(void)
{
	clone(clone_main, other_stack + sizeof(other_stack), CLONE_VM | CLONE_VFORK, NULL);
	NO_TAIL_CALL();
}

FRAME void vforked(void)
{
	if (vfork() == 0)
		_exit(clone_main(NULL));
	NO_TAIL_CALL();
}

#ifdef __GLIBC__
FRAME void in_context(void)
{
	static ucontext_t context, back;

	getcontext(&context);
	context.uc_stack = (stack_t){ .ss_sp = other_stack, .ss_size = sizeof(other_stack) };
	context.uc_link = &back;
	makecontext(&context, plain, 0);
	swapcontext(&back, &context);
	NO_TAIL_CALL();
}
#endif

#define SHAPE(function)                                                                            \
	{                                                                                          \
#function, function                                                                \
	}

static const struct {
	const char *name;
	void (*build)(void);
} shapes[] = {
	SHAPE(plain),	       SHAPE(with_alloca),
	SHAPE(realigned),      SHAPE(realigned_alloca),
	SHAPE(large_frame),    SHAPE(deep),
	SHAPE(ends_with_call), SHAPE(called_back),
	SHAPE(signalled),      SHAPE(on_signal_stack),
	SHAPE(faulted),	       SHAPE(in_thread),
	SHAPE(cloned),	       SHAPE(vforked),
#ifdef __GLIBC__
	SHAPE(in_context),
#endif
};

/* SHAPE may be several names, separated by commas. */
int main(int argc, char **argv)
{
	if (argc < 3)
		return 2;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	action = argv[2];
	if (argc > 3)
		number = atoi(argv[3]);
	for (char *name = strtok(argv[1], ","); name; name = strtok(NULL, ","))
		for (size_t i = 0; i < sizeof(shapes) / sizeof(*shapes); i++)
			if (strcmp(name, shapes[i].name) == 0)
				shapes[i].build();
	return 0;
}
