#include "symbols/dwarf/debug_lines.h"

#include "symbols/dwarf/debug_entry.h"

#include <dwarf.h>

#define NO_CODE UINT32_MAX /* the file of a row that ends a sequence */

struct row {
	uint64_t address;
	uint32_t file, line;
};

struct paths {
	VEC(char *) all;
};

struct debug_lines {
	struct paths directories, files;
	VEC(struct row) rows;
};

struct program {
	struct debug_lines *lines;
	struct debug_unit *unit;
	struct debug_format format;
	uint8_t instruction_bytes, line_range, opcode_base;
	int8_t line_base;
	struct cursor argument_counts;
	struct row row;
	size_t sequence_start; /* in `rows` */
};

static const char *path_at(const struct paths *paths, uint64_t number)
{
	return number < paths->all.count ? paths->all.items[number] : NULL;
}

static bool add_path(struct program *program, struct paths *paths, uint64_t directory_number,
		     const char *name)
{
	const char *directory = path_at(&program->lines->directories, directory_number);
	char *path = *name != '/' && directory && *directory
			     ? memory__format("%s/%s", directory, name)
			     : memory__string(name);

	vec__push(&paths->all, path);
	return debug_data__spend(program->unit->data, 1, strlen(path) + 32);
}

/* Before DWARF 5, directory 0 is the unit's own, and there is no file 0. */
static bool read_old_paths(struct program *program, struct cursor *header, const char *directory)
{
	struct debug_lines *lines = program->lines;
	bool fine = add_path(program, &lines->directories, 0, directory);
	const char *name;

	while (fine && *(name = cursor__string(header)))
		fine = add_path(program, &lines->directories, 0, name);
	vec__push(&lines->files.all, NULL);
	while (fine && *(name = cursor__string(header))) {
		fine = add_path(program, &lines->files, cursor__uleb(header), name);
		cursor__uleb(header); /* time */
		cursor__uleb(header); /* size */
	}
	return fine;
}

static bool read_paths(struct program *program, struct cursor *header, struct paths *paths)
{
	size_t field_count = cursor__number(header, 1);
	struct cursor layout = *header;

	for (size_t i = 0; i < 2 * field_count; i++)
		cursor__uleb(header);
	for (uint64_t count = cursor__uleb(header); count; count--) {
		struct cursor fields = layout;
		uint64_t directory = 0;
		const char *name = "";

		for (size_t i = 0; i < field_count; i++) {
			uint64_t content = cursor__uleb(&fields);
			struct debug_value value =
				debug_value__read(header, program->format, cursor__uleb(&fields));

			if (content == DW_LNCT_path)
				name = debug_unit__string(program->unit, value, DEBUG_LINE);
			else if (content == DW_LNCT_directory_index)
				directory = value.number;
		}
		if (header->failed || !debug_data__spend(program->unit->data, field_count + 1, 0) ||
		    !add_path(program, paths, directory, name))
			return false;
	}
	return true;
}

static bool read_header(struct program *program, struct cursor *table, const char *directory)
{
	struct cursor header;

	program->format.version = cursor__number(table, 2);
	if (program->format.version >= 5)
		cursor__skip(table, 2); /* the sizes of an address and of a segment */
	header = cursor__split(table, cursor__number(table, program->format.offset_size));
	program->instruction_bytes = cursor__number(&header, 1);
	cursor__skip(&header, program->format.version >= 4 ? 2 : 1); /* VLIW; default is_stmt */
	program->line_base = (int8_t)cursor__number(&header, 1);
	program->line_range = cursor__number(&header, 1);
	program->opcode_base = cursor__number(&header, 1);
	program->argument_counts = cursor__split(&header, (uint64_t)program->opcode_base - 1);
	if (header.failed || !program->line_range)
		return false;
	if (program->format.version < 5)
		return read_old_paths(program, &header, directory);
	return read_paths(program, &header, &program->lines->directories) &&
	       read_paths(program, &header, &program->lines->files);
}

/* Of the rows at one address, the last describes the instruction. */
static bool add_row(struct program *program)
{
	struct debug_lines *lines = program->lines;

	if (lines->rows.count > program->sequence_start) {
		struct row *last = &lines->rows.items[lines->rows.count - 1];

		if (last->address == program->row.address)
			*last = program->row;
		if (last->file == program->row.file && last->line == program->row.line)
			return true;
	}
	vec__push(&lines->rows, program->row);
	return debug_data__spend(program->unit->data, 0, sizeof(struct row));
}

static void start_sequence(struct program *program)
{
	program->row = (struct row){ .file = 1, .line = 1 };
	program->sequence_start = program->lines->rows.count;
}

static bool run_extended(struct program *program, struct cursor *code)
{
	struct cursor operation = cursor__split(code, cursor__uleb(code));
	uint8_t opcode = cursor__number(&operation, 1);
	struct debug_lines *lines = program->lines;

	if (opcode == DW_LNE_set_address)
		program->row.address = cursor__number(&operation, program->format.address_size);
	if (opcode != DW_LNE_end_sequence)
		return true;
	program->row.file = NO_CODE;
	if (!add_row(program))
		return false;
	if (!lines->rows.items[program->sequence_start].address) /* dropped by the linker */
		lines->rows.count = program->sequence_start;
	start_sequence(program);
	return true;
}

static void advance(struct program *program, uint64_t instructions)
{
	program->row.address += instructions * program->instruction_bytes;
}

static bool run_operation(struct program *program, struct cursor *code)
{
	unsigned opcode = cursor__number(code, 1);
	struct cursor counts = program->argument_counts;

	if (opcode >= program->opcode_base) {
		opcode -= program->opcode_base;
		advance(program, opcode / program->line_range);
		program->row.line += (uint32_t)program->line_base + opcode % program->line_range;
		return add_row(program);
	}
	switch (opcode) {
	case 0:
		return run_extended(program, code);
	case DW_LNS_copy:
		return add_row(program);
	case DW_LNS_advance_pc:
		advance(program, cursor__uleb(code));
		break;
	case DW_LNS_advance_line:
		program->row.line += (uint32_t)cursor__sleb(code);
		break;
	case DW_LNS_set_file:
		program->row.file = cursor__uleb(code);
		break;
	case DW_LNS_const_add_pc:
		advance(program, (255U - program->opcode_base) / program->line_range);
		break;
	case DW_LNS_fixed_advance_pc:
		program->row.address += cursor__number(code, 2);
		break;
	default:
		cursor__skip(&counts, opcode - 1);
		for (uint64_t count = cursor__number(&counts, 1); count; count--)
			cursor__uleb(code);
	}
	return true;
}

/* One sequence may start where another ends. */
static int compare_rows(const void *a, const void *b)
{
	const struct row *first = a, *second = b;

	if (first->address != second->address)
		return COMPARE(first->address, second->address);
	return COMPARE(second->file, first->file);
}

static struct cursor open_table(struct program *program, uint64_t offset)
{
	struct elf_view *section = debug_data__section(program->unit->data, DEBUG_LINE);
	struct cursor start = elf_view__cursor(section, offset, 12);
	uint64_t length = cursor__dwarf_length(&start, &program->format.offset_size);

	return start.failed ? start : elf_view__cursor(section, start.at, length);
}

struct debug_lines *debug_lines__new(struct debug_unit *unit)
{
	struct debug_lines *lines = memory__new(struct debug_lines);
	struct program program = { .lines = lines, .unit = unit, .format = unit->format };
	struct debug_entry root;
	struct cursor code;

	if (!debug_entry__read(&root, unit, unit->root) || !root.lines.form)
		return lines;
	code = open_table(&program, root.lines.number);
	if (!read_header(&program, &code, debug_unit__string(unit, root.directory, DEBUG_INFO)))
		return lines;
	start_sequence(&program);
	while (cursor__has_more(&code) && debug_data__spend(unit->data, 1, 0) &&
	       run_operation(&program, &code))
		continue;
	lines->rows.count = program.sequence_start; /* drops a sequence without an end */
	vec__sort(&lines->rows, compare_rows);
	return lines;
}

static void free_paths(struct paths *paths)
{
	vec__each(path, &paths->all)
		free(*path);
	vec__free(&paths->all);
}

void debug_lines__free(struct debug_lines *lines)
{
	if (!lines)
		return;
	free_paths(&lines->directories);
	free_paths(&lines->files);
	vec__free(&lines->rows);
	free(lines);
}

const char *debug_lines__file(const struct debug_lines *lines, uint64_t number)
{
	return path_at(&lines->files, number);
}

const char *debug_lines__find(const struct debug_lines *lines, uint64_t address, uint32_t *line)
{
	const struct row *row = vec__last_up_to(&lines->rows, address);

	if (!row || row->file == NO_CODE)
		return NULL;
	*line = row->line;
	return debug_lines__file(lines, row->file);
}
