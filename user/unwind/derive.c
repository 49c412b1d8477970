/*
 * No symbols are needed. The depth of the stack (CFA - sp) is known at a return and at the
 * target of a call. It is carried backwards from the first and, with the places of the saved
 * registers, forwards from the second. Where the two disagree after a call, that call does not
 * return. Code that neither reaches is a case of a switch, or a function called by pointer.
 */
#include "unwind/derive.h"

#define UNKNOWN INT32_MIN
#define MAX_DEPTH (1 << 28)
#define IN_REGISTER 0
#define GONE 1 /* slots are negative */
#define NOWHERE UINT32_MAX
#define MAX_BACKWARD_PASSES 8
#define MAX_PROBE_INSTRUCTIONS 4
#define PROBE_BYTES 4096
#define MAX_PROLOGUE_INSTRUCTIONS 128

struct frame {
	int32_t depth, fp_depth;  /* CFA - sp and CFA - fp, or UNKNOWN */
	int32_t fp_slot, ra_slot; /* from the CFA, or IN_REGISTER, or GONE */
	uint32_t function;	  /* its first node, or NOWHERE */
	uint8_t ra_register;	  /* on x86, while the return address is popped */
	bool root;
};

struct node {
	struct instruction instruction;
	struct frame frame; /* before the instruction, if `reached` */
	uint32_t at, target;
	uint32_t dispatch; /* of a function's first node: its indirect jump */
	int32_t need;	   /* the depth from which the code that follows returns, or UNKNOWN */
	bool need_is_sure; /* no call lies on that way */
	bool reached, called, address_taken;
};

struct analysis {
	const struct arch *arch;
	VEC(struct node) nodes;
	VEC(uint32_t) pending, calls;
};

enum verdict {
	NO,
	MAYBE,
	YES,
};

static int32_t add_depth(int32_t depth, int64_t change)
{
	int64_t sum = depth + change;

	return depth == UNKNOWN || sum < 0 || sum > MAX_DEPTH ? UNKNOWN : (int32_t)sum;
}

static void decode_all(struct analysis *a, const struct code *code)
{
	__autofree uint32_t *number_plus_one = memory__zeroed(code->size, sizeof(uint32_t));

	vec__reserve(&a->nodes, code->size / 4);
	for (size_t at = 0; at < code->size;) {
		struct instruction instruction = a->arch->decode(code, at);

		vec__push(&a->nodes,
			  { instruction, .at = at, .dispatch = NOWHERE, .need = UNKNOWN });
		number_plus_one[at] = a->nodes.count;
		at += instruction.length;
	}
	vec__each(node, &a->nodes) {
		uint64_t at = node->instruction.target - code->address;

		node->target = node->instruction.target && at < code->size ? number_plus_one[at] - 1
									   : NOWHERE;
		if (node->target == NOWHERE)
			continue;
		a->nodes.items[node->target].called |= node->instruction.flow == FLOW_CALL;
		a->nodes.items[node->target].address_taken |= node->instruction.flow == FLOW_NEXT;
	}
}

/* A stack probe lowers sp by a page in each turn of a short loop, so by no known amount. */
static void mark_probe_loops(struct analysis *a)
{
	for (uint32_t number = 0; number < a->nodes.count; number++) {
		uint32_t top = a->nodes.items[number].target;

		if (top > number || number - top > MAX_PROBE_INSTRUCTIONS ||
		    a->nodes.items[number].instruction.flow != FLOW_BRANCH)
			continue;
		if (a->nodes.items[top].instruction.sp.offset > -PROBE_BYTES)
			continue;
		while (top <= number)
			a->nodes.items[top++].instruction.sp =
				(struct effect){ .change = CHANGE_OTHER };
	}
}

static int32_t need_at(const struct analysis *a, uint32_t number)
{
	if (number >= a->nodes.count)
		return UNKNOWN;
	return a->nodes.items[number].called ? a->arch->entry_depth : a->nodes.items[number].need;
}

static int32_t need_before(const struct analysis *a, uint32_t number, bool through_calls)
{
	const struct node *node = &a->nodes.items[number];
	int32_t next = need_at(a, number + 1);

	if (node->instruction.sp.change > CHANGE_ADD)
		return UNKNOWN;
	switch (node->instruction.flow) {
	case FLOW_RETURN:
		return a->arch->entry_depth;
	case FLOW_JUMP:
		return need_at(a, node->target);
	case FLOW_BRANCH:
		return next != UNKNOWN ? next : need_at(a, node->target);
	case FLOW_CALL: /* an empty frame after a call is most likely the next function's */
		return through_calls && next > a->arch->entry_depth ? next : UNKNOWN;
	case FLOW_NEXT:
		return add_depth(next, node->instruction.sp.offset);
	default:
		return UNKNOWN;
	}
}

static void spread_needs(struct analysis *a, bool through_calls)
{
	bool changed = true;

	for (int pass = 0; changed && pass < MAX_BACKWARD_PASSES; pass++) {
		changed = false;
		for (uint32_t number = a->nodes.count; number-- > 0;) {
			struct node *node = &a->nodes.items[number];

			if (node->need != UNKNOWN)
				continue;
			node->need = need_before(a, number, through_calls);
			node->need_is_sure = !through_calls && node->need != UNKNOWN;
			changed |= node->need != UNKNOWN;
		}
	}
}

/* Whether the way to the first call builds a frame: an aligned one, or one that holds lr. */
static enum verdict has_prologue(const struct analysis *a, uint32_t number)
{
	int32_t depth = a->arch->entry_depth;

	for (int i = 0; i < MAX_PROLOGUE_INSTRUCTIONS && number < a->nodes.count; i++) {
		const struct node *node = &a->nodes.items[number];
		const struct instruction *instruction = &node->instruction;

		if (instruction->lr.change == CHANGE_SAVE ||
		    (instruction->fp.change == CHANGE_SAVE && i < 2))
			return YES;
		if (instruction->flow == FLOW_CALL)
			return a->arch->entry_depth && depth % 16 == 0 ? YES : NO;
		if (instruction->sp.change == CHANGE_FROM_FP)
			return NO;
		if (instruction->flow >= FLOW_INDIRECT || instruction->sp.change == CHANGE_OTHER)
			break;
		depth = add_depth(depth, -(int64_t)instruction->sp.offset);
		if (depth < a->arch->entry_depth)
			return NO;
		number = instruction->flow == FLOW_JUMP ? node->target : number + 1;
	}
	return depth > a->arch->entry_depth ? YES : MAYBE;
}

/* x86's vfork keeps its return address in a register, where the child cannot overwrite it. */
static bool is_vfork(const struct analysis *a, uint32_t number)
{
	const struct node *node = &a->nodes.items[number];

	return number + 3 < a->nodes.count && node[0].instruction.popped_plus_one &&
	       node[2].instruction.is_system_call && node[3].instruction.sp.offset == -8;
}

static enum verdict starts_function(const struct analysis *a, uint32_t number)
{
	const struct node *node = &a->nodes.items[number];
	enum verdict verdict;

	if (node->need != UNKNOWN)
		return node->need == a->arch->entry_depth ? YES : NO;
	verdict = is_vfork(a, number) ? YES : has_prologue(a, number);
	return node->called || (verdict == MAYBE && node->address_taken) ? YES : verdict;
}

static void track_slot(int32_t *slot, struct effect effect, int32_t depth)
{
	int32_t below_cfa = add_depth(depth, -(int64_t)effect.offset);

	if (effect.change == CHANGE_SAVE) {
		if (*slot == IN_REGISTER && below_cfa > 0)
			*slot = -below_cfa;
	} else if (effect.change == CHANGE_LOAD && below_cfa > 0 && *slot == -below_cfa) {
		*slot = IN_REGISTER;
	} else if (effect.change != CHANGE_NONE && *slot == IN_REGISTER) {
		*slot = GONE;
	}
}

static struct frame frame_after(const struct analysis *a, const struct node *node)
{
	const struct instruction *instruction = &node->instruction;
	struct frame frame = node->frame;

	if (instruction->sp.change == CHANGE_FROM_FP)
		frame.depth = frame.fp_depth;
	else if (instruction->sp.change == CHANGE_OTHER)
		frame.depth = UNKNOWN;
	frame.depth = add_depth(frame.depth, -(int64_t)instruction->sp.offset);
	if (instruction->fp.change == CHANGE_FROM_SP)
		frame.fp_depth = add_depth(frame.depth, -(int64_t)instruction->fp.offset);
	else if (instruction->fp.change >= CHANGE_LOAD)
		frame.fp_depth = UNKNOWN;
	track_slot(&frame.fp_slot, instruction->fp, frame.depth);
	track_slot(&frame.ra_slot, instruction->lr, frame.depth);
	if (node->frame.depth == a->arch->entry_depth)
		frame.ra_register = instruction->popped_plus_one;
	return frame;
}

static void reach(struct analysis *a, uint32_t number, struct frame frame)
{
	struct node *node;

	if (number >= a->nodes.count || a->nodes.items[number].reached)
		return;
	node = &a->nodes.items[number];
	if (frame.depth == UNKNOWN && frame.fp_depth == UNKNOWN && !frame.root)
		frame.depth = node->need;
	node->frame = frame;
	node->reached = true;
	vec__push(&a->pending, number);
}

static void follow(struct analysis *a, uint32_t number)
{
	const struct node *node = &a->nodes.items[number];
	struct frame frame = frame_after(a, node);

	switch (node->instruction.flow) {
	case FLOW_CALL:
		vec__push(&a->calls, number);
		break;
	case FLOW_BRANCH:
		reach(a, node->target, frame);
		reach(a, number + 1, frame);
		break;
	case FLOW_NEXT:
		reach(a, number + 1, frame);
		break;
	case FLOW_JUMP:
		reach(a, node->target, frame);
		break;
	case FLOW_INDIRECT:
		if (frame.function != NOWHERE) {
			uint32_t *dispatch = &a->nodes.items[frame.function].dispatch;

			if (*dispatch == NOWHERE || frame.depth != a->arch->entry_depth)
				*dispatch = number;
		}
		break;
	}
}

static bool call_returns(const struct analysis *a, uint32_t call)
{
	const struct frame *frame = &a->nodes.items[call].frame;
	uint32_t next = call + 1;

	while (next < a->nodes.count && a->nodes.items[next].instruction.padding)
		next++;
	if (next == a->nodes.count || a->nodes.items[next].called)
		return false;
	if (frame->depth != UNKNOWN && a->nodes.items[next].need != UNKNOWN && !frame->root)
		return frame->depth == a->nodes.items[next].need;
	if (next > call + 1 && a->nodes.items[next].instruction.flow == FLOW_JUMP)
		return false; /* nobody aligns a jump, unless it is all of a function */
	if (frame->depth == a->arch->entry_depth && a->arch->entry_depth && !frame->root)
		return true;
	return starts_function(a, next) != YES;
}

/* A jump is better evidence than the return from a call, so jumps are followed first. */
static void spread_frames(struct analysis *a)
{
	while (a->pending.count || a->calls.count) {
		uint32_t call;

		while (a->pending.count)
			follow(a, a->pending.items[--a->pending.count]);
		if (!a->calls.count)
			break;
		call = a->calls.items[--a->calls.count];
		if (call_returns(a, call))
			reach(a, call + 1, frame_after(a, &a->nodes.items[call]));
	}
}

static struct frame entry_frame(const struct analysis *a, uint32_t number)
{
	return (struct frame){ .depth = a->arch->entry_depth,
			       .fp_depth = UNKNOWN,
			       .ra_slot = -a->arch->entry_depth,
			       .function = number };
}

/* It may begin with a nop, which holds the place of a landing pad. */
static void start_function(struct analysis *a, uint32_t number)
{
	reach(a, number, entry_frame(a, number));
	if (number && a->nodes.items[number - 1].instruction.padding)
		reach(a, number - 1, entry_frame(a, number));
}

/* `function` is the one before the node, which nothing seen so far leads to. */
static void adopt_orphan(struct analysis *a, uint32_t number, uint32_t function)
{
	const struct node *node = &a->nodes.items[number];
	uint32_t dispatch = function == NOWHERE ? NOWHERE : a->nodes.items[function].dispatch;
	const struct frame *switched = dispatch == NOWHERE ? NULL : &a->nodes.items[dispatch].frame;
	enum verdict verdict = starts_function(a, number);

	if (switched &&
	    (node->need == UNKNOWN || switched->depth == UNKNOWN ? verdict != YES
								 : switched->depth == node->need))
		reach(a, number, *switched);
	else if (verdict == YES ||
		 (verdict == MAYBE && function != NOWHERE && node[-1].instruction.padding))
		start_function(a, number);
	spread_frames(a);
}

static void adopt_orphans(struct analysis *a)
{
	uint32_t function = NOWHERE;
	bool after_break = true;

	for (uint32_t number = 0; number < a->nodes.count; number++) {
		const struct node *node = &a->nodes.items[number];
		enum flow flow = node->instruction.flow;

		if (after_break && !node->reached && !node->instruction.padding)
			adopt_orphan(a, number, function);
		if (node->reached)
			function = node->frame.function;
		if (!node->instruction.padding)
			after_break = flow != FLOW_NEXT && flow != FLOW_BRANCH;
	}
}

static void start_at_known_entries(struct analysis *a, uint64_t entry_at)
{
	for (uint32_t number = 0; number < a->nodes.count; number++) {
		const struct node *node = &a->nodes.items[number];
		struct frame frame = entry_frame(a, number);

		/* Some linkers give a library the start of its code as an entry point. */
		frame.root = node->at == entry_at && node->need == UNKNOWN;
		if (frame.root || (node->called && starts_function(a, number) == YES))
			reach(a, number, frame);
	}
	spread_frames(a);
}

static struct step step_of(const struct analysis *a, const struct node *node)
{
	struct frame frame = node->frame;
	struct step step = { .kind = UNWIND_STUCK };
	bool has_frame_pointer;

	if (node->reached && frame.root)
		return (struct step){ .kind = UNWIND_ROOT };
	if (!node->reached) {
		frame = entry_frame(a, NOWHERE);
		frame.depth = a->arch->entry_depth ? node->need : UNKNOWN;
		frame.fp_slot = GONE;
	}
	if (node->need_is_sure && frame.depth != node->need)
		frame.depth = UNKNOWN;
	/* As compilers do: on x86 a frame pointer wins, on arm64 only where sp is unknown. */
	has_frame_pointer = frame.fp_depth > 0 && frame.fp_slot == -frame.fp_depth &&
			    (a->arch->entry_depth || frame.depth == UNKNOWN);
	if (frame.ra_slot == GONE || (frame.depth == UNKNOWN && !has_frame_pointer))
		return step;
	step = (struct step){ .kind = has_frame_pointer ? UNWIND_FP : UNWIND_SP,
			      .inferred = true,
			      .fp_lost = frame.fp_slot == GONE,
			      .cfa_offset = has_frame_pointer ? frame.fp_depth : frame.depth,
			      .fp_offset = frame.fp_slot == GONE ? 0 : frame.fp_slot,
			      .ra_offset = frame.ra_slot };
	if (step.cfa_offset < a->arch->entry_depth) { /* vfork's child would overwrite the slot */
		if (!node->reached || !frame.ra_register)
			return (struct step){ .kind = UNWIND_STUCK };
		step.kind = STEP_RA_IN_REGISTER;
		step.ra_offset = frame.ra_register - 1;
	}
	return step;
}

/* Believes the analysis only where it says that the frame is not built yet. */
static struct step prefer_frame_pointer(const struct node *node, struct step step)
{
	bool frameless = step.kind == UNWIND_SP && step.cfa_offset <= 16 && !step.fp_lost;

	if (frameless && node->instruction.flow != FLOW_CALL)
		return step;
	return (struct step){ UNWIND_FP, .inferred = true, .cfa_offset = 16, .fp_offset = -16,
			      .ra_offset = -8 };
}

void derive__steps(const struct code *code, const struct derive_opts *opts, span_list *out)
{
	struct analysis a = { .arch = opts->arch };

	decode_all(&a, code);
	mark_probe_loops(&a);
	spread_needs(&a, false);
	spread_needs(&a, true);
	start_at_known_entries(&a, opts->entry_point ? opts->entry_point - code->address : NOWHERE);
	adopt_orphans(&a);
	vec__each(node, &a.nodes) {
		uint64_t start = code->address + node->at;
		struct step step = step_of(&a, node);

		if (opts->keeps_frame_pointer)
			step = prefer_frame_pointer(node, step);
		spans__add(out, start, start + node->instruction.length, step);
	}
	vec__free(&a.nodes);
	vec__free(&a.pending);
	vec__free(&a.calls);
}

bool derive__is_padding(const struct code *code, const struct arch *arch)
{
	for (size_t at = 0; at < code->size;) {
		struct instruction instruction = arch->decode(code, at);

		if (!instruction.padding)
			return false;
		at += instruction.length;
	}
	return true;
}
