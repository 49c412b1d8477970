/* Spends its time inside a BPF program named spin_in_bpf: a long row of multiplications. */
#include <linux/bpf.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LENGTH 4000

int main(void)
{
	static struct bpf_insn code[LENGTH];
	static char packet[64];
	static union bpf_attr load = { .prog_type = BPF_PROG_TYPE_SOCKET_FILTER,
				       .insn_cnt = LENGTH,
				       .prog_name = "spin_in_bpf" };
	static union bpf_attr run = { .test = { .data_size_in = sizeof(packet), .repeat = 1000 } };

	code[0] = (struct bpf_insn){ .code = BPF_ALU64 | BPF_MOV | BPF_K, .imm = 3 };
	for (int i = 1; i < LENGTH - 1; i++)
		code[i] = (struct bpf_insn){ .code = BPF_ALU64 | BPF_MUL | BPF_X };
	code[LENGTH - 1] = (struct bpf_insn){ .code = BPF_JMP | BPF_EXIT };
	load.insns = (uintptr_t)code;
	load.license = (uintptr_t) "Dual MIT/GPL";
	run.test.prog_fd = syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof(load));
	run.test.data_in = (uintptr_t)packet;
	puts("ready");
	fflush(stdout);
	while (syscall(SYS_bpf, BPF_PROG_TEST_RUN, &run, sizeof(run)) == 0) {
	}
	perror("bpf");
	return 1;
}
