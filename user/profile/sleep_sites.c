#include "profile/sleep_sites.h"

#include "base/text.h"
#include "profile/overview.h"

struct waking {
	struct {
		uint32_t site;
		struct site_waker waker;
	} key;
	uint64_t ns;
};

/* Every wait ends in the scheduler, and starts at the kernel's entry. */
static bool says_nothing(const char *name)
{
	static const char *const prefixes[] = { "schedule",	 "__schedule",	"io_schedule",
						"entry_SYSCALL", "do_syscall_", "x64_sys_call",
						"el0",		 "do_el0_",	"invoke_syscall",
						"ret_from_fork", "__switch_to" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		if (text__starts_with(name, prefixes[i]))
			return true;
	}
	return false;
}

static struct chain kernel_chain(const struct profile *profile, struct stack stack)
{
	struct chain chain = { 0 };
	size_t count = 0;

	for (size_t i = stack.depth; i-- > 0 && count < CHAIN_LENGTH;) {
		const struct frame *frame = profile__frame(profile, stack.frames[i]);

		if (frame->kind == FRAME_KERNEL &&
		    !says_nothing(profile__string(profile, frame->name)))
			chain.names[count++] = frame->name;
	}
	return chain;
}

static struct place find_place(const struct profile *profile, struct stack stack, bool named_only)
{
	struct place place = { 0 };
	bool in_program = false;
	size_t count = 0;

	for (size_t i = stack.depth; i-- > 0 && count < CHAIN_LENGTH;) {
		const struct frame *frame = profile__frame(profile, stack.frames[i]);
		const char *name = profile__string(profile, frame->name);

		if (frame->kind == FRAME_KERNEL || frame->kind == FRAME_MARKER ||
		    strcmp(name, "_start") == 0)
			continue;
		if (frame__is_in_c_library(profile, frame)) {
			if (!in_program && name[0] != '[')
				place.library_call = frame->name;
			continue;
		}
		in_program = true;
		if (!named_only || name[0] != '[')
			place.program.names[count++] = frame->name;
	}
	return place;
}

struct place place__of(const struct profile *profile, uint32_t stack)
{
	struct place place = find_place(profile, profile__stack(profile, stack), true);

	return place.program.names[0] ? place
				      : find_place(profile, profile__stack(profile, stack), false);
}

static void add_sample(struct table *sites, struct table *wakings, const struct profile *profile,
		       const struct sample *sample, enum cause cause)
{
	const struct sample_key *key = &sample->key;
	struct sleep_site wanted = {
		.key = { cause, key->reason, profile->threads.items[key->thread].name, key->syscall,
			 kernel_chain(profile, profile__stack(profile, key->stack)),
			 place__of(profile, key->stack) }
	};
	struct sleep_site *site = table__put(sites, &wanted.key, NULL);
	struct waking ended = { .key.site = (uint32_t)table__number(sites, site) }, *waking;

	site->ns += sample->value;
	site->waits += sample->count;
	if (!key->waker)
		return;
	ended.key.waker = (struct site_waker){ profile->threads.items[key->waker].name,
					       place__of(profile, key->waker_stack) };
	waking = table__put(wakings, &ended.key, NULL);
	waking->ns += sample->value;
	if (waking->ns > site->waker_ns) {
		site->waker = waking->key.waker;
		site->waker_ns = waking->ns;
	}
}

static int by_importance(const void *left, const void *right)
{
	const struct sleep_site *a = left, *b = right;

	if ((a->key.cause == CAUSE_IDLE) != (b->key.cause == CAUSE_IDLE))
		return a->key.cause == CAUSE_IDLE ? 1 : -1;
	return a->ns != b->ns ? COMPARE(b->ns, a->ns) : memcmp(&a->key, &b->key, sizeof(a->key));
}

struct sleep_sites sleep_sites__of(const struct profile *profile, const enum cause *causes)
{
	struct table sites = TABLE_OF(struct sleep_site, key);
	struct table wakings = TABLE_OF(struct waking, key);
	struct sleep_sites sorted = { 0 };

	for (size_t i = 0; i < profile->samples.count; i++) {
		const struct sample *sample = table__at(&profile->samples, i);

		if (sample->value && reason__is_blocked(sample->key.reason))
			add_sample(&sites, &wakings, profile, sample, causes[i]);
	}
	table__each(const struct sleep_site, site, &sites)
		vec__push(&sorted.all, *site);
	vec__sort(&sorted.all, by_importance);
	table__clear(&sites);
	table__clear(&wakings);
	return sorted;
}

const struct sleep_site *sleep_sites__longest(const struct sleep_sites *sites, enum cause cause)
{
	vec__each(site, &sites->all) {
		if (site->key.cause == cause)
			return site;
	}
	return NULL;
}
