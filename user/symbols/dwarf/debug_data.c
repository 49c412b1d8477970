#include "symbols/dwarf/debug_data.h"

#include <dwarf.h>
#include <sys/param.h>

#define MAX_KEPT_BYTES (UINT64_C(128) << 20)
#define MAX_STEPS (UINT64_C(256) << 20)
#define STEPS_PER_BYTE 16
#define STEPS_PER_LOOKUP 4096
#define MAX_ABBREV_CODE 65536
#define MAX_ABBREV_BYTES 512
#define MAX_UNIT_HEADER_BYTES 64

static const char *const section_names[DEBUG_SECTION_COUNT] = {
	[DEBUG_INFO] = ".debug_info",
	[DEBUG_ABBREV] = ".debug_abbrev",
	[DEBUG_ARANGES] = ".debug_aranges",
	[DEBUG_STR] = ".debug_str",
	[DEBUG_STR_OFFSETS] = ".debug_str_offsets",
	[DEBUG_ADDR] = ".debug_addr",
	[DEBUG_RANGES] = ".debug_ranges",
	[DEBUG_RNGLISTS] = ".debug_rnglists",
	[DEBUG_LINE] = ".debug_line",
	[DEBUG_LINE_STR] = ".debug_line_str",
};

struct elf_view *debug_data__section(struct debug_data *data, enum debug_section section)
{
	struct elf_view *view = &data->sections[section];

	if (!data->is_open[section]) {
		elf_view__open_section(view, data->file,
				       elf_file__section(data->file, section_names[section]));
		data->is_open[section] = true;
		data->steps_left = MIN(data->steps_left + view->size * STEPS_PER_BYTE, MAX_STEPS);
	}
	return view;
}

static bool read_unit_header(struct debug_unit *unit, const struct elf_view *info)
{
	uint8_t buffer[MAX_UNIT_HEADER_BYTES], type = DW_UT_compile;
	struct cursor header = elf_view__peek(info, unit->start, buffer, sizeof(buffer));
	struct debug_format *format = &unit->format;
	uint64_t length = cursor__dwarf_length(&header, &format->offset_size);

	if (header.failed || length > info->size - unit->start - header.at)
		return false;
	unit->end = unit->start + header.at + length;
	format->version = cursor__number(&header, 2);
	if (format->version >= 5) {
		type = cursor__number(&header, 1);
		format->address_size = cursor__number(&header, 1);
	}
	unit->unread_abbrevs = cursor__number(&header, format->offset_size);
	if (format->version < 5)
		format->address_size = cursor__number(&header, 1);
	if (type == DW_UT_skeleton || type == DW_UT_split_compile)
		cursor__skip(&header, 8);
	else if (type == DW_UT_type || type == DW_UT_split_type)
		cursor__skip(&header, 8 + (uint64_t)format->offset_size);
	unit->root = unit->start + header.at;
	return !header.failed && unit->root <= unit->end && format->version >= 2 &&
	       format->version <= 5 && (format->address_size == 4 || format->address_size == 8);
}

struct debug_data *debug_data__new(struct elf_file *file, struct elf_file *alt)
{
	struct debug_data *data = memory__new(struct debug_data);
	struct debug_unit unit = { .data = data };
	const struct elf_view *info;

	data->file = file;
	data->bytes_left = MAX_KEPT_BYTES;
	if (alt)
		data->alt = debug_data__new(alt, NULL);
	info = debug_data__section(data, DEBUG_INFO);
	for (; read_unit_header(&unit, info) && debug_data__spend(data, 1, 4 * sizeof(unit));
	     unit.start = unit.end)
		vec__push(&data->units, unit);
	return data;
}

void debug_data__free(struct debug_data *data)
{
	if (!data)
		return;
	vec__each(unit, &data->units) {
		vec__free(&unit->abbrevs);
		vec__free(&unit->attributes);
	}
	vec__free(&data->units);
	for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++)
		elf_view__close(&data->sections[i]);
	debug_data__free(data->alt);
	free(data);
}

void debug_data__refresh(struct debug_data *data)
{
	for (; data; data = data->alt) {
		data->steps_left = MIN(data->steps_left + STEPS_PER_LOOKUP, MAX_STEPS);
		for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++)
			elf_view__trim(&data->sections[i]);
	}
}

struct debug_unit *debug_data__unit_at(struct debug_data *data, uint64_t offset)
{
	struct debug_unit *unit = vec__last_up_to(&data->units, offset);

	return unit && offset < unit->end ? unit : NULL;
}

static bool read_next_abbrev(struct debug_unit *unit)
{
	struct cursor cursor = elf_view__cursor(debug_data__section(unit->data, DEBUG_ABBREV),
						unit->unread_abbrevs, MAX_ABBREV_BYTES);
	uint64_t code = cursor__uleb(&cursor);
	struct debug_abbrev abbrev = { .first_attribute = unit->attributes.count };

	unit->unread_abbrevs = UINT64_MAX;
	if (!code || code >= MAX_ABBREV_CODE)
		return false;
	abbrev.tag = cursor__uleb(&cursor);
	abbrev.has_children = cursor__number(&cursor, 1);
	for (;; abbrev.attribute_count++) {
		struct debug_attribute attribute = { .name = cursor__uleb(&cursor) };

		attribute.form = cursor__uleb(&cursor);
		if (attribute.form == DW_FORM_implicit_const)
			attribute.constant = cursor__sleb(&cursor);
		if (cursor.failed || !debug_data__spend(unit->data, 0, sizeof(attribute)))
			return false;
		if (!attribute.form)
			break;
		vec__push(&unit->attributes, attribute);
	}
	while (unit->abbrevs.count <= code) {
		if (!debug_data__spend(unit->data, 0, sizeof(abbrev)))
			return false;
		vec__push(&unit->abbrevs, (struct debug_abbrev){ 0 });
	}
	unit->abbrevs.items[code] = abbrev;
	unit->unread_abbrevs = cursor.at;
	return true;
}

const struct debug_abbrev *debug_unit__abbrev(struct debug_unit *unit, uint64_t code)
{
	while (code >= unit->abbrevs.count || !unit->abbrevs.items[code].tag)
		if (!read_next_abbrev(unit))
			return NULL;
	return &unit->abbrevs.items[code];
}
