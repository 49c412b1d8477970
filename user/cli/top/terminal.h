/* The terminal under ncurses, given back as it was however the program stops or ends. */
#ifndef OFFCPU_FLAME_TOP_TERMINAL_H
#define OFFCPU_FLAME_TOP_TERMINAL_H

#include "base/error.h"

#include <stdbool.h>

#define TERMINAL_NO_KEY (-1)
#define TERMINAL_GONE (-2)

/* Whether stdin and stdout are a terminal that is ours to draw on. */
bool terminal__is_usable(void);

/* Returns a descriptor that is readable when terminal__next_key has work to do, or -errno. */
int terminal__open(struct error *err);
void terminal__close(void); /* may be called when it is not open */

/* Follows a change of size, and stops on Ctrl-Z; draw afresh after the last key. */
int terminal__next_key(void);

#endif
