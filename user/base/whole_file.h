/*
 * Writes a file whole or not at all: it gets its name only once it is complete and on the disk.
 * Under sudo it belongs to the caller. A symbolic link at its name is replaced, not followed.
 * Devices, FIFOs and /dev/stdout are simply written to.
 */
#ifndef OFFCPU_FLAME_WHOLE_FILE_H
#define OFFCPU_FLAME_WHOLE_FILE_H

#include "base/error.h"
#include "base/memory.h"

#include <stdbool.h>
#include <stdio.h>

struct whole_file;

/* Fails if the file could not be written. Leaves nothing behind. `is_stream` may be NULL. */
int whole_file__check(const char *path, bool *is_stream, struct error *err);

/* "-" is stdout. */
int whole_file__open(const char *path, struct whole_file **out, struct error *err);

/* Write here without checking: the first error is kept for whole_file__commit. */
FILE *whole_file__stream(struct whole_file *file);

/* For a file in a shared directory that the user did not choose: only the owner may read it. */
void whole_file__make_private(struct whole_file *file);

int whole_file__commit(struct whole_file *file, struct error *err);

/* Discards the file unless it was committed. Accepts NULL. */
void whole_file__free(struct whole_file *file);
DEFINE_CLEANUP(whole_file)

/* Unlinks by the same careful way. */
int whole_file__remove(const char *path, struct error *err);

#endif
