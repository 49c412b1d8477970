# Fuzzers: each tests/fuzz/NAME.c is one libFuzzer target, built as build/fuzz/tests/fuzz/NAME.
FUZZERS := $(patsubst %.c,$(O)/%,$(wildcard tests/fuzz/*.c))

.PHONY: fuzzers instrumented-fuzzers
fuzzers:
	$(Q)$(MAKE) --no-print-directory O=build/fuzz CC=$(CLANG) SANITIZE=1 \
		CFLAGS='-O1 -g -fsanitize=fuzzer-no-link' instrumented-fuzzers

instrumented-fuzzers: $(FUZZERS)

$(FUZZERS): %: %.o $(LIBRARY)
	$(call say,LINK,$@)
	$(Q)$(CC) $(SANITIZERS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(LIBS)

-include $(FUZZERS:=.d)
