/* The length and the fields of one x86-64 instruction. */
#ifndef OFFCPU_FLAME_X86_DECODE_H
#define OFFCPU_FLAME_X86_DECODE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define X86_MAX_LENGTH 15
#define X86_0F 0x100	/* added to the opcodes that follow 0f */
#define X86_OTHER 0x200 /* the opcode of every three-byte, VEX and EVEX instruction */
#define X86_RIP 16	/* as a base register */
#define X86_NO_BASE 17

struct x86_fields {
	uint16_t opcode;
	uint8_t length, rex;
	bool operand_16; /* has the 66 prefix */
	bool in_memory;	 /* `rm` is the base of an address, not the operand itself */
	bool indexed;
	uint8_t reg, rm; /* without a ModRM byte, `rm` is the register in the opcode */
	int32_t displacement;
	int32_t immediate; /* 0 unless it has 1 or 4 bytes */
};

/* False if the bytes are no instruction, or end before it does. */
bool x86__decode(const uint8_t *bytes, size_t size, struct x86_fields *out);

#endif
