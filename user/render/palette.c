#include "render/palette.h"

#include <string.h>

static const char *const names[PALETTE_COUNT] = {
	"state", "hot",	  "io",	  "wakeup", "chain",  "java",	"js",	  "mem",
	"red",	 "green", "blue", "aqua",   "yellow", "purple", "orange",
};

const char *palette__name(enum palette palette)
{
	return names[palette];
}

bool palette__parse(const char *name, enum palette *palette)
{
	for (*palette = 0; *palette < PALETTE_COUNT; (*palette)++) {
		if (strcmp(name, names[*palette]) == 0)
			return true;
	}
	return false;
}
