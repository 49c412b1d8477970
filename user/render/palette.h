/* The colour of a box. It depends on the box alone, so two runs look alike. */
#ifndef OFFCPU_FLAME_PALETTE_H
#define OFFCPU_FLAME_PALETTE_H

#include <stdbool.h>

/* All but the first are flamegraph.pl's. */
enum palette {
	PALETTE_STATE, /* by what the thread did: running, runnable, blocked, waking */
	PALETTE_HOT,
	PALETTE_IO,
	PALETTE_WAKEUP,
	PALETTE_CHAIN,
	PALETTE_JAVA,
	PALETTE_JS,
	PALETTE_MEM,
	PALETTE_RED,
	PALETTE_GREEN,
	PALETTE_BLUE,
	PALETTE_AQUA,
	PALETTE_YELLOW,
	PALETTE_PURPLE,
	PALETTE_ORANGE,
	PALETTE_COUNT,
};

const char *palette__name(enum palette palette);
bool palette__parse(const char *name, enum palette *palette);

#endif
