# The program that scripts/demo records. Like a distribution's, it has no frame pointers.
$(O)/demo: examples/demo.c
	$(call say,CC,$<)
	$(Q)mkdir -p $(@D) && $(CC) $(WARNINGS) -O2 -g -pthread $(LDFLAGS) -o $@ $<
