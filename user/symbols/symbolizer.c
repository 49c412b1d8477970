#include "symbols/symbolizer.h"

#include "base/table.h"
#include "base/text.h"
#include "symbols/demangle.h"
#include "symbols/fde_index.h"
#include "symbols/symtab.h"

#include <inttypes.h>

struct loaded {
	struct elf_file *file;
	struct symtab *symtab;
	struct fde_index *fdes;
};

struct symbolizer {
	struct symbolizer_opts opts;
	struct table files;
	struct symbol symbol;
	char *name;
};

struct symbolizer *symbolizer__new(const struct symbolizer_opts *opts)
{
	struct symbolizer *symbolizer = memory__new(struct symbolizer);

	symbolizer->opts = *opts;
	symbolizer->files = TABLE_OF(struct loaded, file);
	return symbolizer;
}

void symbolizer__free(struct symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	while (symbolizer->files.count)
		symbolizer__forget(symbolizer,
				   ((struct loaded *)table__at(&symbolizer->files, 0))->file);
	table__clear(&symbolizer->files);
	free(symbolizer->name);
	free(symbolizer);
}

size_t symbolizer__name(struct symbolizer *symbolizer, struct elf_file *file, uint64_t offset,
			const struct symbol **symbols)
{
	struct loaded *loaded = table__put(&symbolizer->files, &file, NULL);
	__autofree char *raw = NULL;
	const struct address_range *fde;
	struct symtab_function function;
	uint64_t address = offset;

	if (!loaded->symtab) {
		loaded->symtab = symtab__new(file);
		loaded->fdes = fde_index__new(file);
	}
	if (elf_file__offset_to_address(file, offset, &address) &&
	    symtab__find(loaded->symtab, address, &function) && function.sized)
		raw = symtab__name(loaded->symtab, &function);
	fde = fde_index__find(loaded->fdes, address);
	free(symbolizer->name);
	if (!raw)
		symbolizer->name =
			memory__format("[%s+0x%" PRIx64 "]", text__base_name(elf_file__path(file)),
				       fde ? fde->start : address);
	else if (!(symbolizer->name = demangle__name(raw, symbolizer->opts.full_names)))
		symbolizer->name = memory__string(raw);
	symbolizer->symbol = (struct symbol){ .name = symbolizer->name, .named = raw };
	*symbols = &symbolizer->symbol;
	return 1;
}

const char *symbolizer__advice(struct symbolizer *symbolizer, struct elf_file *file)
{
	(void)symbolizer;
	return elf_file__changed(file) ? "it was rewritten during the recording"
				       : "it is stripped; use a build with symbols";
}

void symbolizer__forget(struct symbolizer *symbolizer, struct elf_file *file)
{
	struct loaded *loaded = table__find(&symbolizer->files, &file);

	if (!loaded)
		return;
	symtab__free(loaded->symtab);
	fde_index__free(loaded->fdes);
	table__remove(&symbolizer->files, loaded);
}
