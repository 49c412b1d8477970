/* Steps for Go code, from the runtime's own table of frame sizes. */
#ifndef OFFCPU_FLAME_GO_STEPS_H
#define OFFCPU_FLAME_GO_STEPS_H

#include "symbols/gopclntab.h"
#include "unwind/arch.h"

struct go_code {
	struct gopclntab *functions;
	struct elf_file *file;
	const struct arch *arch;
};

/* Appends spans for all the Go functions in [start, end). */
void go_steps__add(const struct go_code *go, uint64_t start, uint64_t end, span_list *out);

#endif
