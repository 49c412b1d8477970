/* Loads a BPF program called "busy", attaches it to nothing, and has the kernel run it for ever. */
#include <linux/bpf.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CALLS 1000

int main(void)
{
	static struct bpf_insn code[CALLS + 1];
	static char packet[64];
	static union bpf_attr load = { .prog_type = BPF_PROG_TYPE_SOCKET_FILTER,
				       .insn_cnt = CALLS + 1,
				       .prog_name = "busy" };
	static union bpf_attr run = { .test = { .data_size_in = sizeof(packet), .repeat = 1000 } };

	for (int i = 0; i < CALLS; i++)
		code[i] = (struct bpf_insn){ BPF_JMP | BPF_CALL, .imm = BPF_FUNC_get_prandom_u32 };
	code[CALLS].code = BPF_JMP | BPF_EXIT;
	load.insns = (uintptr_t)code;
	load.license = (uintptr_t) "GPL";
	run.test.prog_fd = (uint32_t)syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof(load));
	run.test.data_in = (uintptr_t)packet;
	puts("ready");
	fflush(stdout);
	while (!syscall(SYS_bpf, BPF_PROG_TEST_RUN, &run, sizeof(run)))
		continue;
	return 1;
}
