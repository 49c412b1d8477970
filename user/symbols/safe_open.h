/* Opens files at paths that a traced program controls. */
#ifndef OFFCPU_FLAME_SAFE_OPEN_H
#define OFFCPU_FLAME_SAFE_OPEN_H

#include <stdbool.h>

/*
 * A descriptor for reading, or -errno. The path and its symlinks stay below `root_fd`; with -1
 * they are our own. Only a regular file with contents is ever opened: anything else is -EINVAL.
 */
int safe_open(int root_fd, const char *path, bool follow_last_link);

#endif
