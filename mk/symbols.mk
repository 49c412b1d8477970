# A command-line front for the symbolizer, which tests/cli/test_symbolizer*.py drive.
SYMBOLIZE := $(O)/tests/tools/symbolize

$(SYMBOLIZE): %: %.o $(LIBRARY)
	$(call say,LINK,$@)
	$(Q)$(CC) $(SANITIZERS) $(LDFLAGS) -o $@ $^ $(LIBS)

-include $(SYMBOLIZE).d

# The ELF fuzzer starts from small programs built here, straight into its corpus.
ELF_CORPUS := $(O)/runs/elf_file/corpus
ELF_SEED_FLAGS := -O2 -shared -fPIC -nostdlib -fuse-ld=lld -Wl,-e,main,--build-id
ELF_SEEDS := $(foreach version,4 5,$(foreach source,inlined.c shop.cc,\
	$(ELF_CORPUS)/gcc-$(version)-$(source) $(ELF_CORPUS)/clang-$(version)-$(source)))
seed_part = $(word $(1),$(subst -, ,$(@F)))

instrumented-fuzzers: $(ELF_SEEDS)

$(ELF_SEEDS):
	$(call say,SEED,$@)
	$(Q)mkdir -p $(@D) && $(call seed_part,1) -gdwarf-$(call seed_part,2) $(ELF_SEED_FLAGS) \
		-o $@ tests/workloads/names/$(call seed_part,3)
