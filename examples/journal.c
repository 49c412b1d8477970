/*
 * Writes ENTRIES to a journal in the current directory. Slow: it waits for the disk after each.
 * Fixed: after each 200. Beside disk_hog, every such wait is far longer.
 */
#include "example.h"

#include <unistd.h>

#define BATCH 200

static FRAME void append_entry(int journal)
{
	static const char entry[4096] = "sold";

	compute();
	require(write(journal, entry, sizeof(entry)) == sizeof(entry), "write");
}

static FRAME void commit(int journal)
{
	require(fdatasync(journal) == 0, "fdatasync");
}

int main(int argc, char **argv)
{
	long batch = is_slow(argc, argv, "[ENTRIES]") ? 1 : BATCH;
	long entries = count_or(argv[2], 1000);
	char path[] = "journal-XXXXXX";
	int journal = mkstemp(path);
	double start = now_seconds();

	require(journal >= 0 && unlink(path) == 0, "a file in the current directory");
	for (long entry = 1; entry <= entries; entry++) {
		append_entry(journal);
		if (entry % batch == 0 || entry == entries)
			commit(journal);
	}
	printf("%ld entries in %.3f s\n", entries, now_seconds() - start);
	return 0;
}
