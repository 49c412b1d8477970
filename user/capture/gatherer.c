#include "capture/gatherer.h"

#include "base/units.h"
#include "bpf/accounting.h"
#include "capture/checks/diagnosis.h"
#include "capture/thinning.h"

#include <malloc.h>
#include <sys/epoll.h>

#define HOOKS_END_NS NS_PER_MS /* by then no hook still writes to the side that it chose before */
#define FLIP_EVERY_NS (5 * NS_PER_S)
#define LONGEST_READ_NS (20 * NS_PER_MS)
#define OPEN_WAIT_TRIES 5
#define TIME_IS_UP (-ETIME)

struct gatherer {
	const struct tracer *tracer;
	struct stack_reader *stacks;
	struct ring_buffer *ring;
	struct window *current, *next;
	uint64_t read_until_ns; /* a ring that fills as fast as we read must not hold us for ever */
	uint64_t record_count;
	bool expects_more;

	bool side_waiting; /* the idle count map holds entries */
	uint64_t flipped_ns, aged_ns, counts_at_flip;
	struct thinning thinning;
};

static struct window *window_of(const struct gatherer *gatherer, uint32_t number)
{
	if (number == gatherer->current->number)
		return gatherer->current;
	return number == gatherer->next->number ? gatherer->next : NULL;
}

static void set_account(struct window *window, const struct thread_state *state,
			const struct account *account, const struct wait *open_wait)
{
	uint64_t total_ns = open_wait->blocked_ns + open_wait->runnable_ns;
	struct raw_thread *thread;

	for (int part = 0; part < PART_COUNT; part++)
		total_ns += account->time_ns[part];
	if (!window || !total_ns)
		return;
	thread = window__thread(window, state->serial);
	thread->program = state->program;
	thread->name = state->name;
	thread->account = *account;
	thread->open_wait = *open_wait;
	thread->has_account = true;
}

static void add_thread(struct gatherer *gatherer, const struct thread_state *state)
{
	set_account(window_of(gatherer, state->header.window - 1), state, &state->closed,
		    &state->closed_wait);
	if (state->dead)
		set_account(window_of(gatherer, state->header.window), state, &state->account,
			    &state->wait);
}

static void add_open_wait(struct gatherer *gatherer, const struct window *origin,
			  const struct open_wait_record *record)
{
	struct window *window = window_of(gatherer, record->closed_window);
	struct raw_thread *thread;

	if (!window || !origin)
		return;
	/* The thread's own record beats the iterator's, which lacks the scheduler's frames. */
	thread = window__thread(window, record->serial);
	if (thread->has_open_site && (origin == window || record->site.user_stack == STACK_LOST))
		return;
	thread->open_site = window__site(window, origin, &record->site);
	thread->has_open_site = true;
}

static int on_record(void *context, void *data, size_t size)
{
	const struct record_header *header = data;
	struct gatherer *gatherer = context;
	struct window *window = window_of(gatherer, header->window);

	(void)size;
	if (header->type == RECORD_THREAD)
		add_thread(gatherer, data);
	else if (!gatherer->stacks)
		return 0;
	else if (header->type == RECORD_PROCESS)
		stack_reader__follow(gatherer->stacks, data);
	else if (header->type == RECORD_KERNEL_STACK || header->type == RECORD_USER_STACK)
		stack_reader__add_stack(gatherer->stacks, window, data);
	else if (header->type == RECORD_PAGE)
		stack_reader__add_page(gatherer->stacks, data);
	else if (header->type == RECORD_COPY)
		stack_reader__add_copy(gatherer->stacks, window, data);
	else if (header->type == RECORD_WAKER && window)
		window__define_waker(window, data);
	else if (header->type == RECORD_OPEN_WAIT)
		add_open_wait(gatherer, window, data);

	/* A new program is about to map its libraries. */
	gatherer->expects_more |= header->type == RECORD_PROCESS;
	if (++gatherer->record_count % 64 == 0 && units__monotonic_ns() > gatherer->read_until_ns)
		return TIME_IS_UP;
	return 0;
}

int gatherer__new(const struct tracer *tracer, struct stack_reader *stacks, int epoll_fd,
		  struct gatherer **out, struct error *err)
{
	struct epoll_event wake = { .events = EPOLLIN | EPOLLET };
	struct gatherer *gatherer = memory__new(struct gatherer);
	int fd = bpf_map__fd(tracer->skeleton->maps.ring);

	gatherer->tracer = tracer;
	gatherer->stacks = stacks;
	gatherer->current = window__new(1);
	gatherer->next = window__new(2);
	gatherer->flipped_ns = gatherer->aged_ns = units__monotonic_ns();
	gatherer->thinning = (struct thinning){ tracer->max_stacks / 2, 0, gatherer->aged_ns };
	gatherer->ring = ring_buffer__new(fd, on_record, gatherer, NULL);
	if (!gatherer->ring || epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fd, &wake)) {
		int status = diagnosis__explain("map the ring buffer", -errno, err);

		gatherer__free(gatherer);
		return status;
	}
	*out = gatherer;
	return 0;
}

void gatherer__free(struct gatherer *gatherer)
{
	if (!gatherer)
		return;
	ring_buffer__free(gatherer->ring);
	window__free(gatherer->current);
	window__free(gatherer->next);
	free(gatherer);
}

/* Returns whether it reached the end. */
static bool read_ring_for(struct gatherer *gatherer, uint64_t longest_ns)
{
	gatherer->read_until_ns = units__monotonic_ns() + longest_ns;
	return ring_buffer__consume(gatherer->ring) != TIME_IS_UP;
}

/* Long enough for a full ring, so that all that was sent before the call is read. */
void gatherer__read_ring(void *gatherer)
{
	read_ring_for(gatherer, 5 * NS_PER_S);
}

static void add_count(void *context, const void *key, const void *value)
{
	struct window *window = window_of(context, ((const struct count_key *)key)->window);

	if (window)
		window__add_count(window, key, value);
}

static void bound_memory(struct gatherer *gatherer)
{
	window__age(gatherer->current);
	gatherer->tracer->control->id_epoch++;
	if (gatherer->tracer->settings->budget_ppm &&
	    thinning__apply(&gatherer->thinning, gatherer->current))
		malloc_trim(0);
	gatherer->aged_ns = units__monotonic_ns();
}

static void drain_idle_side(struct gatherer *gatherer)
{
	const struct tracer_bpf *skeleton = gatherer->tracer->skeleton;
	uint64_t since_flip_ns = units__monotonic_ns() - gatherer->flipped_ns;

	if (!gatherer->side_waiting)
		return;
	if (since_flip_ns < HOOKS_END_NS)
		usleep((useconds_t)((HOOKS_END_NS - since_flip_ns) / NS_PER_US));
	gatherer__read_ring(gatherer); /* it defines the stacks that the counts name */
	tracer__read_map(gatherer->tracer->control->count_side ? skeleton->maps.counts_even
							       : skeleton->maps.counts_odd,
			 true, add_count, gatherer);
	gatherer->side_waiting = false;
	if (gatherer->flipped_ns - gatherer->aged_ns >= FLIP_EVERY_NS)
		bound_memory(gatherer);
}

static void flip_sides(struct gatherer *gatherer, uint64_t new_counts)
{
	gatherer->tracer->control->count_side ^= 1;
	gatherer->side_waiting = true;
	gatherer->flipped_ns = units__monotonic_ns();
	gatherer->counts_at_flip = new_counts;
}

bool gatherer__gather(struct gatherer *gatherer)
{
	const struct tracer *tracer = gatherer->tracer;
	uint64_t new_counts;
	uint32_t cost_ns;
	bool filling;

	gatherer->expects_more = false;
	gatherer->expects_more |= !read_ring_for(gatherer, LONGEST_READ_NS);
	if (!gatherer->stacks)
		return gatherer->expects_more;
	cost_ns = stack_reader__copy_cost_ns(gatherer->stacks);
	if (tracer->control->copy_cost_ns != cost_ns)
		tracer->control->copy_cost_ns = cost_ns;

	drain_idle_side(gatherer);
	new_counts = tracer__counters(tracer).values[COUNTER_NEW_COUNTS];
	filling = new_counts - gatherer->counts_at_flip > tracer->max_stacks / 8;
	if (filling || units__monotonic_ns() > gatherer->flipped_ns + FLIP_EVERY_NS)
		flip_sides(gatherer, new_counts);
	return gatherer->expects_more || filling;
}

bool gatherer__has_threads(struct gatherer *gatherer)
{
	int fd = bpf_map__fd(gatherer->tracer->skeleton->maps.threads);
	uint64_t key = gatherer->tracer->control->watched_task;
	struct thread_state state;

	/* A search goes through every empty bucket of the map. */
	if (bpf_map_lookup_elem(fd, &key, &state) == 0)
		return true;
	for (void *from = NULL; bpf_map_get_next_key(fd, from, &key) == 0; from = &key) {
		if (!(key & 1)) {
			gatherer->tracer->control->watched_task = key;
			return true;
		}
	}
	return false;
}

/* A hook may be moving the thread into the next window just as we copy it, so copy twice. */
static void read_thread(void *context, const void *key, const void *value)
{
	struct gatherer *gatherer = context;
	const struct tracer_bpf *skeleton = gatherer->tracer->skeleton;
	int fd = bpf_map__fd(skeleton->maps.threads);
	struct thread_state state = *(const struct thread_state *)value, again;

	if (*(const uint64_t *)key & 1) {
		add_thread(gatherer, &state);
		bpf_map_delete_elem(fd, key);
		return;
	}
	/* If it has gone, its record is in the ring. */
	if (!tracer__follow_seat(skeleton, &state))
		return;
	for (;; state = again) {
		if (bpf_map_lookup_elem(fd, key, &again) || again.serial != state.serial ||
		    !tracer__follow_seat(skeleton, &again))
			return;
		if (again.header.window == state.header.window &&
		    again.header.window != WINDOW_CHANGING)
			break;
	}
	if (state.header.window == gatherer->next->number)
		state = again;
	else if (!state.dead)
		thread__enter_window(&state, gatherer->next->number, gatherer->tracer->control);
	if (state.serial) /* else it is being born */
		add_thread(gatherer, &state);
}

static bool lacks_open_sites(const struct window *window)
{
	table__each(const struct raw_thread, thread, &window->threads) {
		if (!thread->has_open_site &&
		    thread->open_wait.blocked_ns + thread->open_wait.runnable_ns)
			return true;
	}
	return false;
}

int gatherer__close_window(struct gatherer *gatherer, struct window **out, struct error *err)
{
	const struct tracer *tracer = gatherer->tracer;
	int status;

	drain_idle_side(gatherer);
	flip_sides(gatherer, tracer__counters(tracer).values[COUNTER_NEW_COUNTS]);
	gatherer__read_ring(gatherer);
	status = tracer__iterate(tracer->skeleton->progs.ocf_open_waits, gatherer__read_ring,
				 gatherer, err);
	if (status)
		return status;
	tracer__read_map(tracer->skeleton->maps.threads, false, read_thread, gatherer);
	drain_idle_side(gatherer);

	/* A thread that resumed under the iterator's eyes is sending its stack right now. */
	for (int i = 0; i < OPEN_WAIT_TRIES && tracer->settings->wait_stacks &&
			lacks_open_sites(gatherer->current);
	     i++) {
		usleep(HOOKS_END_NS / NS_PER_US);
		gatherer__read_ring(gatherer);
	}
	*out = gatherer->current;
	gatherer->current = gatherer->next;
	gatherer->next = window__new(gatherer->current->number + 1);
	gatherer->thinning.left = 0;
	return 0;
}
