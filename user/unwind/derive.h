/* Steps for code without CFI, worked out from its instructions. */
#ifndef OFFCPU_FLAME_DERIVE_H
#define OFFCPU_FLAME_DERIVE_H

#include "unwind/arch.h"

struct derive_opts {
	const struct arch *arch;
	uint64_t entry_point; /* of the file, or 0 */
	/* The code moves return addresses about, but keeps a frame pointer at every call. */
	bool keeps_frame_pointer;
};

/* Appends spans that cover all of the code; UNWIND_STUCK where nothing can be shown. */
void derive__steps(const struct code *code, const struct derive_opts *opts, span_list *out);

bool derive__is_padding(const struct code *code, const struct arch *arch);

#endif
