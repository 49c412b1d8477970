#include "unwind/go_steps.h"

#include <sys/param.h>

#define MAX_SWITCHER_BYTES 2048
#define MAX_FRAME_BYTES (1 << 30)

enum role {
	ORDINARY,
	OUTERMOST,
	INJECTED,      /* "called" by a signal handler, between any two instructions */
	SWITCHES,      /* moves to another stack, and comes back */
	LEAVES,	       /* moves to the scheduler's stack for good, as its outermost frame */
	STARTS_THREAD, /* the child runs what follows the parent's return */
};

static enum role role_of(const struct go_function *function)
{
	static const struct {
		const char *name;
		enum role role;
	} known[] = {
		{ "runtime.asyncPreempt", INJECTED },
		{ "runtime.clone", STARTS_THREAD },
		{ "runtime.goexit", OUTERMOST },
		{ "runtime.mcall", LEAVES },
		{ "runtime.morestack", LEAVES },
		{ "runtime.mstart", OUTERMOST },
		{ "runtime.rt0_go", OUTERMOST },
		{ "runtime.sigtramp", ORDINARY }, /* Go stops here; we can cross the signal frame */
	};

	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		if (strcmp(function->name, known[i].name) == 0)
			return known[i].role;
	if (function->flags & GO_TOP_FRAME)
		return OUTERMOST;
	return function->flags & GO_SP_WRITE ? SWITCHES : ORDINARY;
}

/* A frame holds fp just below the return address, which arm64 keeps at the frame's bottom. */
static struct step step_of(const struct arch *arch, int32_t frame_bytes, enum role role)
{
	struct step step = { .kind = role == INJECTED ? STEP_INJECTED : UNWIND_SP };

	if (role == OUTERMOST)
		return (struct step){ .kind = UNWIND_ROOT };
	if (frame_bytes < 0 || frame_bytes > MAX_FRAME_BYTES)
		return (struct step){ .kind = UNWIND_STUCK };
	step.cfa_offset = frame_bytes + arch->entry_depth;
	step.ra_offset = arch->entry_depth ? -arch->entry_depth : -frame_bytes;
	step.fp_offset = frame_bytes ? step.ra_offset - 8 : 0;
	return step;
}

/* What a function that writes to sp has done so far, in order of address. */
struct progress {
	bool switched, has_frame_pointer, cloned;
};

static struct step amend(struct step step, enum role role, struct progress progress)
{
	if (!progress.switched) {
		if (progress.cloned && step.kind == UNWIND_SP)
			step.kind = STEP_CLONE;
		return step;
	}
	if (role != SWITCHES)
		return (struct step){ .kind = UNWIND_ROOT };
	/* Before Go 1.21, systemstack and asmcgocall keep no frame that would lead back. */
	if (!progress.has_frame_pointer || !step.fp_offset)
		return (struct step){ .kind = UNWIND_STUCK };
	step.kind = UNWIND_FP;
	step.cfa_offset = -step.fp_offset;
	step.other_stack = true;
	return step;
}

static void advance(struct progress *progress, enum role role, const struct instruction *done)
{
	if (role == STARTS_THREAD) {
		progress->cloned |= done->is_system_call;
		progress->switched |= done->flow == FLOW_RETURN;
		return;
	}
	progress->switched |= done->sp.change == CHANGE_OTHER;
	/* A reload is part of an epilogue, and the code after that has its frame again. */
	if (done->fp.change == CHANGE_FROM_SP || done->fp.change == CHANGE_OTHER)
		progress->has_frame_pointer = done->fp.change == CHANGE_FROM_SP;
}

static void amend_switcher(const struct go_code *go, const struct go_function *function,
			   enum role role, span_list *spans)
{
	uint8_t bytes[MAX_SWITCHER_BYTES];
	uint64_t size = MIN(function->range.end - function->range.start, sizeof(bytes));
	struct code code = { bytes, 0, function->range.start };
	struct progress progress = {};
	span_list amended = {};
	bool in_epilogue = false;

	code.size = elf_file__read_address(go->file, code.address, bytes, size);
	for (size_t at = 0; at < code.size;) {
		struct instruction instruction = go->arch->decode(&code, at);
		const struct span *span = spans__find(spans, code.address + at);

		if (span)
			spans__add(&amended, code.address + at,
				   code.address + at + instruction.length,
				   amend(span->step, role,
					 in_epilogue ? (struct progress){} : progress));
		advance(&progress, role, &instruction);
		in_epilogue = instruction.flow == FLOW_NEXT && role == SWITCHES &&
			      (in_epilogue || instruction.fp.change == CHANGE_LOAD);
		at += instruction.length;
	}
	vec__free(spans);
	*spans = amended;
}

static void add_function(const struct go_code *go, const struct go_function *function,
			 uint64_t start, uint64_t end, span_list *out)
{
	struct go_values deltas = gopclntab__sp_deltas(go->functions, function);
	enum role role = role_of(function);
	span_list spans = {};

	while (go_values__next(&deltas))
		spans__add(&spans, deltas.range.start, MIN(deltas.range.end, function->range.end),
			   step_of(go->arch, deltas.value, role));
	if (role >= SWITCHES)
		amend_switcher(go, function, role, &spans);
	vec__each(span, &spans)
		spans__add(out, MAX(span->start, start), MIN(span->end, end), span->step);
	/* C code that Go's own linker placed is listed without frame sizes, and may have CFI. */
	if (spans.count)
		spans__add(out, MAX(function->range.start, start), MIN(function->range.end, end),
			   (struct step){ .kind = UNWIND_STUCK });
	vec__free(&spans);
}

void go_steps__add(const struct go_code *go, uint64_t start, uint64_t end, span_list *out)
{
	for (uint64_t at = start; at < end;) {
		struct go_function function;
		uint64_t next;

		if (gopclntab__find(go->functions, at, &function)) {
			add_function(go, &function, start, end, out);
			next = function.range.end;
		} else {
			next = gopclntab__next_start(go->functions, at);
		}
		at = MAX(next, at + 1);
	}
}
