#include "capture/window/thinning.h"

#include <stdlib.h>
#include <string.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define ROOM 400
#define CALLERS 4
#define LEAVES 10
#define WAIT_NS 20000ULL

struct call_path {
	uint64_t leaf, middle, caller;
};

static uint64_t define(struct window *window, struct call_path path)
{
	__autofree struct raw_stack *stack = memory__zeroed(1, sizeof(*stack) + sizeof(path));
	uint64_t id = STACK_DEFINED | path.middle << 16 | path.leaf << 8 | path.caller << 1;

	memcpy(stack->frames, &path, sizeof(path));
	window__define(window, id, raw_stacks__add(window__stacks(window), stack, 3));
	return id;
}

static void add(struct window *window, struct count_key key, uint64_t ns)
{
	window__add_count(window, &key, &(struct count_value){ ns, 0, COUNT_ONE, 0 });
}

static struct count_key preempted(uint64_t serial, uint64_t stack_id, uint16_t bucket)
{
	return (struct count_key){ serial, { stack_id }, 0, 1, STATE_PREEMPTED, bucket };
}

static struct call_path path_at(const struct window *window, uint32_t number)
{
	struct call_path path;
	size_t depth;

	memcpy(&path, raw_stacks__at(window__stacks(window), number, &depth)->frames, sizeof(path));
	assert_int_equal(depth, 3);
	return path;
}

static uint64_t weight_ns(const struct raw_sample *sample)
{
	return sample->value.measured_ns + sample->value.estimated_ns;
}

/* Two threads at places never seen before; a wait at leaf N takes N + 1 times WAIT_NS. */
static void add_new_paths(struct window *window, uint64_t first, uint64_t count)
{
	for (uint64_t i = first; i < first + count; i++) {
		struct call_path path = { i % LEAVES, i, i / LEAVES % CALLERS };

		add(window, preempted(1 + i % 2, define(window, path), 4),
		    (path.leaf + 1) * WAIT_NS);
	}
	window__age(window);
}

static void memory_is_bounded_and_totals_and_shares_hold(void **state)
{
	__cleanup(window__free_at) struct window *window = window__new(1);
	struct thinning thinning = { ROOM, 0, 1 };
	uint64_t by_thread[3] = { 0 }, by_caller[CALLERS] = { 0 }, count = 0;

	(void)state;
	for (uint64_t round = 0; round < 100; round++) {
		add_new_paths(window, round * 200, 200);
		thinning__apply(&thinning, window);
		assert_in_range(window__samples(window)->count, 1, ROOM);
		assert_in_range(raw_stacks__count(window__stacks(window)), 1, ROOM + 3 * 200);
	}
	table__each(const struct raw_sample, sample, window__samples(window)) {
		by_thread[sample->key.serial] += weight_ns(sample);
		by_caller[path_at(window, sample->key.site.user).caller] += weight_ns(sample);
		count += sample->value.count;
	}
	assert_int_equal(count, 20000 * COUNT_ONE);
	assert_int_equal(by_thread[1], WAIT_NS * 2000 * (1 + 3 + 5 + 7 + 9));
	assert_int_equal(by_thread[2], WAIT_NS * 2000 * (2 + 4 + 6 + 8 + 10));
	for (int caller = 0; caller < CALLERS; caller++)
		assert_in_range(by_caller[caller] * 100 / (by_thread[1] + by_thread[2]), 23, 26);
}

static void no_leaf_gains_on_average(void **state)
{
	uint64_t by_leaf[LEAVES] = { 0 };

	(void)state;
	for (uint64_t seed = 0; seed < 100; seed++) {
		__cleanup(window__free_at) struct window *window = window__new(1);

		add_new_paths(window, 0, 2000);
		assert_true(thinning__apply(&(struct thinning){ ROOM, 0, seed }, window));
		table__each(const struct raw_sample, sample, window__samples(window))
			by_leaf[path_at(window, sample->key.site.user).leaf] += weight_ns(sample);
	}
	for (uint64_t leaf = 0; leaf < LEAVES; leaf++)
		assert_in_range(by_leaf[leaf] / (WAIT_NS * 200 * (leaf + 1)), 90, 110);
}

static void draws_merge_only_within_a_catch_all_site(void **state)
{
	__cleanup(window__free_at) struct window *window = window__new(1);
	uint64_t ns[3] = { 0 }, count[3] = { 0 };

	(void)state;
	for (uint64_t i = 0; i < 3000; i++) {
		struct count_key key =
			preempted(1, define(window, (struct call_path){ 1, i, 0 }), 4);

		key.wait_site = i % 3;
		key.site.syscall = key.wait_site == 2 ? 0 : -1;
		add(window, key, WAIT_NS);
	}
	assert_true(thinning__apply(&(struct thinning){ ROOM, 0, 1 }, window));
	table__each(const struct raw_sample, sample, window__samples(window)) {
		ns[sample->key.wait_site] += weight_ns(sample);
		count[sample->key.wait_site]++;
	}
	for (int wait_site = 0; wait_site < 3; wait_site++)
		assert_int_equal(ns[wait_site], 1000 * WAIT_NS);
	assert_in_range(count[0] + count[1], 2, ROOM);
	assert_int_equal(count[2], 1000);
}

static void blocks_outliers_heavy_places_and_live_ids_stay(void **state)
{
	__cleanup(window__free_at) struct window *window = window__new(1);
	struct count_key blocked = preempted(1, 0, 4);
	struct waker_record waker = { .id = 77 };
	size_t seen = 0;

	(void)state;
	add_new_paths(window, 0, 2000);
	window__age(window);
	blocked.cpu_state = STATE_BLOCKED;
	blocked.waker = waker.id;
	blocked.site.user_stack = define(window, (struct call_path){ 20, 0, 0 });
	waker.site.user_stack = define(window, (struct call_path){ 21, 0, 0 });
	window__define_waker(window, &waker);
	add(window, blocked, 1);
	add(window, preempted(1, define(window, (struct call_path){ 22, 0, 0 }), 9), 2);
	add(window, preempted(1, define(window, (struct call_path){ 23, 0, 0 }), 4),
	    1000 * WAIT_NS);
	window__thread(window, 1)->open_site = window__site(window, window, &waker.site);
	assert_true(thinning__apply(&(struct thinning){ ROOM, 0, 1 }, window));
	add(window, blocked, 4);

	table__each(const struct raw_sample, sample, window__samples(window)) {
		static const uint64_t expected_ns[] = { 5, 0, 2, 1000 * WAIT_NS };
		uint64_t leaf = path_at(window, sample->key.site.user).leaf;

		if (leaf < 20)
			continue;
		assert_int_equal(sample->value.measured_ns, expected_ns[leaf - 20]);
		assert_int_equal(sample->value.estimated_ns, 0);
		assert_int_equal(sample->key.waker, leaf == 20);
		seen++;
	}
	assert_int_equal(seen, 3);
	assert_int_equal(path_at(window, window__waker(window, 1)->site.user).leaf, 21);
	assert_int_equal(path_at(window, window__thread(window, 1)->open_site.user).leaf, 21);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(memory_is_bounded_and_totals_and_shares_hold),
		cmocka_unit_test(no_leaf_gains_on_average),
		cmocka_unit_test(draws_merge_only_within_a_catch_all_site),
		cmocka_unit_test(blocks_outliers_heavy_places_and_live_ids_stay),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
