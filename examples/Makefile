# Builds the examples where they are installed. In the source tree, `make examples` does.
CFLAGS ?= -O2 -g
PROGRAMS := $(basename $(wildcard *.c *.sh))

.PHONY: all clean
all: $(PROGRAMS)

%: %.c example.h
	$(CC) -D_GNU_SOURCE $(CFLAGS) -pthread $(LDFLAGS) -o $@ $<

%: %.sh
	install $< $@

clean:
	rm -f $(PROGRAMS)
