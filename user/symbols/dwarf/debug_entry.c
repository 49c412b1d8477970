#include "symbols/dwarf/debug_entry.h"

#include <dwarf.h>
#include <sys/param.h>

#define USUAL_ENTRY_BYTES 256
#define MAX_ENTRY_BYTES (1 << 20)

static uint64_t skip_block(struct cursor *cursor, uint64_t size)
{
	cursor__skip(cursor, size);
	return 0;
}

static uint64_t read_number(struct cursor *cursor, struct debug_format format, uint32_t form)
{
	uint64_t start = cursor->at;

	switch (form) {
	case DW_FORM_flag_present:
	case DW_FORM_implicit_const:
		return 0;
	case DW_FORM_data1:
	case DW_FORM_ref1:
	case DW_FORM_flag:
	case DW_FORM_strx1:
	case DW_FORM_addrx1:
		return cursor__number(cursor, 1);
	case DW_FORM_data2:
	case DW_FORM_ref2:
	case DW_FORM_strx2:
	case DW_FORM_addrx2:
		return cursor__number(cursor, 2);
	case DW_FORM_strx3:
	case DW_FORM_addrx3:
		return cursor__number(cursor, 3);
	case DW_FORM_data4:
	case DW_FORM_ref4:
	case DW_FORM_ref_sup4:
	case DW_FORM_strx4:
	case DW_FORM_addrx4:
		return cursor__number(cursor, 4);
	case DW_FORM_data8:
	case DW_FORM_ref8:
	case DW_FORM_ref_sup8:
	case DW_FORM_ref_sig8:
		return cursor__number(cursor, 8);
	case DW_FORM_addr:
		return format.address_size == 4 ? cursor__number(cursor, 4)
						: cursor__number(cursor, 8);
	case DW_FORM_ref_addr:
		return cursor__number(cursor, format.version == 2 ? format.address_size
								  : format.offset_size);
	case DW_FORM_strp:
	case DW_FORM_line_strp:
	case DW_FORM_strp_sup:
	case DW_FORM_sec_offset:
	case DW_FORM_GNU_ref_alt:
	case DW_FORM_GNU_strp_alt:
		return format.offset_size == 4 ? cursor__number(cursor, 4)
					       : cursor__number(cursor, 8);
	case DW_FORM_udata:
	case DW_FORM_ref_udata:
	case DW_FORM_strx:
	case DW_FORM_addrx:
	case DW_FORM_loclistx:
	case DW_FORM_rnglistx:
	case DW_FORM_GNU_addr_index:
	case DW_FORM_GNU_str_index:
		return cursor__uleb(cursor);
	case DW_FORM_sdata:
		return cursor__sleb(cursor);
	case DW_FORM_string:
		cursor__string(cursor);
		return start;
	case DW_FORM_data16:
		return skip_block(cursor, 16);
	case DW_FORM_block1:
		return skip_block(cursor, cursor__number(cursor, 1));
	case DW_FORM_block2:
		return skip_block(cursor, cursor__number(cursor, 2));
	case DW_FORM_block4:
		return skip_block(cursor, cursor__number(cursor, 4));
	case DW_FORM_block:
	case DW_FORM_exprloc:
		return skip_block(cursor, cursor__uleb(cursor));
	default:
		cursor__fail(cursor);
		return 0;
	}
}

struct debug_value debug_value__read(struct cursor *cursor, struct debug_format format,
				     uint32_t form)
{
	if (form == DW_FORM_indirect)
		form = cursor__uleb(cursor);
	return (struct debug_value){ read_number(cursor, format, form), form };
}

static struct debug_value *field_for(struct debug_entry *entry, uint32_t attribute)
{
	switch (attribute) {
	case DW_AT_name:
		return &entry->name;
	case DW_AT_linkage_name:
	case DW_AT_MIPS_linkage_name:
		return &entry->linkage_name;
	case DW_AT_sibling:
		return &entry->sibling;
	case DW_AT_abstract_origin:
	case DW_AT_specification:
		return &entry->origin;
	case DW_AT_low_pc:
		return &entry->low_pc;
	case DW_AT_high_pc:
		return &entry->high_pc;
	case DW_AT_ranges:
		return &entry->ranges;
	case DW_AT_call_file:
		return &entry->call_file;
	case DW_AT_call_line:
		return &entry->call_line;
	case DW_AT_stmt_list:
		return &entry->lines;
	case DW_AT_comp_dir:
		return &entry->directory;
	default:
		return NULL;
	}
}

static void note_unit_attribute(struct debug_unit *unit, uint32_t attribute, uint64_t number)
{
	if (attribute == DW_AT_str_offsets_base)
		unit->str_offsets_base = number;
	else if (attribute == DW_AT_addr_base)
		unit->addr_base = number;
	else if (attribute == DW_AT_rnglists_base)
		unit->rnglists_base = number;
	else if (attribute == DW_AT_language)
		unit->language = number;
}

static bool parse(struct debug_entry *entry, struct debug_unit *unit, struct cursor cursor)
{
	const struct debug_abbrev *abbrev;
	uint64_t code;

	*entry = (struct debug_entry){ .unit = unit, .offset = cursor.at };
	code = cursor__uleb(&cursor);
	entry->next = cursor.at;
	if (!code)
		return !cursor.failed;
	abbrev = debug_unit__abbrev(unit, code);
	if (!abbrev || !debug_data__spend(unit->data, 1 + (uint64_t)abbrev->attribute_count, 0))
		return false;
	for (size_t i = 0; i < abbrev->attribute_count; i++) {
		const struct debug_attribute *attribute =
			&unit->attributes.items[abbrev->first_attribute + i];
		struct debug_value value =
			debug_value__read(&cursor, unit->format, attribute->form);
		struct debug_value *field = field_for(entry, attribute->name);

		value.number |= attribute->constant;
		if (field)
			*field = value;
		else if (entry->offset == unit->root)
			note_unit_attribute(unit, attribute->name, value.number);
	}
	entry->tag = abbrev->tag;
	entry->has_children = abbrev->has_children;
	entry->next = cursor.at;
	return !cursor.failed;
}

static bool read_at(struct debug_entry *entry, struct debug_unit *unit, uint64_t offset)
{
	struct elf_view *info = &unit->data->sections[DEBUG_INFO];

	if (offset < unit->root || offset >= unit->end)
		return false;
	for (uint64_t size = USUAL_ENTRY_BYTES; size <= MAX_ENTRY_BYTES; size *= 16)
		if (parse(entry, unit,
			  elf_view__cursor(info, offset, MIN(size, unit->end - offset))))
			return true;
	return false;
}

bool debug_entry__read(struct debug_entry *entry, struct debug_unit *unit, uint64_t offset)
{
	if (!unit->root_is_read) {
		if (!read_at(entry, unit, unit->root))
			return false;
		unit->base_address = debug_unit__address(unit, entry->low_pc);
		unit->root_is_read = true;
	}
	return read_at(entry, unit, offset);
}

static bool is_local_reference(uint32_t form)
{
	return form >= DW_FORM_ref1 && form <= DW_FORM_ref_udata;
}

bool debug_entry__follow_origin(struct debug_entry *entry)
{
	struct debug_value origin = entry->origin;
	struct debug_unit *unit = entry->unit;
	struct debug_data *data = unit->data;

	if (is_local_reference(origin.form))
		return debug_entry__read(entry, unit, unit->start + origin.number);
	if (origin.form == DW_FORM_GNU_ref_alt || origin.form == DW_FORM_ref_sup4 ||
	    origin.form == DW_FORM_ref_sup8)
		data = data->alt;
	else if (origin.form != DW_FORM_ref_addr)
		return false;
	unit = data ? debug_data__unit_at(data, origin.number) : NULL;
	return unit && debug_entry__read(entry, unit, origin.number);
}

uint64_t debug_entry__stated_end(const struct debug_entry *entry)
{
	uint64_t sibling = entry->unit->start + entry->sibling.number;

	if (!entry->has_children)
		return entry->next;
	return is_local_reference(entry->sibling.form) && sibling >= entry->next ? sibling : 0;
}

uint64_t debug_entry__end(const struct debug_entry *entry)
{
	struct debug_entry inner = *entry;

	for (size_t depth = 0;;) {
		uint64_t next = debug_entry__stated_end(&inner);

		if (!next) {
			next = inner.next;
			depth++;
		} else if (!inner.tag && depth) {
			depth--;
		}
		if (!depth)
			return next;
		if (!debug_entry__read(&inner, entry->unit, next))
			return 0;
	}
}

static const char *string_in(struct debug_data *data, enum debug_section section, uint64_t offset)
{
	return data ? elf_view__string(debug_data__section(data, section), offset) : "";
}

const char *debug_unit__string(struct debug_unit *unit, struct debug_value value,
			       enum debug_section home)
{
	size_t size = unit->format.offset_size;

	switch (value.form) {
	case DW_FORM_string:
		return string_in(unit->data, home, value.number);
	case DW_FORM_strp:
		return string_in(unit->data, DEBUG_STR, value.number);
	case DW_FORM_line_strp:
		return string_in(unit->data, DEBUG_LINE_STR, value.number);
	case DW_FORM_strp_sup:
	case DW_FORM_GNU_strp_alt:
		return string_in(unit->data->alt, DEBUG_STR, value.number);
	case DW_FORM_strx:
	case DW_FORM_strx1 ... DW_FORM_strx4:
		return string_in(
			unit->data, DEBUG_STR,
			elf_view__number(debug_data__section(unit->data, DEBUG_STR_OFFSETS),
					 unit->str_offsets_base + value.number * size, size));
	default:
		return "";
	}
}

uint64_t debug_unit__address(struct debug_unit *unit, struct debug_value value)
{
	size_t size = unit->format.address_size;

	switch (value.form) {
	case DW_FORM_addr:
		return value.number;
	case DW_FORM_addrx:
	case DW_FORM_addrx1 ... DW_FORM_addrx4:
		return elf_view__number(debug_data__section(unit->data, DEBUG_ADDR),
					unit->addr_base + value.number * size, size);
	default:
		return 0;
	}
}
