/*
 * Takes the checksum of FILE, or of 8 MB that it makes up. Slow: one system call for each byte.
 * Fixed: one for each 64 KB.
 */
#include "example.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#define MADE_UP_BYTES (8 << 20)

static unsigned char buffer[64 << 10];

static int made_up_file(void)
{
	int file = memfd_create("bytes", 0);

	memset(buffer, 'x', sizeof(buffer));
	for (off_t at = 0; at < MADE_UP_BYTES; at += sizeof(buffer))
		require(pwrite(file, buffer, sizeof(buffer), at) == sizeof(buffer), "pwrite");
	return file;
}

static FRAME unsigned int checksum_file(int file, size_t bytes_at_once)
{
	unsigned int sum = 0;
	ssize_t length;

	while ((length = read(file, buffer, bytes_at_once)) > 0) {
		for (ssize_t i = 0; i < length; i++) {
			sum ^= buffer[i];
			for (int bit = 0; bit < 8; bit++)
				sum = sum >> 1 ^ (sum & 1 ? 0xedb88320 : 0);
		}
	}
	require(length == 0, "read");
	return sum;
}

int main(int argc, char **argv)
{
	bool slow = is_slow(argc, argv, "[FILE]");
	int file = argv[2] ? open(argv[2], O_RDONLY) : made_up_file();
	double start = now_seconds();
	unsigned int sum;

	require(file >= 0, argv[2]);
	sum = checksum_file(file, slow ? 1 : sizeof(buffer));
	printf("checksum %08x in %.3f s\n", sum, now_seconds() - start);
	return 0;
}
