#include "symbols/demangle.h"

#include "base/memory.h"

#include <stdint.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	__autofree char *name = memcpy(memory__zeroed(size + 1, 1), data, size);

	free(demangle__name(name, false));
	free(demangle__name(name, true));
	demangle__shorten(name);
	return 0;
}
