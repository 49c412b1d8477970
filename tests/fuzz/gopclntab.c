/* The input is what follows the first word of a .gopclntab; a small ELF file is put around it. */
#include "symbols/gopclntab.h"

#include "symbols/go_module.h"

#include <assert.h>

#define MAX_TABLE_BYTES 4096
#define MAX_FUNCTIONS 16

struct image {
	Elf64_Ehdr header;
	Elf64_Phdr segment;
	Elf64_Shdr sections[3];
	char names[16];
	uint32_t magic, sizes;
	uint8_t table[MAX_TABLE_BYTES];
};

static void wrap(struct image *image, uint32_t magic, const uint8_t *data, size_t size)
{
	uint64_t table = offsetof(struct image, magic);

	*image = (struct image){
		.header = { .e_ident = { ELFMAG0, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB },
			    .e_phoff = offsetof(struct image, segment),
			    .e_shoff = offsetof(struct image, sections),
			    .e_phnum = 1,
			    .e_shnum = 3,
			    .e_shstrndx = 1 },
		.segment = { .p_type = PT_LOAD, .p_filesz = sizeof(*image) },
		.sections[1] = { .sh_offset = offsetof(struct image, names), .sh_size = 16 },
		.sections[2] = { .sh_name = 1, .sh_addr = table, .sh_offset = table, .sh_size = 8 },
		.names = "\0.gopclntab",
		.magic = magic,
		.sizes = 0x08010000,
	};
	memcpy(image->table, data, size < MAX_TABLE_BYTES ? size : MAX_TABLE_BYTES);
}

static void visit(struct gopclntab *table, uint64_t address)
{
	struct source_frames frames;
	struct go_function function;

	if (!gopclntab__find(table, address, &function))
		return;
	assert(address_range__holds(function.range, address));
	for (struct go_values deltas = gopclntab__sp_deltas(table, &function);
	     go_values__next(&deltas);)
		continue;
	gopclntab__frames(table, &function, address, &frames);
	assert(frames.count && frames.items[0].name == function.name);
}

static void read_as(uint32_t magic, const uint8_t *data, size_t size)
{
	__cleanup(elf_file__free_at) struct elf_file *file = NULL;
	__cleanup(gopclntab__free_at) struct gopclntab *table = NULL;
	struct image image;
	uint64_t address = 0;

	wrap(&image, magic, data, size);
	if (elf_file__open_image(&image, sizeof(image), "input", &file, NULL))
		abort();
	table = gopclntab__new(file);
	for (int i = 0; table && i < MAX_FUNCTIONS; i++) {
		address = gopclntab__next_start(table, address);
		visit(table, address);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	read_as(GO_1_16, data, size);
	read_as(GO_1_18, data, size);
	read_as(GO_1_20, data, size);
	return 0;
}
