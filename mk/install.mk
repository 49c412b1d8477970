# `make install` and `make uninstall` honour PREFIX and DESTDIR; `make deb` packages the same files.
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
ZSHDIR ?= $(DATADIR)/zsh/site-functions
DOCDIR := $(DATADIR)/doc/offcpu-flame
MAN_PAGE := $(DATADIR)/man/man1/offcpu-flame.1
BASH_COMPLETION := $(DATADIR)/bash-completion/completions/offcpu-flame

.PHONY: man install uninstall deb lab-image
man: $(O)/offcpu-flame.1

$(O)/offcpu-flame.1: $(O)/offcpu-flame $(wildcard packaging/man/*)
	$(call say,MAN,$@)
	$(Q)packaging/man/generate $< >$@

install: all man
	$(call say,COPY,'$(DESTDIR)$(PREFIX)')
	$(Q)install -D -m 755 $(O)/offcpu-flame '$(DESTDIR)$(BINDIR)/offcpu-flame'
	$(Q)install -D -m 644 $(O)/offcpu-flame.1 '$(DESTDIR)$(MAN_PAGE)'
	$(Q)install -D -m 644 packaging/completion/offcpu-flame.bash '$(DESTDIR)$(BASH_COMPLETION)'
	$(Q)install -D -m 644 -t '$(DESTDIR)$(ZSHDIR)' packaging/completion/_offcpu-flame
	$(Q)for file in $(wildcard README.md docs/*.* docs/*/*.* examples/*); \
		do install -D -m 644 $$file '$(DESTDIR)$(DOCDIR)/'$$file || exit; done

uninstall:
	rm -f '$(DESTDIR)$(BINDIR)/offcpu-flame' '$(DESTDIR)$(MAN_PAGE)' \
		'$(DESTDIR)$(BASH_COMPLETION)' '$(DESTDIR)$(ZSHDIR)/_offcpu-flame'
	rm -rf '$(DESTDIR)$(DOCDIR)'

DEB_ARCH := $(if $(filter aarch64,$(ARCH)),arm64,amd64)
DEB := $(O)/offcpu-flame_$(VERSION)_$(DEB_ARCH).deb

deb: all man
	$(Q)rm -rf $(O)/deb && umask 022 && $(MAKE) --no-print-directory install \
		DESTDIR=$(O)/deb/debian/offcpu-flame PREFIX=/usr ZSHDIR=/usr/share/zsh/vendor-completions
	$(call say,DEB,$(DEB))
	$(Q)STRIP=$(STRIP) packaging/debian/build $(O)/deb $(VERSION) $(DEB_ARCH) $(DEB)

lab-image: deb
	$(Q)scripts/setup lab-image
	$(Q)packaging/lab/build-image $(DEB) $(O)/lab.qcow2
