# A command-line front for the symbolizer, which tests/cli/test_symbolizer*.py drive.
SYMBOLIZE := $(O)/tests/tools/symbolize

$(SYMBOLIZE): %: %.o $(LIBRARY)
	$(call say,LINK,$@)
	$(Q)$(CC) $(SANITIZERS) $(LDFLAGS) -o $@ $^ $(LIBS)

-include $(SYMBOLIZE).d
