#include "symbols/kallsyms.h"

#include "base/memory.h"

#include <assert.h>
#include <string.h>
#include <sys/mman.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	__autoclose int fd = memfd_create("kallsyms", 0);
	struct kallsyms *kallsyms;
	const char *module, *name;

	if (pwrite(fd, data, size, 0) != (ssize_t)size || kallsyms__read(fd, &kallsyms, NULL))
		return 0;
	for (uint64_t address = 1; address; address <<= 1) {
		name = kallsyms__find(kallsyms, address, &module);
		assert(!name || (*name && !strchr(module, '\n')));
	}
	name = kallsyms__spelling(kallsyms, "schedule");
	assert(!name || !strncmp(name, "schedule", strlen("schedule")));
	kallsyms__free(kallsyms);
	return 0;
}
