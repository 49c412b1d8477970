/* The live view on the screen of ncurses. */
#ifndef OFFCPU_FLAME_TOP_DRAW_H
#define OFFCPU_FLAME_TOP_DRAW_H

#include "cli/top/view.h"

void draw__view(struct view *view);

#endif
