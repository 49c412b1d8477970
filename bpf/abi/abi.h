/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Settings, map entries and records that the BPF programs share with user space. */
#ifndef OFFCPU_FLAME_ABI_H
#define OFFCPU_FLAME_ABI_H

#ifdef __bpf__
#include "vmlinux/vmlinux.h"
#else
#include <linux/types.h>
#include <stdbool.h>
#endif

#include "bpf/abi/generated_code.h"
#include "bpf/abi/hash.h"
#include "bpf/abi/latency.h"
#include "bpf/abi/registers.h"
#include "bpf/abi/runtime.h"
#include "bpf/abi/unwind_rule.h"

#define COMM_BYTES 16
#define MAX_TARGET_COMMS 8
#define MAX_TARGET_CGROUPS 8
#define KERNEL_MAX_FRAMES 127
#define COPY_PAGE_BYTES 4096
#define MAX_COPY_PAGES (2 * (UNWIND_MAX_STACK_BYTES / COPY_PAGE_BYTES + 2))
#define CUT_SLOTS 4
#define HOT_SLOTS 1024
#define MOST_FOLLOWED_CHILDREN 256
#define COMMAND_BYTES 256
#define CALL_ROLES 512
#define TABULATED_US 1024
#define FAST_SWITCHES_A_SECOND 10000 /* a hook on each then takes about 0.1% of a CPU */
#define LONG_WAIT_NS 1000000ULL	     /* longer and shorter waits have a budget each */

/* Where a system call's arguments say what it waits on. */
enum call_role {
	ROLE_NONE,
	ROLE_DESCRIPTOR,
	ROLE_SENDFILE,
	ROLE_MAPPING,
	ROLE_FUTEX,
	ROLE_CHILD,
	ROLE_EPOLL,
	ROLE_EPOLL_TIMESPEC,
	ROLE_POLL,
	ROLE_PPOLL,
	ROLE_SELECT,
	ROLE_PSELECT,
};

/* Fixed before loading, so the verifier removes the code that they turn off. */
struct settings {
	__u64 min_wait_ns, max_wait_ns;
	__u64 stall_ns;	  /* a wait this long is an event; all ones: none is */
	__u64 planned_ns; /* the shorter of that and LONG_WAIT_NS */
	__u64 spaced_ns;  /* a shorter wait at a known wait site gets a stack less often */
	__u64 sample_period_ns;
	__u64 cgroup_ids[MAX_TARGET_CGROUPS];
	__u64 comms[MAX_TARGET_COMMS][COMM_BYTES / 8];
	__u32 cgroup_count, comm_count;
	__u32 state_mask;
	__u32 budget_ppm;	   /* of one CPU; 0: take every stack */
	__u32 sampler_divisor;	   /* CPU samples take at most one part in this many of a CPU */
	__u32 copied_sample_ticks; /* a RUNTIME_COPIED process gets one CPU sample in this many */
	__u32 ring_bytes;
	__u32 page_shift;
	__u32 site_tables; /* 0: waits are not added up by wait site */
	bool filter_states;
	bool whole_machine;
	bool follow_children;
	bool wait_stacks;
	bool queue_clock;	  /* no hook on wake-ups; see sched/queue_clock.h */
	bool resume_by_interrupt; /* while the resume hook is off; see sched/resume_plan.h */
	bool fast_path;		  /* see sched/fast_path.h */
	bool wakers;
	bool objects;
	bool follow;	  /* processes outside the target may be added */
	bool commands;	  /* send command lines */
	bool competitors; /* count who had the CPU that a thread queued for */
	__u8 call_roles[CALL_ROLES];
	__u8 buckets_by_us[TABULATED_US]; /* what latency_bucket gives, up to LONG_WAIT_NS */
	struct latency_settings latency;
};

/* Written rarely, by user space and the first iterator; the hooks hardly ever. */
struct control {
	/*
	 * Time is cut into windows: number N starts at cuts_ns[N % CUT_SLOTS], which may still lie
	 * ahead. Window 0 is the time before the recording.
	 */
	__u64 cuts_ns[CUT_SLOTS];
	__u32 window;
	__u32 id_epoch;	      /* goes into stack IDs, so that user space can forget old ones */
	__u32 count_side;     /* which of the two count maps takes new counts */
	__u32 copy_cost_ns;   /* what user space spends on one stack copy */
	bool reader_asleep;   /* worth a wake-up */
	bool resume_hook_off; /* see sched/resume_plan.h */
	bool switches_fast;   /* some CPU does, says the resume hook */
	bool seeding;
	bool seed_again; /* a process has come to match, and its sleeping threads are unknown */

	__u64 watched_task; /* the targets live as long as it does, so its end wakes the reader */
	__u64 own_pid_namespace;
	__u32 own_pid_level;
	__u32 own_tgid;
	__u32 followed_children; /* of processes outside the target, so far */
	__u32 runtime_count;	 /* entries in the map of runtimes */

	/* By window: the longest wait that was to be an event, and could not. */
	__u64 missing_ns[CUT_SLOTS];
};

/* Why a process or thread is wanted; the key is its number in our PID namespace. */
enum wanted {
	WANTED_PROCESS = 1,
	WANTED_THREAD = 2,
	WANTED_FROM_EXEC = 4,
	WANTED_AS_EVIDENCE = 8,
};

/* What a thread's time goes into. The last three are runnable: woken, preempted, over quota. */
enum cpu_state {
	STATE_RUNNING,
	STATE_BLOCKED,
	STATE_RUN_QUEUE,
	STATE_PREEMPTED,
	STATE_THROTTLED,
	STATE_COUNT,
};

enum wait_flag {
	WAIT_IO = 1,
	WAIT_STOPPED = 2,
	WAIT_32_BIT = 4,
	WAIT_KERNEL_THREAD = 8,
	WAIT_ON_PIPE = 16, /* what the call's first argument is, if taken as a descriptor */
	WAIT_ON_SOCKET = 32,
	WAIT_ON_FILE = 64,
};

/* One absence from the CPU. */
struct wait {
	__u64 blocked_ns, runnable_ns;
	__u16 task_state;
	__u8 runnable_state; /* enum cpu_state */
	__u8 flags;	     /* enum wait_flag */
	__u32 site_key;	     /* see wait_sites.h; 0: it has no site */
};

struct account {
	__u64 time_ns[STATE_COUNT];
	__u64 iowait_ns;
	__u64 switches;
	__u64 left_out_ns[STATE_COUNT]; /* by -m, -M or --state */
	__u64 lost_ns[STATE_COUNT];	/* was due a stack, but could not be counted */
};

enum record_type {
	RECORD_THREAD, /* struct thread_state, at its exit or exec */
	RECORD_RENAME, /* struct thread_state, as its time under a name ends */
	RECORD_PROCESS,
	RECORD_KERNEL_STACK,
	RECORD_USER_STACK,
	RECORD_PAGE,
	RECORD_UNREAD_PAGES,
	RECORD_COPY,
	RECORD_SCRIPT_CODE,
	RECORD_WAKER,
	RECORD_OPEN_WAIT,
	RECORD_EVENT,
	RECORD_OBJECT,
	RECORD_STDIO,
	RECORD_COMMAND,
	RECORD_SITE_TABLE,
	RECORD_WAKE_UP, /* a header alone, for the reader to look at the maps and at `control` */
};

struct record_header {
	__u32 type;
	__u32 window;
};

struct thread_name {
	__u32 tgid, tid; /* in our PID namespace; 0 outside it */
	char comm[COMM_BYTES];
	char process_comm[COMM_BYTES];
};

enum waker_draw {
	WAKER_UNSEEN,
	WAKER_SKIPPED,
	WAKER_TAKEN,
};

/*
 * Keyed by the address of the task. A thread that died unreported is kept under an odd key. One
 * that switches often moves to a slot of an array, and of its entry only `hot_slot` then holds.
 */
struct thread_state {
	struct record_header header; /* the window is that of `account` */
	__u64 since_ns;
	__u8 cpu_state; /* what it has been doing since then */
	bool straddles; /* the wait began before the window */
	bool dead;
	bool rename_due; /* it is to be called next_comm */
	__u8 waker_draw;
	bool is_evidence; /* it is no part of the target */
	__u16 hot_slot;	  /* its number plus 1, or 0 */
	struct wait wait;
	__u16 site_table;   /* its number plus 1, or 0 */
	bool queue_unknown; /* the kernel's count of this wait's queueing includes sleep */
	__u32 site_window;  /* the last in which it asked for a table */
	union {
		__u64 throttle_clock_ns;
		__u64 run_delay_ns; /* with settings.queue_clock: the kernel's, as the wait began */
	};
	__u64 woken_ns; /* with that: when the sleep ended, unless this is before since_ns */
	struct account account;

	__u64 waker;
	__u64 waker_span_ns, waker_threshold_ns; /* the odds of the draw */
	__u64 serial;	    /* of this thread under this name; an exec changes it */
	__u64 first_serial; /* 0 while a new name would count from its birth */
	__u64 program;	    /* shared by a process's threads, until its exec */
	struct thread_name name;
	char next_comm[COMM_BYTES];

	/* The window before: what had ended, and what was under way at the cut. */
	struct account closed;
	struct wait closed_wait;
	__u64 blocked_at_cut_ns, runnable_at_cut_ns; /* of that wait, in all earlier windows */

	struct thread_stamps stamps; /* only with settings.latency.stamp_threads */
};

/* A stack ID is one of these, or is defined by an earlier record of the same window. */
#define STACK_NONE 0
#define STACK_LOST 2
#define STACK_32_BIT 4
#define STACK_DEFINED (1ULL << 63)
#define STACK_COPIED 1 /* the ID of a copy */

/* Where a thread is. */
struct site {
	__u64 user_stack, kernel_stack;
	__s32 syscall; /* negative: none */
	__u32 flags;   /* enum wait_flag */
};

struct count_key {
	__u64 serial;
	struct site site;
	__u64 waker;
	__u32 window;
	__u8 cpu_state;
	__u8 bucket;	 /* log2 of the microseconds */
	__u16 wait_site; /* its number plus 1, if the time is in the thread's site table; or 0 */
	__u64 object;	 /* an ID like a stack's, or 0 */
};

#define COUNT_ONE 256

struct count_value {
	__u64 measured_ns, estimated_ns;
	__u64 count; /* in units of 1/COUNT_ONE */
	__u64 largest_threshold_ns;
	__u64 variance; /* of estimated_ns, or of the count of CPU samples; see variance_of */
};

#define VARIANCE_UNIT_NS 256

/* Of a draw that adds `weight_ns` where the truth is `weight_ns - excess_ns`. */
#define variance_of(weight_ns, excess_ns)                                                          \
	((weight_ns) / VARIANCE_UNIT_NS * ((excess_ns) / VARIANCE_UNIT_NS))

/* A process that is followed from now on, or that has just run a new program. */
struct process_record {
	struct record_header header;
	__u64 time_ns;
	__u32 tgid, parent;
};

/* The start of a new program's arguments, each with its NUL. */
struct command_record {
	struct record_header header;
	__u32 tgid, bytes;
	char text[COMMAND_BYTES];
};

/* A user frame is a module's number and an offset in its file, or MODULE_JIT and an address. */
#define FRAME_OFFSET_BITS 48
#define FRAME_OFFSET_MASK ((1ULL << FRAME_OFFSET_BITS) - 1)
#define MODULE_JIT 0
#define MODULE_SCRIPT 0xffff /* in user space only, with a number from script_frames.h */
#define FILE_KEY_VDSO 1

/* A second key for a file, which user space can work out. `modified` is seconds << 30 | ns. */
static inline __attribute__((always_inline)) __u64 foreseen_file_key(__u64 inode, __u64 size,
								     __u64 modified)
{
	return hash_mix(hash_mix(hash_mix(0, (__u32)inode), size), modified);
}

/* Followed by `depth` frames, leaf first, and then by what was taken of script frames. */
struct stack_record {
	struct record_header header;
	__u64 id;
	__u64 time_ns;
	__u32 tgid;
	__u16 depth;
	__u16 whole;
	__u64 taken_bytes;
};

/* Followed by a function that later stacks of the process refer to, in its runtime's own form. */
struct script_code_record {
	struct record_header header;
	__u64 time_ns;
	__u32 tgid, bytes;
};

/* Pages come first, then the copy that they belong to, all from one source. */
struct page_record {
	struct record_header header;
	__u64 copy_id;
	__u32 source;
	__u32 number;
	__u8 bytes[COPY_PAGE_BYTES];
};

/* Stands for the pages of a waiting thread, where the iterator cannot read them. */
struct unread_pages_record {
	struct record_header header;
	__u64 copy_id;
	__u64 task, serial;
	__u64 start;
	__u32 source, page_count;
};

/* Precedes a stack_record with the frames, if any, that lie below the copied stack. */
struct copy_record {
	struct record_header header;
	__u64 registers[REGISTER_WORDS];
	__u64 start;
	__u64 other_start; /* of the stack that a handler on a signal stack interrupted */
	__u32 source;
	__u16 page_count, other_page_count; /* the other stack's pages are numbered last */
	bool midway;			    /* only pc, sp and fp are known */
	bool exact_pc;			    /* pc is no return address */

	/* The code that had no rule. The key stands for the file's identity and version. */
	__u64 miss_address, miss_offset, miss_file_key;
	struct anonymous_area
		anonymous; /* the key is always set; the range if that code lies there */
};

struct waker_record {
	struct record_header header;
	__u64 id;
	struct site site;
	struct thread_name name;
};

/* The stack of a wait that was under way when window `closed_window` ended. */
struct open_wait_record {
	struct record_header header;
	__u64 serial;
	struct site site;
	__u64 object;
	__u32 closed_window;
	__u32 unused;
};

/* A long wait. It is not in the count maps. */
struct event_record {
	struct record_header header;
	struct count_key key;
	__u64 end_ns, length_ns;
	__u64 earlier_ns; /* its length before this window */
};

enum object_type {
	OBJECT_IS_TIMEOUT,
	OBJECT_IS_IPV4_PEER, /* address; the port is `number` */
	OBJECT_IS_IPV6_PEER,
	OBJECT_IS_SERVER_PORT,
	OBJECT_IS_UNBOUND_PORT, /* of a datagram socket that has no peer, and did not choose it */
	OBJECT_IS_UNIX_PEER,	/* the text is its path, or a NUL and an abstract name */
	OBJECT_IS_UNIX_SERVER,
	OBJECT_IS_SOCKET_PAIR,	/* `number` is the inode of the other end */
	OBJECT_IS_PIPE_TO_READ, /* `number` is the inode */
	OBJECT_IS_PIPE_TO_WRITE,
	OBJECT_IS_PATH,	 /* the text has its names, last first, each with a NUL */
	OBJECT_IS_FUTEX, /* `number` is its address */
	OBJECT_IS_CHILD, /* the text is its name */
};

enum object_flag {
	OBJECT_WAS_MAPPED = 1, /* found by a page fault's address, not by a call's arguments */
	OBJECT_DELETED = 2,
	OBJECT_PATH_CUT = 4,
	OBJECT_UNMOUNTED = 8, /* like an eventfd, it has a name and no path */
};

#define OBJECT_TEXT_BYTES 1024
#define OBJECT_NAME_BYTES 256

/* Sent without the unused part of the text. */
struct object_record {
	struct record_header header;
	__u64 id, time_ns;
	__u64 number;
	__u64 address[2];
	__u32 tgid; /* of the thread that waited, for a futex, a pipe or a socket pair */
	__u8 type, flags;
	__u16 text_bytes;
	char text[OBJECT_TEXT_BYTES + OBJECT_NAME_BYTES];
};

/* The pipes and sockets that a new program has as its first three descriptors. */
struct stdio_record {
	struct record_header header;
	__u64 inodes[3]; /* 0 for anything else */
	char comm[COMM_BYTES];
	__u32 tgid;
	bool writes[3];
	bool unused;
};

/* A recorded process queued for a CPU until the other gave it up. */
struct competitor_key {
	__u32 queued_tgid, tgid;
};

struct competitor_value {
	__u64 queued_ns;
	char comm[COMM_BYTES];
};

/* The value of a chunk, whose key is a frame >> UNWIND_CHUNK_BITS. */
struct rule_range {
	__u32 first, count;
};

#define RULE_SLOTS (1U << 16)
#define ROWS_PER_BLOCK 240 /* with its key and the kernel's header, just under a kilobyte */
#define ROW_BLOCKS 12288
#define RULE_CACHE_SLOTS (1U << 15)

/* Code has many rows but few different rules, so a row holds only its rule's number. */
struct rule_row {
	__u16 start, rule;
};

/* A chunk begins a new one, so that none changes while a walk may be reading it. */
struct row_block {
	struct rule_row rows[ROWS_PER_BLOCK];
};

struct rule_slot {
	struct unwind_rule rule;
	__u32 unused;
};

enum counter {
	COUNTER_NEW_COUNTS,
	COUNTER_SAMPLES,
	COUNTER_SAMPLE_COPIES,
	COUNTER_RING_FULL,
	COUNTER_COUNTS_FULL,
	COUNTER_RESUME_MISSED,
	COUNTER_THREADS_FULL,
	COUNTER_UNTRACKED_NS,
	COUNTER_PAGES_LOST,
	COUNTER_OPEN_WAITS_NATIVE,
	COUNTER_KERNEL_STACKS_LOST,
	COUNTER_SAMPLES_SKIPPED,
	COUNTER_WAKERS_SKIPPED,
	COUNTER_QUEUE_UNKNOWN,
	COUNTER_SWITCHES_MISSED,
	COUNTER_LONG_WAITS,
	COUNTER_COUNT,
};

struct counters {
	__u64 values[COUNTER_COUNT];
};

#endif
