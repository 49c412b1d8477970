#include "profile/profile.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void thread_account__add(struct thread_account *sum, const struct thread_account *account)
{
	sum->running_ns += account->running_ns;
	sum->runnable_ns += account->runnable_ns;
	sum->blocked_ns += account->blocked_ns;
	sum->iowait_ns += account->iowait_ns;
	sum->throttled_ns += account->throttled_ns;
	sum->switches += account->switches;
}

struct profile *profile__new(enum profile_mode mode)
{
	struct profile *profile = memory__new(struct profile);

	profile->mode = mode;
	profile->frames = (struct table){ .key_size = sizeof(struct frame),
					  .entry_size = sizeof(struct frame) };
	profile->samples = TABLE_OF(struct sample, key);
	profile->metrics = TABLE_OF(struct metric, key);
	profile__add_string(profile, "");
	profile__add_stack(profile, NULL, 0);
	vec__push(&profile->threads, { 0 });
	vec__push(&profile->latencies, { { 0 } });
	return profile;
}

void profile__free(struct profile *profile)
{
	if (!profile)
		return;
	interner__clear(&profile->strings);
	interner__clear(&profile->stacks);
	table__clear(&profile->frames);
	table__clear(&profile->samples);
	table__clear(&profile->metrics);
	vec__free(&profile->threads);
	vec__free(&profile->latencies);
	vec__free(&profile->notes);
	free(profile);
}

uint32_t profile__add_bytes(struct profile *profile, const char *text, size_t length)
{
	return interner__put(&profile->strings, text, length);
}

uint32_t profile__add_string(struct profile *profile, const char *text)
{
	return profile__add_bytes(profile, text, strlen(text));
}

uint32_t profile__add_frame(struct profile *profile, const struct frame *frame)
{
	return (uint32_t)table__number(&profile->frames, table__put(&profile->frames, frame, NULL));
}

uint32_t profile__add_named_frame(struct profile *profile, const char *name, enum frame_kind kind)
{
	struct frame frame = { .name = profile__add_string(profile, name), .kind = kind };

	return profile__add_frame(profile, &frame);
}

uint32_t profile__add_stack(struct profile *profile, const uint32_t *frames, size_t depth)
{
	return interner__put(&profile->stacks, frames, depth * sizeof(*frames));
}

uint32_t profile__add_thread(struct profile *profile, const struct thread *thread)
{
	vec__push(&profile->threads, *thread);
	return (uint32_t)profile->threads.count - 1;
}

void profile__add_note(struct profile *profile, const char *format, ...)
{
	char text[1024];
	uint32_t note;
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	note = profile__add_string(profile, text);
	vec__each(known, &profile->notes) {
		if (*known == note)
			return;
	}
	vec__push(&profile->notes, note);
}

struct sample *profile__sample(struct profile *profile, const struct sample_key *key)
{
	return table__put(&profile->samples, key, NULL);
}

void profile__keep_samples(struct profile *profile,
			   bool (*keep)(const struct sample *sample, void *context), void *context)
{
	struct table kept = TABLE_OF(struct sample, key);

	table__each(const struct sample, sample, &profile->samples) {
		if (keep(sample, context))
			*(struct sample *)table__put(&kept, &sample->key, NULL) = *sample;
	}
	table__clear(&profile->samples);
	profile->samples = kept;
}

struct latency_histogram *profile__latency(struct profile *profile, struct sample *sample)
{
	if (!sample->latency) {
		sample->latency = (uint32_t)profile->latencies.count;
		vec__push(&profile->latencies, { { 0 } });
	}
	return &profile->latencies.items[sample->latency];
}

uint64_t *profile__metric(struct profile *profile, const char *group, const char *item,
			  const char *field)
{
	struct metric wanted = { .key = { profile__add_string(profile, group),
					  profile__add_string(profile, item),
					  profile__add_string(profile, field) } };
	struct metric *metric = table__put(&profile->metrics, &wanted.key, NULL);

	return &metric->value;
}

const uint64_t *profile__find_metric(const struct profile *profile, const char *group,
				     const char *item, const char *field)
{
	table__each(const struct metric, metric, &profile->metrics) {
		if (strcmp(profile__string(profile, metric->key.group), group) == 0 &&
		    strcmp(profile__string(profile, metric->key.item), item) == 0 &&
		    strcmp(profile__string(profile, metric->key.field), field) == 0)
			return &metric->value;
	}
	return NULL;
}
