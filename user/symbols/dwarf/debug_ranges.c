#include "symbols/dwarf/debug_ranges.h"

#include <dwarf.h>
#include <sys/param.h>

#define MAX_LIST_ITEM_BYTES 32
#define MAX_OVERLAPS 16

bool debug_ranges__add(struct debug_ranges *ranges, struct debug_data *data,
		       struct debug_range range)
{
	if (!range.range.start || range.range.start >= range.range.end)
		return true;
	if (!debug_data__spend(data, 1, sizeof(range)))
		return false;
	vec__push(&ranges->all, range);
	return true;
}

static bool add(struct debug_ranges *ranges, const struct debug_entry *entry, uint64_t start,
		uint64_t end)
{
	return debug_ranges__add(ranges, entry->unit->data,
				 (struct debug_range){ { start, end }, entry->offset });
}

/* Before DWARF 5. */
static bool add_pairs(struct debug_ranges *ranges, const struct debug_entry *entry)
{
	struct debug_unit *unit = entry->unit;
	struct elf_view *section = debug_data__section(unit->data, DEBUG_RANGES);
	size_t size = unit->format.address_size;
	uint64_t base = unit->base_address;

	for (uint64_t at = entry->ranges.number; debug_data__spend(unit->data, 1, 0);
	     at += 2 * size) {
		struct cursor pair = elf_view__cursor(section, at, 2 * size);
		uint64_t start = cursor__number(&pair, size), end = cursor__number(&pair, size);

		if (pair.failed || (!start && !end))
			return !pair.failed;
		if (start == (size == 4 ? UINT32_MAX : UINT64_MAX))
			base = end;
		else if (!add(ranges, entry, base + start, base + end))
			break;
	}
	return false;
}

static uint64_t read_address(struct debug_unit *unit, struct cursor *cursor, bool indexed)
{
	return debug_unit__address(unit, debug_value__read(cursor, unit->format,
							   indexed ? DW_FORM_addrx : DW_FORM_addr));
}

/* An item that only sets the base gives an empty range. */
static struct address_range read_item(struct debug_unit *unit, struct cursor *item, uint8_t kind,
				      uint64_t *base)
{
	bool indexed = kind < DW_RLE_offset_pair;
	struct address_range range = { 0 };

	switch (kind) {
	case DW_RLE_base_addressx:
	case DW_RLE_base_address:
		*base = read_address(unit, item, indexed);
		break;
	case DW_RLE_startx_endx:
	case DW_RLE_start_end:
		range.start = read_address(unit, item, indexed);
		range.end = read_address(unit, item, indexed);
		break;
	case DW_RLE_startx_length:
	case DW_RLE_start_length:
		range.start = read_address(unit, item, indexed);
		range.end = range.start + cursor__uleb(item);
		break;
	case DW_RLE_offset_pair:
		range.start = *base + cursor__uleb(item);
		range.end = *base + cursor__uleb(item);
		break;
	default:
		cursor__fail(item);
	}
	return range;
}

static bool add_list(struct debug_ranges *ranges, const struct debug_entry *entry)
{
	struct debug_unit *unit = entry->unit;
	struct elf_view *section = debug_data__section(unit->data, DEBUG_RNGLISTS);
	uint64_t base = unit->base_address, at = entry->ranges.number;
	size_t size = unit->format.offset_size;

	if (entry->ranges.form == DW_FORM_rnglistx)
		at = unit->rnglists_base +
		     elf_view__number(section, unit->rnglists_base + at * size, size);
	while (debug_data__spend(unit->data, 1, 0)) {
		struct cursor item = elf_view__cursor(section, at, MAX_LIST_ITEM_BYTES);
		uint8_t kind = cursor__number(&item, 1);
		struct address_range range;

		if (kind == DW_RLE_end_of_list)
			return !item.failed;
		range = read_item(unit, &item, kind, &base);
		if (item.failed || !add(ranges, entry, range.start, range.end))
			break;
		at = item.at;
	}
	return false;
}

bool debug_ranges__add_entry(struct debug_ranges *ranges, const struct debug_entry *entry)
{
	uint64_t start, end;

	if (entry->ranges.form)
		return entry->unit->format.version < 5 ? add_pairs(ranges, entry)
						       : add_list(ranges, entry);
	if (!entry->high_pc.form)
		return true;
	start = debug_unit__address(entry->unit, entry->low_pc);
	end = debug_unit__address(entry->unit, entry->high_pc); /* 0 if it is a length */
	return add(ranges, entry, start, end ? end : start + entry->high_pc.number);
}

const struct debug_range *debug_ranges__find(const struct debug_ranges *ranges, uint64_t address)
{
	size_t count = vec__count_up_to(&ranges->all, address);

	for (size_t back = 1; back <= MIN(count, MAX_OVERLAPS); back++)
		if (address < ranges->all.items[count - back].range.end)
			return &ranges->all.items[count - back];
	return NULL;
}
