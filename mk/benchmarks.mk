# The empty hooks and the bare clock that scripts/bench measures against.
BASELINE := $(O)/benchmarks/baseline

.PHONY: baseline
baseline: $(BASELINE) $(BASELINE).bpf.o

$(BASELINE): scripts/benchmarks/baseline.c
	$(call say,CC,$<)
	$(Q)mkdir -p $(@D) && $(CC) $(ALL_CFLAGS) -o $@ $< -lbpf

$(BASELINE).bpf.o: scripts/benchmarks/baseline.bpf.c
	$(call say,BPF,$<)
	$(Q)mkdir -p $(@D) && $(CLANG) $(BPF_CFLAGS) -c -o $@ $<
