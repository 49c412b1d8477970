/* Walks a path as root may: past no symbolic link that another user could have planted. */
#ifndef OFFCPU_FLAME_TRUSTED_PATH_H
#define OFFCPU_FLAME_TRUSTED_PATH_H

#include "base/error.h"

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

/* A name in a directory that is held open, so that the way there cannot change. */
struct path_end {
	int directory; /* O_PATH; -1 if there is none */
	char name[NAME_MAX + 1];
};

void path_end__close(struct path_end *end);

/* Finds the directory of `path`, relative to `base`. The last name is not looked at. */
int trusted_path__locate(int base, const char *path, struct path_end *end, struct error *err);

/*
 * Follows the last name for as long as it is a trusted link. It stops at one of /proc's links,
 * which only the kernel can follow, and sets *magic.
 */
int trusted_path__follow(struct path_end *end, bool *magic, struct error *err);

/* For root: only root and whoever called sudo. */
bool trusted_path__trusts(uid_t owner);

/* False unless we are root by way of sudo. */
bool trusted_path__sudo_caller(uid_t *uid, gid_t *gid);

#endif
