#include "capture/naming/twins.h"

#include "base/table.h"
#include "bpf/abi.h"

#include <string.h>

struct known_module {
	uint32_t number;
	bool has_only_symbols;
};

struct function {
	struct function_key {
		uint64_t module, name_hash;
	} key;
	uint64_t first_frame;
};

struct twins {
	struct modules *modules;
	struct symbolizer *symbolizer;
	struct table known_modules, functions;
};

struct twins *twins__new(struct modules *modules, struct symbolizer *symbolizer)
{
	struct twins *twins = memory__new(struct twins);

	*twins = (struct twins){ modules, symbolizer, TABLE_OF(struct known_module, number),
				 TABLE_OF(struct function, key) };
	return twins;
}

void twins__forget(struct twins *twins)
{
	table__clear(&twins->known_modules);
	table__clear(&twins->functions);
}

void twins__free(struct twins *twins)
{
	if (twins)
		twins__forget(twins);
	free(twins);
}

uint64_t twins__first(struct twins *twins, uint64_t frame)
{
	uint32_t number = (uint32_t)(frame >> FRAME_OFFSET_BITS);
	struct elf_file *file = modules__at(twins->modules, number)->file;
	struct known_module *module;
	const struct symbol *symbol;
	struct function *function;
	struct function_key key;
	bool added;

	if (!file)
		return frame;
	module = table__put(&twins->known_modules, &number, &added);
	if (added)
		module->has_only_symbols = symbolizer__has_only_symbols(twins->symbolizer, file);
	if (!module->has_only_symbols ||
	    symbolizer__name(twins->symbolizer, file, frame & FRAME_OFFSET_MASK, &symbol) != 1 ||
	    symbol->file)
		return frame;
	key = (struct function_key){ number, hash_bytes(symbol->name, strlen(symbol->name)) };
	function = table__put(&twins->functions, &key, &added);
	if (added)
		function->first_frame = frame;
	return function->first_frame;
}
