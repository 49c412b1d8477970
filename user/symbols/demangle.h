/* C++ and Rust symbol names as a programmer reads them. */
#ifndef OFFCPU_FLAME_DEMANGLE_H
#define OFFCPU_FLAME_DEMANGLE_H

#include <stdbool.h>

/*
 * For the caller to free; NULL if the name is not mangled, or is beyond repair. Unless `full`,
 * it has no return type, parameter lists or hashes.
 */
char *demangle__name(const char *mangled, bool full);

/*
 * In place: turns a name that another tool demangled in full into the short form. Names of
 * other shapes, such as "main.(*T).Run" or "run (job.py:3)", stay as they are.
 */
void demangle__shorten(char *name);

#endif
