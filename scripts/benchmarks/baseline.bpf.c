// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The hooks that a recording has on the path of every switch, left empty. */
#include "vmlinux/uapi.h"

#include <bpf/bpf_helpers.h>

#define EMPTY(hook)                                                                                \
	SEC("tp_btf/" #hook) int empty_##hook(void *context)                                       \
	{                                                                                          \
		return 0;                                                                          \
	}

EMPTY(sched_switch)
EMPTY(sched_wakeup)
EMPTY(sched_exit_tp)

char LICENSE[] SEC("license") = "Dual MIT/GPL";
