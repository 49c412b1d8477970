/* How to step out of the code of one ELF file, worked out on demand. */
#ifndef OFFCPU_FLAME_UNWIND_TABLE_H
#define OFFCPU_FLAME_UNWIND_TABLE_H

#include "symbols/elf_file.h"

#include <linux/types.h>

#include "bpf/unwind_rule.h"

struct unwind_table;

/* Reads nothing yet. The file must outlive the table. */
struct unwind_table *unwind_table__new(struct elf_file *file);
void unwind_table__free(struct unwind_table *table); /* accepts NULL */

/*
 * The rules for the file offsets with offset >> UNWIND_CHUNK_BITS == chunk, sorted: at least
 * one. The caller frees them.
 */
size_t unwind_table__rules(struct unwind_table *table, uint64_t chunk, struct unwind_rule **rules);

#endif
