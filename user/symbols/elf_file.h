/* One mapped ELF file, held open so that it outlives its process and its path. */
#ifndef OFFCPU_FLAME_ELF_FILE_H
#define OFFCPU_FLAME_ELF_FILE_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct elf_file;

/*
 * Takes over fd, also on failure, and reads little more than the headers. `path` is the name
 * in the target's view and `root_fd` (borrowed, may be -1) that view's root directory.
 */
int elf_file__open(int fd, const char *path, int root_fd, struct elf_file **out, struct error *err);

/* The vDSO of this process, which serves every 64-bit target. */
int elf_file__open_vdso(struct elf_file **out, struct error *err);

void elf_file__free(struct elf_file *file); /* accepts NULL */

const char *elf_file__path(const struct elf_file *file);
const char *elf_file__build_id(const struct elf_file *file); /* hex, or "" */

/* True if the file was rewritten in place since it was opened; nothing more is read from it. */
bool elf_file__changed(const struct elf_file *file);

#endif
