# The driver of tests/cli/test_single_step.py, built along with the unit tests.
SINGLE_STEP := $(O)/tests/tools/single_step

unit-tests: $(SINGLE_STEP)

$(SINGLE_STEP): %: %.o $(LIBRARY)
	$(call say,LINK,$@)
	$(Q)$(CC) $(SANITIZERS) $(LDFLAGS) -o $@ $^ $(LIBS)

-include $(SINGLE_STEP).d
