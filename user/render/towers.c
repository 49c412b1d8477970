#include "render/towers.h"

#include "profile/weight.h"

#include <string.h>

struct ranked_box {
	struct box box;
	uint32_t number;
};

const struct box towers_root_box = { .label = "all", .kind = BOX_THREAD };

/* A path has vanished only if none of its samples is left, so a difference merges them first. */
static struct tower *put_tower(struct towers *towers, struct interner *merged,
			       const struct sample *sample)
{
	struct stack path = paths__of(towers->paths, sample);
	size_t bytes = path.depth * sizeof(*path.frames);

	if (towers->profile->differential) {
		size_t known = interner__put(merged, path.frames, bytes);

		if (known < towers->all.count)
			return &towers->all.items[known];
	}
	vec__push(&towers->all, { .start = towers->cells.count,
				  .depth = path.depth,
				  .reason = sample->key.reason,
				  .sample = sample });
	vec__reserve(&towers->cells, path.depth);
	memcpy(towers->cells.items + towers->cells.count, path.frames, bytes);
	towers->cells.count += path.depth;
	return &towers->all.items[towers->all.count - 1];
}

static void add_samples(struct towers *towers)
{
	struct interner merged = { 0 };

	table__each(const struct sample, sample, &towers->profile->samples) {
		uint64_t weight = weight__of(towers->profile, sample);
		struct tower *tower;

		if (!weight && !sample->before)
			continue;
		tower = put_tower(towers, &merged, sample);
		tower->value += weight;
		tower->before += sample->before;
		towers->total += weight;
		towers->total_before += sample->before;
	}
	interner__clear(&merged);
}

static int compare_boxes(const void *left, const void *right)
{
	const struct ranked_box *a = left, *b = right;
	int order = strcmp(a->box.label, b->box.label);

	return order ? order : COMPARE(a->number, b->number);
}

/* Renumbers the boxes in the order of their labels, so that sorting towers compares no strings. */
static void rank_boxes(struct towers *towers)
{
	size_t count = paths__box_count(towers->paths);
	__autofree struct ranked_box *ranked = memory__zeroed(count + 1, sizeof(*ranked));
	__autofree uint32_t *ranks = memory__zeroed(count + 1, sizeof(*ranks));

	for (uint32_t i = 0; i < count; i++)
		ranked[i] = (struct ranked_box){ *paths__box(towers->paths, i), i };
	qsort(ranked, count, sizeof(*ranked), compare_boxes);
	for (uint32_t i = 0; i < count; i++) {
		ranks[ranked[i].number] = i;
		vec__push(&towers->boxes, ranked[i].box);
	}
	vec__each(cell, &towers->cells)
		*cell = ranks[*cell];
}

struct towers *towers__new(const struct profile *profile, const struct path_opts *opts)
{
	struct towers *towers = memory__new(struct towers);

	towers->profile = profile;
	towers->paths = paths__new(profile, opts);
	add_samples(towers);
	rank_boxes(towers);
	if (profile->differential)
		vec__push(&towers->boxes, { .label = "[vanished]", .kind = BOX_SEPARATOR });
	return towers;
}

void towers__free(struct towers *towers)
{
	if (!towers)
		return;
	vec__free(&towers->all);
	vec__free(&towers->cells);
	vec__free(&towers->boxes);
	paths__free(towers->paths);
	free(towers);
}

void towers__reverse(struct towers *towers)
{
	vec__each(tower, &towers->all) {
		uint32_t *cells = towers->cells.items + tower->start;

		for (uint32_t i = 0; i < tower->depth / 2; i++) {
			uint32_t cell = cells[i];

			cells[i] = cells[tower->depth - 1 - i];
			cells[tower->depth - 1 - i] = cell;
		}
	}
}

void towers__add_vanished(struct towers *towers)
{
	for (size_t i = 0, count = towers->all.count; i < count; i++) {
		const struct tower old = towers->all.items[i];
		struct tower copy = old;

		if (old.value)
			continue;
		copy.start = towers->cells.count;
		copy.depth++;
		vec__push(&towers->all, copy);
		vec__push(&towers->cells, towers->boxes.count - 1);
		for (uint32_t level = 0; level < old.depth; level++)
			vec__push(&towers->cells, towers->cells.items[old.start + level]);
	}
}
