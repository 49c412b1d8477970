#include "symbols/relocations.h"

#define MAX_RELOCATIONS (2 << 20)

void relocations__load(struct relocations *relocations, struct elf_file *file)
{
	size_t section_count;
	const struct elf_section *sections = elf_file__sections(file, &section_count);

	for (size_t i = 0; elf_file__is_64_bit(file) && i < section_count; i++) {
		uint64_t count = sections[i].size / sizeof(Elf64_Rela);

		if (sections[i].type != SHT_RELA || !(sections[i].flags & SHF_ALLOC) || !count ||
		    count > MAX_RELOCATIONS - relocations->all.count)
			continue;
		vec__reserve(&relocations->all, count);
		if (!elf_file__read(file, sections[i].offset,
				    relocations->all.items + relocations->all.count,
				    count * sizeof(Elf64_Rela)))
			break;
		relocations->all.count += count;
	}
	vec__sort(&relocations->all, compare_starts);
}

void relocations__clear(struct relocations *relocations)
{
	vec__free(&relocations->all);
}

const Elf64_Rela *relocations__find(const struct relocations *relocations, uint64_t address)
{
	const Elf64_Rela *relocation = vec__last_up_to(&relocations->all, address);

	return relocation && relocation->r_offset == address ? relocation : NULL;
}
