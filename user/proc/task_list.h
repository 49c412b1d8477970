/* The processes and threads that /proc lists now. The caller frees the vectors. */
#ifndef OFFCPU_FLAME_TASK_LIST_H
#define OFFCPU_FLAME_TASK_LIST_H

#include "base/vec.h"

#include <stdint.h>

#define TASK_NAME_LENGTH 15

struct listed_process {
	uint32_t tgid, parent;
	char comm[TASK_NAME_LENGTH + 1];
};

struct process_list {
	VEC(struct listed_process) all; /* by tgid */
};

struct process_list process_list__read(void);
const struct listed_process *process_list__find(const struct process_list *list, uint32_t tgid);

struct thread_list {
	VEC(uint32_t) tids;
};

void thread_list__add(struct thread_list *list, uint32_t tgid);

#endif
