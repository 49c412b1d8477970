#include "symbols/safe_open.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

#define MAX_ATTEMPTS 8

static int resolve(int root_fd, const char *path, bool follow_last_link)
{
	int flags = O_PATH | O_CLOEXEC | (follow_last_link ? 0 : O_NOFOLLOW), fd = -1;
	struct open_how how = { .flags = (unsigned)flags,
				.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS };

	if (root_fd < 0)
		return open(path, flags);
	/* A rename or mount anywhere on the machine makes the look-up of ".." fail with EAGAIN. */
	for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
		fd = (int)syscall(SYS_openat2, root_fd, path, &how, sizeof(how));
		if (fd >= 0 || errno != EAGAIN)
			break;
	}
	return fd;
}

int safe_open(int root_fd, const char *path, bool follow_last_link)
{
	__autoclose int handle = resolve(root_fd, path, follow_last_link);
	struct statfs filesystem;
	struct stat status;
	char same_file[64];
	int fd;

	if (handle < 0 || fstat(handle, &status) || fstatfs(handle, &filesystem))
		return -errno;
	/* The kernel's own files look regular, but reading them can block or have effects. */
	if (!S_ISREG(status.st_mode) || !status.st_size || filesystem.f_type == PROC_SUPER_MAGIC ||
	    filesystem.f_type == SYSFS_MAGIC)
		return -EINVAL;
	snprintf(same_file, sizeof(same_file), "/proc/self/fd/%d", handle);
	fd = open(same_file, O_RDONLY | O_NONBLOCK | O_CLOEXEC); /* a lease would block */
	return fd < 0 ? -errno : fd;
}
