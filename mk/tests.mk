# Unit tests: each tests/unit/NAME.c is one cmocka program.
UNIT_TESTS := $(patsubst %.c,$(O)/%,$(wildcard tests/unit/*.c))

.PHONY: unit-tests
unit-tests: $(UNIT_TESTS)

$(UNIT_TESTS): %: %.o $(LIBRARY)
	$(call say,LINK,$@)
	$(Q)$(CC) $(SANITIZERS) $(LDFLAGS) -o $@ $^ -ldw $(LIBS) -lcmocka

-include $(UNIT_TESTS:=.d)
