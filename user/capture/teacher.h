/* Loads unwind rules into the kernel, a chunk of a file at a time, as stacks turn out to need them.
 */
#ifndef OFFCPU_FLAME_TEACHER_H
#define OFFCPU_FLAME_TEACHER_H

#include "capture/tracer.h"
#include "proc/spaces.h"

struct teacher;

int teacher__new(const struct tracer *tracer, struct modules *modules, struct teacher **out,
		 struct error *err);
void teacher__free(struct teacher *teacher); /* accepts NULL */

/* Tells the kernel which module its key for a file stands for. */
void teacher__introduce(struct teacher *teacher, uint64_t file_key,
			const struct code_location *location);

/* The kernel names them no more, until they are introduced again. */
void teacher__forget_unused_files(struct teacher *teacher);

/* Loads the rules around a location, unless they are loaded. */
void teacher__teach(struct teacher *teacher, const struct code_location *location);

#endif
