# `make examples`: programs that are slow for a known reason. They have no frame pointers.
EXAMPLES := $(addprefix $(O)/,$(basename $(wildcard examples/*.c examples/*.sh)))

.PHONY: examples
examples: $(EXAMPLES)

$(O)/examples/%: examples/%.c examples/example.h
	$(call say,CC,$<)
	$(Q)mkdir -p $(@D) && $(CC) $(WARNINGS) -D_GNU_SOURCE -O2 -g -pthread $(LDFLAGS) -o $@ $<

$(O)/examples/%: examples/%.sh
	$(call say,COPY,$<)
	$(Q)install -D $< $@
