# `make static` builds one file that needs nothing else, and beside it the licences of its parts.
STRIP ?= strip
STATIC := $(O)/offcpu-flame-static
STATIC_O := $(O)/static

.PHONY: static
static:
	$(Q)$(MAKE) --no-print-directory O=$(STATIC_O) \
		CPPFLAGS='$(CPPFLAGS) -DOFFCPU_FLAME_STATIC' LIBS='$(LIBS)' \
		LDFLAGS='$(LDFLAGS) -static -Wl,--gc-sections,--build-id,-Map=$(STATIC_O)/link.map' all
	$(call say,STRIP,$(STATIC))
	$(Q)$(STRIP) -o $(STATIC) $(STATIC_O)/offcpu-flame
	$(Q)packaging/static-licenses >$(STATIC).licenses
