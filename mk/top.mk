# The terminal description that `top` carries, in the form that ncurses reads from $TERMINFO.
TIC ?= tic

# -I resets the format unless -Q comes first.
$(O)/gen/fallback_terminfo.inc: user/cli/top/fallback.terminfo
	$(call say,GEN,$@)
	$(Q)mkdir -p $(@D) && text=$$($(TIC) -Q2 -I -0 -q $<) && echo "\"$$text\"" >$@

$(O)/user/cli/top/terminal.o: $(O)/gen/fallback_terminfo.inc
