#include "capture/teacher.h"

#include "capture/checks/diagnosis.h"

#include <string.h>
#include <sys/mman.h>

#define RULES_BYTES (RULE_SLOTS * sizeof(struct rule_slot))
#define ROWS_BYTES (RULE_ROWS * sizeof(struct rule_row))
#define CACHE_BYTES (RULE_CACHE_SLOTS * sizeof(uint64_t))
#define WALKS_END_US 2000
#define LARGE_FILE_BYTES (16 << 20)
#define CHUNKS_TOGETHER 4

struct taught {
	uint64_t key;
};

/* With `start` 0. Its number in the table is its slot. */
struct known_rule {
	struct unwind_rule rule;
};

struct teacher {
	const struct tracer *tracer;
	struct modules *modules;
	struct rule_slot *rules;
	uint64_t *cache;
	struct rule_row *rows;
	uint32_t used_rows;
	struct table chunks, known_rules;
};

static void *map_array(const struct bpf_map *map, size_t bytes)
{
	void *array = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, bpf_map__fd(map), 0);

	return array == MAP_FAILED ? NULL : array;
}

int teacher__new(const struct tracer *tracer, struct modules *modules, struct teacher **out,
		 struct error *err)
{
	struct teacher *teacher = memory__new(struct teacher);

	teacher->tracer = tracer;
	teacher->modules = modules;
	teacher->chunks = TABLE_OF(struct taught, key);
	teacher->rules = map_array(tracer->skeleton->maps.rules, RULES_BYTES);
	teacher->known_rules = TABLE_OF(struct known_rule, rule);
	teacher->rows = map_array(tracer->skeleton->maps.rule_rows, ROWS_BYTES);
	teacher->cache = map_array(tracer->skeleton->maps.rule_cache, CACHE_BYTES);
	if (!teacher->rules || !teacher->rows || !teacher->cache) {
		int status = diagnosis__explain("map the unwind rules", -errno, err);

		teacher__free(teacher);
		return status;
	}
	*out = teacher;
	return 0;
}

void teacher__free(struct teacher *teacher)
{
	if (!teacher)
		return;
	if (teacher->rules)
		munmap(teacher->rules, RULES_BYTES);
	if (teacher->rows)
		munmap(teacher->rows, ROWS_BYTES);
	if (teacher->cache)
		munmap(teacher->cache, CACHE_BYTES);
	table__clear(&teacher->chunks);
	table__clear(&teacher->known_rules);
	free(teacher);
}

static void ignore_entry(void *context, const void *key, const void *value)
{
	(void)context;
	(void)key;
	(void)value;
}

void teacher__introduce(struct teacher *teacher, uint64_t file_key,
			const struct code_location *location)
{
	const struct bpf_map *files = teacher->tracer->skeleton->maps.files;
	const struct module *module = modules__at(teacher->modules, location->owner);

	/* A file that was gone may yet be opened through a process that lives longer. */
	if (location->kind == CODE_UNREADABLE && module->failure == ENOENT)
		return;
	if (bpf_map_update_elem(bpf_map__fd(files), &file_key, &location->owner, BPF_ANY) == -E2BIG)
		tracer__read_map(files, true, ignore_entry, NULL);
}

static void forget_if_unused(void *context, const void *key, const void *value)
{
	const struct teacher *teacher = context;

	if (modules__at(teacher->modules, *(const uint32_t *)value)->age >= MODULE_UNUSED_AGE)
		bpf_map_delete_elem(bpf_map__fd(teacher->tracer->skeleton->maps.files), key);
}

void teacher__forget_unused_files(struct teacher *teacher)
{
	tracer__read_map(teacher->tracer->skeleton->maps.files, false, forget_if_unused, teacher);
}

/* Starts afresh when the maps are full. The pauses let walks that hold an old rule end. */
static void forget_all(struct teacher *teacher)
{
	tracer__read_map(teacher->tracer->skeleton->maps.chunks, true, ignore_entry, NULL);
	usleep(WALKS_END_US);
	memset(teacher->cache, 0, CACHE_BYTES);
	usleep(WALKS_END_US);
	table__clear(&teacher->chunks);
	table__clear(&teacher->known_rules);
	teacher->used_rows = 0;
}

static struct rule_row row_of(struct teacher *teacher, struct unwind_rule rule)
{
	struct rule_row row = { .start = rule.start };
	const struct known_rule *known;
	bool added;

	rule.start = 0;
	known = table__put(&teacher->known_rules, &rule, &added);
	row.rule = table__number(&teacher->known_rules, known);
	if (added)
		teacher->rules[row.rule].rule = rule;
	return row;
}

static void load(struct teacher *teacher, uint64_t key, const struct unwind_rule *rules,
		 size_t count)
{
	const struct bpf_map *chunks = teacher->tracer->skeleton->maps.chunks;
	struct rule_range range;

	if (teacher->used_rows + count > RULE_ROWS ||
	    teacher->known_rules.count + count > RULE_SLOTS ||
	    teacher->chunks.count == bpf_map__max_entries(chunks))
		forget_all(teacher);
	range = (struct rule_range){ teacher->used_rows, (uint32_t)count };
	for (size_t i = 0; i < count; i++)
		teacher->rows[teacher->used_rows++] = row_of(teacher, rules[i]);
	if (bpf_map_update_elem(bpf_map__fd(chunks), &key, &range, BPF_ANY) == 0)
		table__put(&teacher->chunks, &key, NULL);
}

static void teach_chunk(struct teacher *teacher, const struct code_location *location,
			uint64_t chunk)
{
	static const struct unwind_rule stuck = { .kind = UNWIND_STUCK };
	uint64_t key = (uint64_t)location->owner << (FRAME_OFFSET_BITS - UNWIND_CHUNK_BITS) | chunk;
	__autofree struct unwind_rule *rules = NULL;
	size_t count;

	if (table__find(&teacher->chunks, &key))
		return;
	if (location->kind == CODE_UNREADABLE) {
		load(teacher, key, &stuck, 1);
		return;
	}
	count = unwind_table__rules(location->table, chunk, &rules);
	load(teacher, key, rules, count);
}

/* In a large file, code that runs tends to have neighbours that soon will. */
void teacher__teach(struct teacher *teacher, const struct code_location *location)
{
	uint64_t chunk = (location->offset & FRAME_OFFSET_MASK) >> UNWIND_CHUNK_BITS;

	if (location->kind == CODE_JIT || location->kind == CODE_NONE)
		return;
	teach_chunk(teacher, location, chunk);
	if (location->kind != CODE_FILE ||
	    elf_file__size(modules__at(teacher->modules, location->owner)->file) < LARGE_FILE_BYTES)
		return;
	for (uint64_t i = 1; i < CHUNKS_TOGETHER; i++)
		teach_chunk(teacher, location, chunk ^ i);
}
