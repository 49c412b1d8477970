/*
 * Written by hand because Debian has Zydis and diStorm only as shared libraries, and Capstone
 * is larger than the rest of the program.
 */
#include "unwind/x86_decode.h"

#include <string.h>

/*
 * What follows each opcode:  . nothing   m ModRM   b, w, d  1, 2, 4 bytes   z 2 or 4 bytes
 * B, Z ModRM and then b or z   v as wide as the register   a an address   e 3 bytes
 * t, T like B and Z for `test`, else like m   p a prefix   r REX   V VEX or EVEX   x invalid
 */
/* clang-format off */
static const char one_byte_forms[] =
	"mmmmbzxxmmmmbzx." "mmmmbzxxmmmmbzxx" "mmmmbzpxmmmmbzpx" "mmmmbzpxmmmmbzpx"
	"rrrrrrrrrrrrrrrr" "................" "xxVmppppzZbB...." "bbbbbbbbbbbbbbbb"
	"BZxBmmmmmmmmmmmm" "..........x....." "aaaa....bz......" "bbbbbbbbvvvvvvvv"
	"BBw.VVBZe.w..bx." "mmmmxxx.mmmmmmmm" "bbbbbbbbddxb...." "p.pp..tT......mm";
static const char two_byte_forms[] =
	"mmmmx.....x.xm.B" "mmmmmmmmmmmmmmmm" "mmmmxxxxmmmmmmmm" "......x.mxBxxxxx"
	"mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "BBBBmmm.mmxxmmmm"
	"dddddddddddddddd" "mmmmmmmmmmmmmmmm" "...mBmmm...mBmmm" "mmmmmmmmmmBmmmmm"
	"mmBmBBBm........" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm";
/* clang-format on */

static int32_t signed_at(const uint8_t *bytes, size_t size)
{
	int32_t value = 0;

	if (size == 1)
		return (int8_t)bytes[0];
	if (size == 4)
		memcpy(&value, bytes, sizeof(value));
	return value;
}

static const uint8_t *read_prefixes(const uint8_t *at, struct x86_fields *out)
{
	for (int count = 0; count < X86_MAX_LENGTH; count++, at++) {
		char form = one_byte_forms[*at];

		if (form != 'p' && form != 'r')
			break;
		out->rex = form == 'r' ? *at : 0;
		out->operand_16 |= *at == 0x66;
	}
	return at;
}

static const uint8_t *read_vector_opcode(const uint8_t *at, char *form)
{
	int map = at[0] == 0xc5 ? 1 : at[1] & 7;

	at += at[0] == 0xc5 ? 2 : at[0] == 0xc4 ? 3 : 4;
	if (map == 1 && *at == 0x77)
		*form = '.';
	else
		*form = map == 3 || (map == 1 && two_byte_forms[*at] == 'B') ? 'B' : 'm';
	return at + 1;
}

static const uint8_t *read_opcode(const uint8_t *at, struct x86_fields *out, char *form)
{
	out->opcode = X86_OTHER;
	if (one_byte_forms[*at] == 'V')
		return read_vector_opcode(at, form);
	if (*at != 0x0f) {
		out->opcode = *at;
		*form = one_byte_forms[*at];
		return at + 1;
	}
	*form = two_byte_forms[at[1]];
	if (at[1] == 0x38 || at[1] == 0x3a)
		return at + 3;
	out->opcode = X86_0F + at[1];
	return at + 2;
}

static const uint8_t *read_modrm(const uint8_t *at, struct x86_fields *out)
{
	int mode = *at >> 6, base = *at & 7;
	size_t size = mode == 1 ? 1 : mode == 2 ? 4 : 0;
	bool has_sib = mode != 3 && base == 4;

	out->reg = (*at >> 3 & 7) | (out->rex & 4) << 1;
	out->in_memory = mode != 3;
	at++;
	if (has_sib) {
		out->indexed = (*at >> 3 & 7) != 4 || out->rex & 2;
		base = *at++ & 7;
	}
	out->rm = base | (out->rex & 1) << 3;
	if (mode == 0 && base == 5) {
		out->rm = has_sib ? X86_NO_BASE : X86_RIP;
		size = 4;
	}
	out->displacement = signed_at(at, size);
	return at + size;
}

static size_t immediate_size(char form, const struct x86_fields *fields)
{
	size_t z = fields->operand_16 && !(fields->rex & 8) ? 2 : 4;
	bool is_test = (fields->reg & 7) < 2;

	switch (form) {
	case 'b':
	case 'B':
		return 1;
	case 'w':
		return 2;
	case 'e':
		return 3;
	case 'd':
		return 4;
	case 'a':
		return 8;
	case 'z':
	case 'Z':
		return z;
	case 'v':
		return fields->rex & 8 ? 8 : z;
	case 't':
		return is_test;
	case 'T':
		return is_test ? z : 0;
	default:
		return 0;
	}
}

bool x86__decode(const uint8_t *bytes, size_t size, struct x86_fields *out)
{
	uint8_t padded[2 * X86_MAX_LENGTH + 4]; /* as far as the steps below can read */
	const uint8_t *at;
	size_t immediate;
	char form;

	if (size < sizeof(padded)) {
		memset(padded, 0, sizeof(padded));
		bytes = memcpy(padded, bytes, size);
	}
	*out = (struct x86_fields){};
	at = read_opcode(read_prefixes(bytes, out), out, &form);
	out->rm = (out->opcode & 7) | (out->rex & 1) << 3;
	if (form == 'm' || form == 'B' || form == 'Z' || form == 't' || form == 'T')
		at = read_modrm(at, out);
	immediate = immediate_size(form, out);
	out->immediate = signed_at(at, immediate);
	out->length = at - bytes + immediate;
	return form != 'x' && out->length <= X86_MAX_LENGTH && out->length <= size;
}
