# What scripts/lint needs to run clang-tidy.
.PHONY: generated tidy-flags tidy-bpf-flags
generated: $(SKELETON) $(PROTO_SOURCES) $(SYSCALL_TABLES) $(O)/gen/fallback_terminfo.inc

tidy-flags:
	@echo -std=gnu11 $(INCLUDES)

tidy-bpf-flags:
	@echo $(BPF_CFLAGS)
