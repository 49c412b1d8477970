/* The files under render/svg/ and render/page/, embedded by mk/viewer.mk. */
#ifndef OFFCPU_FLAME_ASSETS_H
#define OFFCPU_FLAME_ASSETS_H

extern const char asset_svg_script[];
extern const char asset_page[]; /* with its styles and scripts, and slots for the profile */

#endif
