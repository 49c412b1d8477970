/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The kernel's types for block I/O, and for the workers that submit much of it. */
#ifndef OFFCPU_FLAME_VMLINUX_BLOCK_H
#define OFFCPU_FLAME_VMLINUX_BLOCK_H

#include "vmlinux/vmlinux.h"

#define MINOR_BITS 20
#define REQ_OP_MASK 0xff

enum req_op {
	REQ_OP_READ = 0,
	REQ_OP_WRITE = 1,
	REQ_OP_FLUSH = 2,
	REQ_OP_DISCARD = 3,
	REQ_OP_WRITE_ZEROES = 9,
};

/* The values move between releases: use bpf_core_enum_value. */
enum req_flag_bits {
	__REQ_FUA,
	__REQ_PREFLUSH,
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct request_queue {
	const struct blk_mq_ops *mq_ops;
	struct gendisk *disk;
};

struct gendisk {
	int major;
	int first_minor;
	char disk_name[32];
	struct request_queue *queue;
};

struct block_device {
	struct gendisk *bd_disk;
};

struct bvec_iter {
	__u64 bi_sector;
	unsigned int bi_size;
};

struct bio {
	struct bio *bi_next;
	struct block_device *bi_bdev;
	__u32 bi_opf;
	__u8 bi_status;
	struct bvec_iter bi_iter;
};

struct request {
	struct request_queue *q;
	__u32 cmd_flags;
	unsigned int __data_len;
	struct bio *bio;
};

struct workqueue_struct {
	char name[24];
};

struct pool_workqueue {
	struct workqueue_struct *wq;
};

struct worker {
	struct pool_workqueue *current_pwq;
};

struct kthread {
	void *data;
};

#pragma clang attribute pop

#endif
