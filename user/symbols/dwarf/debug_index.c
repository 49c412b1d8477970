/* Three levels, each built at first use: the file's units, a unit's functions, their inlines. */
#include "symbols/dwarf/debug_index.h"

#include "base/table.h"
#include "symbols/dwarf/debug_lines.h"
#include "symbols/dwarf/debug_names.h"
#include "symbols/dwarf/debug_ranges.h"

#include <dwarf.h>
#include <sys/param.h>

struct unit_index {
	bool has_ranges, has_functions;
	struct debug_ranges functions;
	struct debug_lines *lines;
};

struct function_index {
	uint64_t offset;
	bool damaged;
	struct debug_ranges inlines; /* in the order of the entries, so outer before inner */
};

struct debug_index {
	struct debug_data *data;
	struct debug_names *names;
	struct debug_ranges unit_ranges;
	bool has_all_units;
	struct unit_index *units; /* parallel to data->units */
	struct table functions;
};

static struct unit_index *index_of(struct debug_index *index, const struct debug_unit *unit)
{
	return &index->units[unit - index->data->units.items];
}

static void add_arange_set(struct debug_index *index, struct cursor set, uint64_t start,
			   uint8_t offset_size)
{
	struct debug_unit *unit;
	uint64_t size;

	cursor__skip(&set, 2); /* version */
	unit = debug_data__unit_at(index->data, cursor__number(&set, offset_size));
	cursor__skip(&set, 2); /* the sizes of an address and of a segment */
	if (!unit || set.failed)
		return;
	size = unit->format.address_size;
	cursor__skip(&set, roundup(set.at - start, 2 * size) - (set.at - start));
	while (cursor__has_more(&set)) {
		struct debug_range range = { .range.start = cursor__number(&set, size),
					     .owner = unit->root };

		range.range.end = range.range.start + cursor__number(&set, size);
		debug_ranges__add(&index->unit_ranges, index->data, range);
	}
	index_of(index, unit)->has_ranges = true;
}

static void add_aranges(struct debug_index *index)
{
	struct cursor sets =
		elf_view__cursor(debug_data__section(index->data, DEBUG_ARANGES), 0, UINT64_MAX);

	while (cursor__has_more(&sets)) {
		uint8_t offset_size;
		uint64_t start = sets.at, length = cursor__dwarf_length(&sets, &offset_size);

		add_arange_set(index, cursor__split(&sets, length), start, offset_size);
	}
	vec__sort(&index->unit_ranges.all, compare_starts);
}

/* clang and Go write no .debug_aranges. */
static void add_remaining_units(struct debug_index *index)
{
	struct debug_entry root;

	vec__each(unit, &index->data->units) {
		debug_data__refresh(index->data);
		if (!index_of(index, unit)->has_ranges &&
		    debug_entry__read(&root, unit, unit->root))
			debug_ranges__add_entry(&index->unit_ranges, &root);
	}
	vec__sort(&index->unit_ranges.all, compare_starts);
	index->has_all_units = true;
}

struct debug_index *debug_index__new(struct elf_file *file, struct elf_file *alt)
{
	struct debug_index *index = memory__new(struct debug_index);

	index->data = debug_data__new(file, alt);
	index->names = debug_names__new();
	index->units = memory__zeroed(index->data->units.count + 1, sizeof(*index->units));
	index->functions = TABLE_OF(struct function_index, offset);
	add_aranges(index);
	return index;
}

void debug_index__free(struct debug_index *index)
{
	if (!index)
		return;
	for (size_t i = 0; i < index->data->units.count; i++) {
		vec__free(&index->units[i].functions.all);
		debug_lines__free(index->units[i].lines);
	}
	table__each(struct function_index, function, &index->functions)
		vec__free(&function->inlines.all);
	table__clear(&index->functions);
	vec__free(&index->unit_ranges.all);
	debug_names__free(index->names);
	debug_data__free(index->data);
	free(index->units);
	free(index);
}

static struct debug_unit *find_unit(struct debug_index *index, uint64_t address)
{
	const struct debug_range *range = debug_ranges__find(&index->unit_ranges, address);

	if (!range && !index->has_all_units) {
		add_remaining_units(index);
		range = debug_ranges__find(&index->unit_ranges, address);
	}
	return range ? debug_data__unit_at(index->data, range->owner) : NULL;
}

static bool is_type(uint32_t tag)
{
	return tag == DW_TAG_structure_type || tag == DW_TAG_class_type ||
	       tag == DW_TAG_union_type || tag == DW_TAG_enumeration_type;
}

/*
 * Types are most of a unit, and the only code inside them is that of lambdas and local classes.
 * So a quick pass skips those that lie outside any function.
 */
static void add_functions(struct debug_ranges *functions, struct debug_unit *unit)
{
	struct debug_entry entry;
	uint64_t function_end = 0;

	for (uint64_t at = unit->root; debug_entry__read(&entry, unit, at);) {
		uint64_t end = debug_entry__stated_end(&entry);

		if (entry.tag == DW_TAG_subprogram) {
			debug_ranges__add_entry(functions, &entry);
			function_end = MAX(function_end, end ? end : debug_entry__end(&entry));
		}
		at = is_type(entry.tag) && end && at >= function_end ? end : entry.next;
	}
	vec__sort(&functions->all, compare_starts);
}

static bool add_inlines(struct debug_ranges *inlines, const struct debug_entry *function)
{
	struct debug_entry entry;
	uint64_t at = function->next;

	for (size_t depth = function->has_children; depth;) {
		if (!debug_entry__read(&entry, function->unit, at))
			return false;
		if (entry.tag == DW_TAG_subprogram || is_type(entry.tag)) {
			at = debug_entry__end(&entry);
			continue;
		}
		if (entry.tag == DW_TAG_inlined_subroutine &&
		    !debug_ranges__add_entry(inlines, &entry))
			return false;
		depth += entry.has_children;
		depth -= !entry.tag;
		at = entry.next;
	}
	return true;
}

static bool find_function(struct debug_index *index, struct debug_unit *unit, uint64_t address,
			  struct debug_entry *function)
{
	struct unit_index *known = index_of(index, unit);
	const struct debug_range *range;

	if (!known->has_functions)
		add_functions(&known->functions, unit);
	known->has_functions = true;
	range = debug_ranges__find(&known->functions, address);
	return range && debug_entry__read(function, unit, range->owner);
}

static bool append_inlines(struct debug_index *index, const struct debug_entry *function,
			   uint64_t address, const struct debug_lines *lines,
			   struct source_frames *frames)
{
	bool added;
	struct function_index *known = table__put(&index->functions, &function->offset, &added);
	struct debug_entry entry = { 0 };

	if (added)
		known->damaged = !add_inlines(&known->inlines, function);
	if (known->damaged)
		return false;
	vec__each(range, &known->inlines.all) {
		struct source_frame *caller = &frames->items[frames->count - 1];

		if (!address_range__holds(range->range, address) || range->owner == entry.offset)
			continue;
		if (frames->count == MAX_SOURCE_FRAMES ||
		    !debug_entry__read(&entry, function->unit, range->owner))
			return false;
		if (lines && entry.call_file.form) {
			caller->file = debug_lines__file(lines, entry.call_file.number);
			caller->line = entry.call_line.number;
		}
		frames->items[frames->count++] =
			(struct source_frame){ .name = debug_names__of(index->names, &entry) };
	}
	return true;
}

void debug_index__find(struct debug_index *index, uint64_t address, bool with_lines,
		       struct source_frames *frames)
{
	struct debug_unit *unit = find_unit(index, address);
	struct source_frame *innermost;
	struct debug_lines *lines = NULL;
	struct debug_entry function;

	frames->count = 0;
	if (!unit)
		return;
	debug_data__refresh(index->data);
	if (with_lines) {
		if (!index_of(index, unit)->lines)
			index_of(index, unit)->lines = debug_lines__new(unit);
		lines = index_of(index, unit)->lines;
	}
	frames->items[frames->count++] = (struct source_frame){ 0 };
	if (find_function(index, unit, address, &function)) {
		frames->items[0].name = debug_names__of(index->names, &function);
		if (!append_inlines(index, &function, address, lines, frames))
			return;
	}
	innermost = &frames->items[frames->count - 1];
	if (lines)
		innermost->file = debug_lines__find(lines, address, &innermost->line);
}
