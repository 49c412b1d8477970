# What scripts/lint needs to run clang-tidy.
.PHONY: generated tidy-flags
generated: $(SKELETON) $(PROTO_SOURCES)

tidy-flags:
	@echo -std=gnu11 $(INCLUDES)
