/* Detection, gzip and UTF-16, in front of all the readers. */
#include "importer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	return fuzz_importer(NULL, data, size);
}
