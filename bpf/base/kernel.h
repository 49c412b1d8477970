/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * What kernels before 6.1 do differently. The programs are built a second time with FALLBACKS
 * defined, and fallbacks.h then gives these names, and those of missing helpers, another meaning.
 */
#ifndef OFFCPU_FLAME_BPF_KERNEL_H
#define OFFCPU_FLAME_BPF_KERNEL_H

#include "vmlinux/vmlinux.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#ifdef FALLBACKS
#include "bpf/base/fallbacks.h"
#else

#define USES_FALLBACKS false
#define LARGE_ARRAY(name, bytes) extern __u8 name[bytes]
#define large_array__at(name, index) (&(name)[index])
#define ITERATOR_THAT_READS_MEMORY "iter.s/task"

/* For a task that may be the current one. */
#define task__field(task, field) ((task)->field)

#define task__state(task) ((task)->__state)
#define task__state_at_switch(task, preempted, argument)                                           \
	((argument)&mask_if((task)->__state) & ~mask_if(preempted))
#define task__kthread(task) BPF_CORE_READ(task, worker_private)
#define kernel__learn_stack_layout(task)

#define bio__disk(bio) ((bio)->bi_bdev->bd_disk)
#define request__disk(request) ((request)->q->disk)
#define queue__disk(queue, bio) ((queue)->disk)
#define block_event__subject(event, context) ((void *)(context)[0])

/* After a function that is passed to bpf_loop, if fallbacks.h runs it apart. */
#define LOOP_STEP(step, states, context_type)

/* Before a function that is little but a loop, and takes no pointer. */
#define LOOP_FUNCTION static __always_inline

#endif

#endif
