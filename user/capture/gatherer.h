/* Moves what the kernel has recorded into the two windows that can be open at a time. */
#ifndef OFFCPU_FLAME_GATHERER_H
#define OFFCPU_FLAME_GATHERER_H

#include "capture/stack_reader.h"

struct gatherer;

/* `stacks` is NULL for a recording without any. The ring buffer is added to epoll_fd. */
int gatherer__new(const struct tracer *tracer, struct stack_reader *stacks, int epoll_fd,
		  struct gatherer **out, struct error *err);
void gatherer__free(struct gatherer *gatherer); /* accepts NULL */

/* Empties the ring buffer, and the count maps when due. True if more is likely to come soon. */
bool gatherer__gather(struct gatherer *gatherer);

/* Empties the ring buffer alone; the argument is a gatherer. */
void gatherer__read_ring(void *gatherer);

bool gatherer__has_threads(struct gatherer *gatherer);

/* Completes the current window, whose end must have passed, and hands it over. */
int gatherer__close_window(struct gatherer *gatherer, struct window **out, struct error *err);

#endif
